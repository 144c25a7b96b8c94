package events

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// The view's queries.
const (
	// List gives events, attempt by attempt.
	List streams.Query[ListRequest, *contracts.Event] = contracts.QuerySubjects + "events"
	// Tail gives events as they arrive, and has no end.
	Tail projectors.TailQuery[*contracts.Event] = contracts.QuerySubjects + "tail"
	// Sources gives a row for each generation that counts, of all sources or of one attempt's.
	Sources streams.Query[SourcesRequest, contracts.Source] = contracts.QuerySubjects + "sources"
	// Coverage gives the stored record types that no adapter knows.
	Coverage streams.Query[struct{}, *Unmapped] = contracts.QuerySubjects + "coverage"
	// Native gives bytes of a source, in pieces. For an analyst, credentials are asterisks.
	Native streams.Query[NativeRequest, []byte] = contracts.QuerySubjects + "native"
	// Tails says where each source stands whose subject has the given origin.
	Tails streams.Query[string, contracts.Tail] = contracts.QuerySubjects + "tails"
	// Checks gives the check commands that users have added.
	Checks streams.Query[struct{}, contracts.CheckCommand] = contracts.QuerySubjects + "checks"
	// Receipts says what became of the messages at the given positions.
	Receipts streams.Query[[]uint64, *Receipt] = contracts.QuerySubjects + "receipts"
)

// ListRequest asks for events. Each field that is set narrows the list.
type ListRequest struct {
	contracts.Filter `json:",inline"`
	Family           contracts.Family `json:"family,omitzero"`
	Kind             contracts.Kind   `json:"kind,omitzero"`
	IDs              []string         `json:"ids,omitempty"`
	// Text must be in the event's message, command or path, in any letter case.
	Text string `json:"text,omitzero"`
}

// SourcesRequest asks for sources.
type SourcesRequest struct {
	Attempt string `json:"attempt,omitzero"`
	// Replaced also asks for the generations of which nothing counts any more.
	Replaced bool `json:"replaced,omitzero"`
}

// NativeRequest asks for a source's bytes, or those that an event cites.
type NativeRequest struct {
	// ID is a source's or an event's, or an unambiguous prefix.
	ID string `json:"id"`
	// Generation, Offset and Length choose other bytes of the source than all of its newest.
	Generation int   `json:"generation,omitzero"`
	Offset     int64 `json:"offset,omitzero"`
	Length     int64 `json:"length,omitzero"`
}

// Serve has the service answer the view's queries.
func (ev *Events) Serve(s *streams.Service, p *projectors.Pipeline, selector projectors.Selector) error {
	return errors.Join(
		List.Handle(s, func(ctx context.Context, request ListRequest, rows streams.Rows[*contracts.Event]) error {
			return selector(ctx, Name, request.Filter, func(views projectors.Views, attempts []string) error {
				return ev.list(ctx, views, attempts, request, rows.Add)
			})
		}),
		ev.Feed().Serve(s, p, Tail),
		projectors.Answer(s, p, Name, Sources, func(_ context.Context, views projectors.Views, request SourcesRequest, rows streams.Rows[contracts.Source]) (err error) {
			if request.Attempt != "" {
				if request.Attempt, err = ev.Find(views, request.Attempt); err != nil {
					return err
				}
			}
			return rows.AddAll(slices.Values(ev.sourceRows(views, request)))
		}),
		projectors.Answer(s, p, Name, Coverage, func(_ context.Context, views projectors.Views, _ struct{}, rows streams.Rows[*Unmapped]) error {
			return rows.AddAll(slices.Values(ev.unmapped(views)))
		}),
		projectors.Answer(s, p, Name, Native, ev.native),
		projectors.Answer(s, p, Name, Tails, func(_ context.Context, views projectors.Views, origin string, rows streams.Rows[contracts.Tail]) error {
			for tail := range AllTails(views) {
				if strings.Contains(tail.Subject, "."+origin+".") {
					if err := rows.Add(tail); err != nil {
						return err
					}
				}
			}
			return nil
		}),
		projectors.Answer(s, p, Name, Holdings, func(_ context.Context, views projectors.Views, names []string, rows streams.Rows[Holding]) error {
			holding, err := ev.holding(views, names)
			return errors.Join(err, rows.Add(holding))
		}),
		projectors.Answer(s, p, Name, Checks, func(_ context.Context, views projectors.Views, _ struct{}, rows streams.Rows[contracts.CheckCommand]) error {
			added, _ := checkCommands.Get(views[Name], "")
			return rows.AddAll(slices.Values(added))
		}),
		projectors.Answer(s, p, Name, Receipts, func(_ context.Context, views projectors.Views, positions []uint64, rows streams.Rows[*Receipt]) error {
			return rows.AddAll(slices.Values(receiptsFor(views[Name], positions)))
		}),
	)
}

func (ev *Events) list(ctx context.Context, views projectors.Views, attempts []string, request ListRequest, add func(*contracts.Event) error) error {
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

func (ev *Events) native(ctx context.Context, views projectors.Views, request NativeRequest, rows streams.Rows[[]byte]) error {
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
