package aggregates

import (
	"context"
	"errors"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates/internal/gates"
	"github.com/ebo/ebo/projectors/aggregates/internal/studies"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the view's queries.
func (ag *Aggregates) Serve(s *streams.Service, p *worker.Pipeline) error {
	return errors.Join(
		studies.Serve(s, p, Name),
		gates.Serve(s, p, Name),
		worker.Answer(s, p, Name, query.Attempts,
			func(ctx context.Context, views worker.Views, filter contracts.Filter, rows streams.Rows[*contracts.Attempt]) error {
				ids, err := ag.selectIDs(views, filter)
				if err != nil {
					return err
				}
				return ag.eachPage(ctx, views, ids, func(page []*contracts.Attempt) error { return rows.AddAll(slices.Values(page)) })
			}),
		worker.Answer(s, p, Name, query.AttemptList,
			func(ctx context.Context, views worker.Views, request query.AttemptListRequest, rows streams.Rows[*query.AttemptPage]) error {
				return ag.list(ctx, views, request, func(page *query.AttemptPage) error {
					if err := rows.Add(page); err != nil {
						return err
					}
					return rows.Flush()
				})
			}),
		worker.Answer(s, p, Name, query.Facets, func(ctx context.Context, views worker.Views, filter contracts.Filter, rows streams.Rows[query.Facet]) error {
			set, err := ag.Select(views, filter)
			if err != nil {
				return err
			}
			if err := ag.maskBranches(ctx, views, filter); err != nil {
				return err
			}
			return rows.AddAll(slices.Values(facets(set)))
		}),
		streams.Handle(s, query.Attempt, func(ctx context.Context, name string, rows streams.Rows[query.AttemptDetail]) error {
			return ag.readAttempt(ctx, p, Name, name, func(views worker.Views) error { return ag.show(ctx, views, name, rows) })
		}),
		worker.Answer(s, p, Name, query.Report,
			func(ctx context.Context, views worker.Views, request query.ReportRequest, rows streams.Rows[*query.Group]) error {
				if err := ag.Resolve(views, &request.Filter); err != nil {
					return err
				}
				groups, err := Groups(views, Rows(views), request)
				if err == nil && slices.Contains(request.By, "branch") {
					err = ag.maskBranches(ctx, views, request.Filter)
				}
				if err != nil {
					return err
				}
				return rows.AddAll(groups)
			}),
		worker.Answer(s, p, Name, query.Match,
			func(_ context.Context, views worker.Views, request contracts.MatchRequest, rows streams.Rows[contracts.Match]) error {
				set, err := ag.Select(views, request.Filter)
				if err != nil {
					return err
				}
				return match(set, request, rows.Add)
			}),
	)
}

// maskBranches is for an answer that names the branches of many attempts. It masks the credentials that those attempts reveal.
func (ag *Aggregates) maskBranches(ctx context.Context, views worker.Views, filter contracts.Filter) error {
	if !streams.Masked(ctx) {
		return nil
	}
	set, err := ag.Select(views, filter)
	if err != nil {
		return err
	}
	var ids []string
	for row := range set {
		if secrets.DependsOnLearning(row.Branch) {
			ids = append(ids, row.ID)
		}
	}
	ag.events.MaskFor(ctx, views, ids...)
	return nil
}

func (ag *Aggregates) show(ctx context.Context, views worker.Views, name string, rows streams.Rows[query.AttemptDetail]) error {
	id, err := ag.events.Find(views, name)
	if err != nil {
		return err
	}
	e, current := entryOf(views, id)
	if !current {
		return errors.New("the attempt has only just arrived; run the command again")
	}
	ag.events.MaskFor(ctx, views, id)
	a := ag.events.Open(views, id)
	shown := query.AttemptDetail{Attempt: e.Row, Capabilities: contracts.Capabilities{}, Channels: a.Channels(), Tallies: e.Tallies}
	for _, capability := range contracts.AllCapabilities() {
		shown.Capabilities[capability] = a.Capabilities.Of(capability)
	}
	return rows.Add(shown)
}

// readAttempt calls read once the views up to the named one are up to date for one attempt. It waits for no other attempt.
func (ag *Aggregates) readAttempt(ctx context.Context, p *worker.Pipeline, view, name string, read func(worker.Views) error) error {
	var id string
	err := p.ReadFacts(ctx, events.Name, func(views worker.Views) (err error) {
		id, err = ag.events.Find(views, name)
		return err
	})
	if err != nil {
		return err
	}
	return p.ReadAttempt(ctx, view, id, read)
}

// Selector returns the function with which the other views' queries apply a filter. A filter that names only an attempt does
// not wait for this view.
func (ag *Aggregates) Selector(p *worker.Pipeline) worker.Selector {
	return func(ctx context.Context, view string, filter contracts.Filter, read func(worker.Views, []string) error) error {
		if filter.Attempt != "" && !filter.Narrows() {
			return ag.readAttempt(ctx, p, view, filter.Attempt, func(views worker.Views) error {
				if err := ag.Resolve(views, &filter); err != nil {
					return err
				}
				return read(views, []string{filter.Attempt})
			})
		}
		return p.Read(ctx, Name, func(views worker.Views) error {
			ids, err := ag.selectIDs(views, filter)
			if err != nil {
				return err
			}
			return read(views, ids)
		})
	}
}

// Resolve checks the filter's keys, and expands its attempt to a full id.
func (ag *Aggregates) Resolve(views worker.Views, filter *contracts.Filter) (err error) {
	if err := attemptrow.CheckWhere(filter.Where, Rows(views)); err != nil {
		return err
	}
	if filter.Attempt != "" {
		filter.Attempt, err = ag.events.Find(views, filter.Attempt)
	}
	return err
}

// Select returns the attempts that pass the filter.
func (ag *Aggregates) Select(views worker.Views, filter contracts.Filter) (attemptrow.Set, error) {
	if err := ag.Resolve(views, &filter); err != nil {
		return nil, err
	}
	passes, err := attemptrow.Compile(filter)
	return func(yield func(*attemptrow.Row) bool) {
		for row := range rowsFrom(views, filter.Attempt) {
			if passes(row) && !yield(row) {
				return
			}
		}
	}, err
}
