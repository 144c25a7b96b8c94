package studies

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the queries from the view that holds the tables.
func Serve(s *streams.Service, p *worker.Pipeline, view string) error {
	return errors.Join(
		worker.Answer(s, p, view, query.Studies, func(_ context.Context, views worker.Views, id string, rows streams.Rows[study.Summary]) error {
			return rows.AddAll(slices.Values(list(views[view], id)))
		}),
		worker.Answer(s, p, view, query.Study, func(_ context.Context, views worker.Views, name string, rows streams.Rows[*study.Status]) error {
			frozen, err := find(views[view], name)
			if err != nil {
				return err
			}
			return rows.Add(status(views[view], &frozen))
		}),
		worker.Answer(s, p, view, query.StudyResults, func(_ context.Context, views worker.Views, name string, rows streams.Rows[*study.Result]) error {
			frozen, err := find(views[view], name)
			if err != nil {
				return err
			}
			return rows.AddAll(resultsOf(views[view], &frozen.Study))
		}),
		streams.Handle(s, query.StudyResult, func(ctx context.Context, id string, rows streams.Rows[*study.Result]) error {
			return p.ReadAttempt(ctx, view, id, func(views worker.Views) error {
				if result := ResultOf(views[view], id); result != nil {
					return rows.Add(result)
				}
				return nil
			})
		}),
		worker.Answer(s, p, view, query.StudyUsage,
			func(_ context.Context, views worker.Views, request study.UsageRequest, rows streams.Rows[study.Usage]) error {
				return rows.Add(usage(views[view], request))
			}),
		worker.AnswerFromFacts(s, p, view, query.Runners, func(_ context.Context, views worker.Views, _ struct{}, rows streams.Rows[*study.Presence]) error {
			return rows.AddAll(slices.Values(runnerPresences(views[view])))
		}),
	)
}

func find(view store.Reader, name string) (study.Frozen, error) {
	id, revision, _ := strings.Cut(name, "@")
	latest, _ := current.Get(view, id)
	var found []study.Frozen
	for frozen := range allRevisions(view, id+"@"+cmp.Or(strings.ToLower(revision), latest)) {
		found = append(found, frozen)
	}
	switch len(found) {
	case 0:
		return study.Frozen{}, contracts.Missingf("the log has no study %q; 'ebo studies' lists them", name)
	case 1:
		return found[0], nil
	}
	return study.Frozen{}, contracts.Ambiguousf("%q is ambiguous; give more of the revision", name)
}

func list(view store.Reader, id string) (all []study.Summary) {
	if id != "" {
		id += "@"
	}
	for frozen := range allRevisions(view, id) {
		all = append(all, counts(view, &frozen).Summary)
	}
	slices.SortStableFunc(all, func(x, y study.Summary) int { return cmp.Compare(x.Frozen, y.Frozen) })
	return all
}

// counts returns a revision's status, without its runners and the other revisions.
func counts(view store.Reader, frozen *study.Frozen) *study.Status {
	s := study.NewStatus(&frozen.Study, resultsOf(view, &frozen.Study))
	latest, _ := current.Get(view, frozen.ID)
	s.Current, s.Frozen, s.Folder = latest == frozen.Revision, frozen.Time, frozen.Folder
	s.Derived = !isOwn(view, frozen.Name())
	return s
}

func status(view store.Reader, frozen *study.Frozen) *study.Status {
	s := counts(view, frozen)
	for _, runner := range runners.Scan(view, "") {
		if runner.Study == frozen.ID && runner.Revision == frozen.Revision {
			s.Runners = append(s.Runners, runner)
		}
	}
	for name := range totals.Keys(view, frozen.ID+"@") {
		if name != frozen.Name() && hasAttemptOutside(view, name, frozen.Name()) {
			s.Others = append(s.Others, name[len(frozen.ID)+1:])
		}
	}
	return s
}

// hasAttemptOutside reports whether a revision has an attempt that does not count in another.
func hasAttemptOutside(view store.Reader, name, other string) bool {
	for _, r := range results.Scan(view, runsPrefix(name)) {
		keys, _ := resultKeys.Get(view, r.ID)
		if r.ID != "" && !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, runsPrefix(other)) }) {
			return true
		}
	}
	return false
}

func resultsOf(view store.Reader, s *study.Study) iter.Seq[*study.Result] {
	return func(yield func(*study.Result) bool) {
		var previous *study.Result
		own, taskRevisions := isOwn(view, s.Name()), s.TaskRevisions()
		table := results
		if !own {
			table = importedResults
		}
		for _, r := range table.Scan(view, runsPrefix(s.Name())) {
			r.Latest = true
			// A bundle's tasks may be sanitized, and then have other digests.
			if own {
				r.SetOutdated(taskRevisions[r.Task])
			}
			if r.State == contracts.StateRunning {
				runner, _ := runners.Get(view, r.Runner)
				r.Seconds = seconds(r.Started, runner.Beat)
			}
			if previous != nil {
				previous.Latest = previous.Run != r.Run
				if !yield(previous) {
					return
				}
			}
			previous = &r
		}
		if previous != nil {
			yield(previous)
		}
	}
}

func usage(view store.Reader, request study.UsageRequest) study.Usage {
	sum, _ := totals.Get(view, request.Name)
	used := study.Usage{USD: float64(sum.Spend) / 1e9, Seconds: float64(sum.Time) / 1e6}
	for _, id := range running.Scan(view, runsPrefix(request.Name)) {
		a, _ := attempts.Get(view, id)
		used.Seconds += seconds(a.Started, request.Now)
	}
	return used
}

func runnerPresences(view store.Reader) []*study.Presence {
	all := map[string]*study.Presence{}
	for id, runner := range runners.Scan(view, "") {
		all[id] = &study.Presence{Runner: runner}
	}
	for _, id := range running.Scan(view, "") {
		a, _ := attempts.Get(view, id)
		if all[a.Runner] == nil {
			all[a.Runner] = &study.Presence{Runner: study.Runner{ID: a.Runner, Study: a.Study, Revision: a.Revision, Gone: true}}
		}
		all[a.Runner].Holds = append(all[a.Runner].Holds, a)
	}
	return slices.SortedFunc(maps.Values(all), func(x, y *study.Presence) int { return strings.Compare(x.ID, y.ID) })
}
