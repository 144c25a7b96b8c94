package assertions

import (
	"context"
	"errors"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/streams"
)

// The view's queries.
const (
	// List gives the assertions of the attempts that pass the filter, each attempt's withdrawn
	// findings last. If the filter names findings, it gives only those.
	List streams.Query[contracts.Filter, *contracts.Assertion] = contracts.QuerySubjects + "assertions"
	// Tail gives assertions as they are made, and has no end.
	Tail projectors.TailQuery[*contracts.Assertion] = contracts.QuerySubjects + "tail-assertions"
	// Lookup gives a row for each id or prefix, in order. See [Find].
	Lookup streams.Query[[]string, contracts.Lookup] = contracts.QuerySubjects + "assertion"
	// Judgments gives all judgments of the attempts that pass the filter.
	Judgments streams.Query[contracts.Filter, contracts.Judgment] = contracts.QuerySubjects + "judgments"
	// Decisions gives all decisions about the attempts that pass the filter.
	Decisions streams.Query[contracts.Filter, contracts.Decision] = contracts.QuerySubjects + "decisions"
)

// Serve has the service answer the view's queries.
func (as *Assertions) Serve(s *streams.Service, p *projectors.Pipeline, selector projectors.Selector) error {
	return errors.Join(
		as.Feed().Serve(s, p, Tail),
		perAttempt(s, as.events, selector, List, func(views projectors.Views, filter contracts.Filter, id string, rows streams.Rows[*contracts.Assertion]) error {
			for _, a := range append(Of(views, id), Withdrawn(views, id)...) {
				if len(filter.Findings) > 0 && !slices.Contains(filter.Findings, a.Rule) {
					continue
				}
				if err := rows.Add(&a); err != nil {
					return err
				}
			}
			return nil
		}),
		perAttempt(s, as.events, selector, Judgments, func(views projectors.Views, _ contracts.Filter, id string, rows streams.Rows[contracts.Judgment]) error {
			return rows.AddAll(JudgmentsOf(views, id))
		}),
		perAttempt(s, as.events, selector, Decisions, func(views projectors.Views, _ contracts.Filter, id string, rows streams.Rows[contracts.Decision]) error {
			return rows.AddAll(DecisionsOf(views, id))
		}),
		projectors.Answer(s, p, Name, Lookup, func(ctx context.Context, views projectors.Views, names []string, rows streams.Rows[contracts.Lookup]) error {
			for _, name := range names {
				a, err := Find(views, name)
				row := contracts.Lookup{Assertion: a}
				if err != nil {
					row.Problem = err.Error()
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
func perAttempt[Row any](s *streams.Service, ev *events.Events, selector projectors.Selector, query streams.Query[contracts.Filter, Row],
	answer func(projectors.Views, contracts.Filter, string, streams.Rows[Row]) error,
) error {
	return query.Handle(s, func(ctx context.Context, filter contracts.Filter, rows streams.Rows[Row]) error {
		return selector(ctx, Name, filter, func(views projectors.Views, attempts []string) error {
			for _, id := range attempts {
				ev.MaskFor(ctx, views, id)
				if err := answer(views, filter, id, rows); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
