package gates

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the queries from the view that holds the tables.
func Serve(s *streams.Service, p *worker.Pipeline, view string) error {
	return errors.Join(
		worker.AnswerFromFacts(s, p, view, query.GateRuns,
			func(_ context.Context, views worker.Views, gate string, rows streams.Rows[verification.Summary]) error {
				for run := range runsOf(views[view], gate) {
					if err := rows.Add(run.Summary()); err != nil {
						return err
					}
				}
				return nil
			}),
		worker.AnswerFromFacts(s, p, view, query.GateRunsInFull,
			func(_ context.Context, views worker.Views, gate string, rows streams.Rows[*verification.Run]) error {
				return rows.AddAll(runsOf(views[view], gate))
			}),
		worker.AnswerFromFacts(s, p, view, query.GateRun, func(_ context.Context, views worker.Views, id string, rows streams.Rows[*verification.Run]) error {
			run, err := find(views[view], runs, id, "run")
			if err != nil {
				return err
			}
			return rows.Add(&run)
		}),
		worker.AnswerFromFacts(s, p, view, query.LatestGateRun,
			func(_ context.Context, views worker.Views, gate string, rows streams.Rows[*verification.Run]) error {
				at, _ := heads.Get(views[view], gate)
				if run, known := runs.Get(views[view], at.Run); known {
					return rows.Add(&run)
				}
				return nil
			}),
		worker.AnswerFromFacts(s, p, view, query.GuardSessions,
			func(_ context.Context, views worker.Views, run string, rows streams.Rows[guarded.Session]) error {
				return rows.AddAll(slices.Values(sessionsOf(views[view], run)))
			}),
		worker.AnswerFromFacts(s, p, view, query.GuardActions,
			func(_ context.Context, views worker.Views, session string, rows streams.Rows[guarded.Action]) error {
				all, err := actionsOf(views[view], session)
				if err != nil {
					return err
				}
				return rows.AddAll(slices.Values(all))
			}),
	)
}

func find[T any](view store.Reader, table store.Table[T], prefix, noun string) (found T, err error) {
	err = contracts.Missingf("the log has no %s %q; 'ebo gate %ss' lists them", noun, prefix, noun)
	for _, value := range table.Scan(view, strings.ToUpper(prefix)) {
		if err == nil {
			return found, contracts.Ambiguousf("%q is ambiguous; give more of the %s's id", prefix, noun)
		}
		found, err = value, nil
	}
	return found, err
}

func runsOf(view store.Reader, gate string) iter.Seq[*verification.Run] {
	return func(yield func(*verification.Run) bool) {
		for _, run := range runs.Scan(view, "") {
			if (gate == "" || run.Gate == gate) && !yield(&run) {
				return
			}
		}
	}
}

func sessionsOf(view store.Reader, run string) (all []guarded.Session) {
	for _, s := range sessions.Scan(view, "") {
		if run == "" || s.Run == run {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(x, y guarded.Session) int { return cmp.Compare(x.Opened, y.Opened) })
	return all
}

func actionsOf(view store.Reader, session string) (all []guarded.Action, err error) {
	if session == "" {
		for _, s := range sessions.Scan(view, "") {
			all = append(all, s.Pending...)
		}
	} else {
		s, err := find(view, sessions, session, "session")
		if err != nil {
			return nil, err
		}
		for _, a := range actions.Scan(view, s.ID) {
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(x, y guarded.Action) int { return cmp.Compare(x.Requested, y.Requested) })
	return all, nil
}
