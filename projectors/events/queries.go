package events

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the view's queries.
func (ev *Events) Serve(s *streams.Service, p *worker.Pipeline, selector worker.Selector) error {
	return errors.Join(
		streams.Handle(s, query.Events, func(ctx context.Context, request query.EventsRequest, rows streams.Rows[*contracts.Event]) error {
			return selector(ctx, Name, request.Filter, func(views worker.Views, attempts []string) error {
				return ev.list(ctx, views, attempts, request, rows.Add)
			})
		}),
		ev.Feed().Serve(s, p, query.TailEvents),
		worker.Answer(s, p, Name, query.Sources, func(_ context.Context, views worker.Views, request query.SourcesRequest, rows streams.Rows[contracts.Source]) (err error) {
			if request.Attempt != "" {
				if request.Attempt, err = ev.Find(views, request.Attempt); err != nil {
					return err
				}
			}
			return rows.AddAll(slices.Values(ev.sourceRows(views, request)))
		}),
		worker.Answer(s, p, Name, query.Coverage, func(_ context.Context, views worker.Views, _ struct{}, rows streams.Rows[*query.Unmapped]) error {
			return rows.AddAll(slices.Values(ev.unmapped(views)))
		}),
		worker.Answer(s, p, Name, query.Native, ev.native),
		worker.Answer(s, p, Name, query.Tails, func(_ context.Context, views worker.Views, origin string, rows streams.Rows[contracts.Tail]) error {
			for tail := range AllTails(views) {
				if strings.Contains(tail.Subject, "."+origin+".") {
					if err := rows.Add(tail); err != nil {
						return err
					}
				}
			}
			return nil
		}),
		worker.Answer(s, p, Name, query.ErasurePlans, func(_ context.Context, views worker.Views, names []string, rows streams.Rows[query.ErasurePlan]) error {
			holding, err := ev.holding(views, names)
			return errors.Join(err, rows.Add(holding))
		}),
		worker.Answer(s, p, Name, query.Checks, func(_ context.Context, views worker.Views, _ struct{}, rows streams.Rows[contracts.CheckCommand]) error {
			added, _ := checkCommands.Get(views[Name], "")
			return rows.AddAll(slices.Values(added))
		}),
		worker.Answer(s, p, Name, query.Receipts, func(_ context.Context, views worker.Views, positions []uint64, rows streams.Rows[*query.Receipt]) error {
			return rows.AddAll(slices.Values(receiptsFor(views[Name], positions)))
		}),
	)
}

func (ev *Events) list(ctx context.Context, views worker.Views, attempts []string, request query.EventsRequest, add func(*contracts.Event) error) error {
	mayHold, lower := sieve(views[Name], request.Text), smallLetters(request.Text)
	for _, id := range attempts {
		if !mayHold(id) {
			continue
		}
		a := ev.Open(views, id)
		if a == nil {
			continue
		}
		maskerOf := ev.MaskFor(ctx, views, id)
		for e := range a.Events() {
			if request.Family != "" && e.Family != request.Family || request.Kind != "" && e.Kind != request.Kind ||
				len(request.IDs) > 0 && !slices.Contains(request.IDs, e.ID) {
				continue
			}
			if hit := foundBy(ctx, maskerOf, e, lower); hit != nil {
				if err := add(hit); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (ev *Events) native(ctx context.Context, views worker.Views, request query.NativeRequest, rows streams.Rows[[]byte]) error {
	if request.ID == "" || request.Offset < 0 || request.Length < 0 {
		return errors.New("a request for bytes needs an id, and no negative offset or length")
	}
	cite, err := ev.findBytes(views, request.ID)
	if err != nil {
		return err
	}
	if request.Generation != 0 || request.Offset != 0 || request.Length != 0 {
		if request.Generation != 0 {
			cite.Generation = request.Generation
		}
		size := generationSize(views[Name], cite.Source, cite.Generation)
		if request.Offset >= size || request.Length > size-request.Offset {
			return fmt.Errorf("generation %d of the source %s has %d bytes", cite.Generation, cite.Source, size)
		}
		if cite.Offset, cite.Length = request.Offset, request.Length; cite.Length == 0 {
			cite.Length = size - cite.Offset
		}
	}
	return ev.answerBytes(ctx, views, cite, func(piece []byte) error {
		return rows.AddAll(slices.Chunk(piece, streams.ChunkSize))
	})
}
