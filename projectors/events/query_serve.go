package events

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve makes the service answer the view's queries.
func (ev *Events) Serve(s *streams.Service, p *worker.Pipeline, selector worker.Selector) error {
	return errors.Join(
		streams.Handle(s, query.Events, func(ctx context.Context, request query.EventsRequest, rows streams.Rows[*contracts.Event]) error {
			return selector(ctx, Name, request.Filter, func(views worker.Views, attemptIDs []string) error {
				return ev.listEvents(ctx, views, attemptIDs, request, rows.Add)
			})
		}),
		streams.Handle(s, query.Search, func(ctx context.Context, request query.SearchRequest, rows streams.Rows[*query.SearchHit]) error {
			return selector(ctx, Name, request.Filter, func(views worker.Views, attemptIDs []string) error {
				return ev.answerSearch(ctx, views, attemptIDs, request, rows)
			})
		}),
		ev.Feed().Serve(s, p, query.TailEvents),
		worker.Answer(s, p, Name, query.Sources, ev.answerSources),
		worker.Answer(s, p, Name, query.Coverage, ev.answerCoverage),
		worker.Answer(s, p, Name, query.Native, ev.answerNative),
		worker.Answer(s, p, Name, query.Tails, answerTails),
		worker.Answer(s, p, Name, query.ErasurePlans, ev.answerErasurePlan),
		worker.Answer(s, p, Name, query.Checks, answerChecks),
		worker.Answer(s, p, Name, query.Receipts, answerReceipts),
	)
}

func (ev *Events) listEvents(
	ctx context.Context, views worker.Views, attemptIDs []string, request query.EventsRequest, add func(*contracts.Event) error,
) error {
	added, wanted := 0, map[string]bool{}
	for _, id := range request.IDs {
		wanted[id] = true
	}
	addIfRequested := func(e *contracts.Event) error {
		if !isRequested(&request, e) || len(wanted) > 0 && !wanted[e.ID] {
			return nil
		}
		added++
		return add(e)
	}
	if request.Text != "" {
		return ev.Search(ctx, views, attemptIDs, Search{Text: request.Text, Hit: func(hit *query.SearchHit) error { return addIfRequested(&hit.Event) }})
	}
	for _, id := range attemptIDs {
		a := ev.Open(views, id)
		if a == nil {
			continue
		}
		ev.MaskFor(ctx, views, id)
		for e := range a.pricedEvents(ev.Prices(views)) {
			if request.Turn != 0 && e.Turn > request.Turn {
				break
			}
			if err := addIfRequested(e); err != nil {
				return err
			}
			if added > 0 && added == len(wanted) {
				return nil
			}
		}
	}
	return nil
}

// isRequested reports whether the event has the family, the kind and the turn that the request names, if it names any.
func isRequested(request *query.EventsRequest, e *contracts.Event) bool {
	return (request.Family == "" || e.Family == request.Family) &&
		(request.Kind == "" || e.Kind == request.Kind) &&
		(request.Turn == 0 || e.Turn == request.Turn)
}

func (ev *Events) answerNative(ctx context.Context, views worker.Views, request query.NativeRequest, rows streams.Rows[[]byte]) error {
	if request.ID == "" || request.Offset < 0 || request.Length < 0 {
		return errors.New("a request for bytes needs an id, and no negative offset or length")
	}
	cite, err := ev.findCitation(views, request.ID)
	if err != nil {
		return err
	}
	if request.Generation != 0 || request.Offset != 0 || request.Length != 0 {
		cite.Generation = cmp.Or(request.Generation, cite.Generation)
		size := generationSize(views[Name], cite.Source, cite.Generation)
		if request.Offset >= size || request.Length > size-request.Offset {
			return contracts.Missingf("generation %d of the source %s has %d bytes", cite.Generation, cite.Source, size)
		}
		cite.Offset = request.Offset
		cite.Length = cmp.Or(request.Length, size-request.Offset)
	}
	return ev.copyVisibleBytes(ctx, views, cite, func(piece []byte) error {
		return rows.AddAll(slices.Chunk(piece, streams.ChunkSize))
	})
}

func answerTails(_ context.Context, views worker.Views, origin string, rows streams.Rows[contracts.Tail]) error {
	for tail := range AllTails(views) {
		if !strings.Contains(tail.Subject, "."+origin+".") {
			continue
		}
		if err := rows.Add(tail); err != nil {
			return err
		}
	}
	return nil
}

func (ev *Events) answerErasurePlan(_ context.Context, views worker.Views, names []string, rows streams.Rows[query.ErasurePlan]) error {
	plan, err := ev.erasurePlan(views, names)
	return errors.Join(err, rows.Add(plan))
}

func answerChecks(_ context.Context, views worker.Views, _ struct{}, rows streams.Rows[contracts.CheckCommand]) error {
	commands, _ := checkCommands.Get(views[Name], "")
	return rows.AddAll(slices.Values(commands))
}
