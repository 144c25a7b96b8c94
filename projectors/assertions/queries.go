package assertions

import (
	"context"
	"errors"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the view's queries.
func (as *Assertions) Serve(s *streams.Service, p *worker.Pipeline, selector worker.Selector) error {
	return errors.Join(
		as.Feed().Serve(s, p, query.TailAssertions),
		streams.Handle(s, query.AssessedAs, func(ctx context.Context, request query.AssessmentRequest, rows streams.Rows[*contracts.Assertion]) error {
			return eachAttempt(ctx, as.events, selector, request.Filter, func(views worker.Views, id string) error {
				for _, a := range IncludingWithdrawn(views, id) {
					hasRule := len(request.Findings) == 0 || slices.Contains(request.Findings, a.Rule)
					hasAssessment := request.Assessment == "" || a.Assessment == request.Assessment
					if !hasRule || !hasAssessment {
						continue
					}
					if err := rows.Add(&a); err != nil {
						return err
					}
				}
				return nil
			})
		}),
		perAttempt(s, as.events, selector, query.Judgments,
			func(views worker.Views, id string, rows streams.Rows[contracts.Judgment]) error {
				return rows.AddAll(JudgmentsOf(views, id))
			}),
		perAttempt(s, as.events, selector, query.Decisions,
			func(views worker.Views, id string, rows streams.Rows[contracts.Decision]) error {
				return rows.AddAll(DecisionsOf(views, id))
			}),
		worker.Answer(s, p, Name, query.LookUpAssertions,
			func(ctx context.Context, views worker.Views, names []string, rows streams.Rows[contracts.Lookup]) error {
				for _, name := range names {
					a, err := Find(views, name)
					row := contracts.Lookup{Assertion: a}
					if err != nil {
						row.Problem = err.Error()
						_, row.Missing = errors.AsType[contracts.MissingError](err)
					} else {
						as.events.MaskFor(ctx, views, a.Attempt)
					}
					if err := rows.Add(row); err != nil {
						return err
					}
				}
				return nil
			}),
	)
}

// perAttempt answers a query with the rows of each attempt that passes its filter.
func perAttempt[Row any](s *streams.Service, ev *events.Events, selector worker.Selector, q query.Query[contracts.Filter, Row],
	answer func(worker.Views, string, streams.Rows[Row]) error,
) error {
	return streams.Handle(s, q, func(ctx context.Context, filter contracts.Filter, rows streams.Rows[Row]) error {
		return eachAttempt(ctx, ev, selector, filter, func(views worker.Views, id string) error { return answer(views, id, rows) })
	})
}

// eachAttempt calls addRows for each attempt that passes a filter, and has the answer mask that attempt's credentials meanwhile.
func eachAttempt(ctx context.Context, ev *events.Events, selector worker.Selector, filter contracts.Filter, addRows func(worker.Views, string) error) error {
	return selector(ctx, Name, filter, func(views worker.Views, attempts []string) error {
		for _, id := range attempts {
			ev.MaskFor(ctx, views, id)
			if err := addRows(views, id); err != nil {
				return err
			}
		}
		return nil
	})
}
