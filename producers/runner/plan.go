package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
)

// Selection says what a runner is to do with a study.
type Selection struct {
	// Tasks and Conditions name the part to work on. An empty list means all.
	Tasks, Conditions []string
	// RerunFailed also retries the runs that had ended without success when the runner started.
	RerunFailed bool
	// Reverify verifies all finished attempts again, and tries no run.
	Reverify bool
}

func selects(ids []string, id string) bool { return len(ids) == 0 || slices.Contains(ids, id) }

func (s *Selection) has(run study.Run) bool {
	return selects(s.Tasks, run.Task) && selects(s.Conditions, run.Condition)
}

func (r *Runner) checkSelection() error {
	if r.frozen.Lab != nil && r.Selection.Reverify {
		return contracts.Usagef("a lab has no verifier to run again: its steps and criteria are checked while a lane runs")
	}
	return cmp.Or(checkIDs("task", r.Selection.Tasks, r.tasks), checkIDs("condition", r.Selection.Conditions, r.conditions))
}

func checkIDs[T any](kind string, ids []string, known map[string]T) error {
	for _, id := range ids {
		if _, ok := known[id]; !ok {
			return contracts.Usagef("the study has no %s %q; it has %s", kind, id, listSome(slices.Sorted(maps.Keys(known))))
		}
	}
	return nil
}

// retries returns the ids of the ended attempts that are to be repeated. One that the study's cap has stopped is repeated if the
// cap now allows it.
func (s *Selection) retries(results []*study.Result) map[string]bool {
	ids := map[string]bool{}
	for _, r := range results {
		if r.Latest && r.End != nil && (!r.End.Finished() || r.End.How == study.Exhausted || s.RerunFailed && !r.Succeeded()) {
			ids[r.ID] = true
		}
	}
	return ids
}

// Plan is what a runner would do with the log as it is.
type Plan struct {
	// Status counts the attempts of other revisions that this one keeps.
	study.Status `json:",inline"`
	// Left holds the runs that would be tried, in their order.
	Left []study.Run `json:"left"`
	// Reverify is how many attempts would be verified again.
	Reverify int `json:"reverify"`
	// Changes names what has changed since the revision that was run last, so that its runs do not count.
	Changes []string `json:"changes,omitempty"`

	// results are the revision's, with those that it keeps. keep holds the facts that are yet to say so.
	results []*study.Result
	keep    []study.Attempt
}

// Plan compares the study with the log. It appends nothing.
func (r *Runner) Plan(ctx context.Context) (*Plan, error) {
	s := &r.frozen.Study
	revisions, err := askAll(ctx, r.node, query.Studies, s.ID)
	if err != nil {
		return nil, err
	}
	var own, offered []*study.Result
	var changes []string
	attemptsOf := map[string][]string{}
	for _, known := range revisions {
		if known.Derived { // an imported revision was not run here
			continue
		}
		name := study.Run{Study: s.ID, Revision: known.Revision}.StudyName()
		results, err := askAll(ctx, r.node, query.StudyResults, name)
		if err != nil {
			return nil, err
		}
		if known.Revision == s.Revision {
			own = results
			continue
		}
		other, err := ask(ctx, r.node, query.Study, name)
		if err != nil {
			return nil, err
		}
		overlap := s.Overlap(&other.Definition)
		if known.Current && known.Attempts > 0 {
			changes = overlap.Changes
		}
		for _, result := range results {
			if result.ID != "" {
				attemptsOf[known.Revision] = append(attemptsOf[known.Revision], result.ID)
			}
			if overlap.Has(result.Run) {
				offered = append(offered, result)
			}
		}
	}
	p := &Plan{Changes: changes}
	p.results, p.keep = keepAttempts(s, own, offered)
	p.Status = *study.NewStatus(s, slices.Values(p.results))
	p.Others = withOtherAttempts(attemptsOf, p.results)
	if !r.Selection.Reverify {
		p.Left, _ = (&queue{Runner: r}).remaining(p.results)
	}
	for _, result := range r.toReverify(p.results) {
		if r.tasks[result.Task].Verifier != nil && result.Verifiable() && result.WhyNotRestorable() == "" {
			p.Reverify++
		}
	}
	return p, nil
}

// withOtherAttempts lists the revisions that have an attempt which is not among some results.
func withOtherAttempts(attemptsOf map[string][]string, results []*study.Result) (revisions []string) {
	counted := map[string]bool{}
	for _, r := range results {
		counted[r.ID] = true
	}
	for _, revision := range slices.Sorted(maps.Keys(attemptsOf)) {
		if slices.ContainsFunc(attemptsOf[revision], func(id string) bool { return !counted[id] }) {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// toReverify returns the ended attempts that are to get a new verdict, in the order of their runs.
func (r *Runner) toReverify(results []*study.Result) (all []*study.Result) {
	taskRevisions := r.frozen.TaskRevisions()
	for _, result := range results {
		// Any publisher can append a fact about a run that the study does not have.
		task := r.tasks[result.Task]
		if result.End == nil || task == nil || r.conditions[result.Condition] == nil || !r.Selection.has(result.Run) {
			continue
		}
		asked := r.Selection.Reverify && task.Verifier != nil && result.Verifiable()
		if asked || result.Outdated || result.TaskRevision != taskRevisions[result.Task] {
			all = append(all, result)
		}
	}
	slices.SortStableFunc(all, func(x, y *study.Result) int {
		return cmp.Or(cmp.Compare(x.Trial, y.Trial), strings.Compare(x.Task, y.Task), strings.Compare(x.Condition, y.Condition))
	})
	return all
}

// Prepare puts the study into the log, with the attempts that it keeps, and returns what is left to do.
func (r *Runner) Prepare(ctx context.Context) (*Plan, error) {
	p, err := r.Plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.storeStudy(ctx); err != nil {
		return nil, err
	}
	for _, kept := range p.keep {
		if err := retryUpdateRun(ctx, r.node, kept.Run, func(last study.Attempt) *study.Attempt {
			if last.ID() != kept.RetryOf || last.ID() != "" && last.End == nil {
				return nil // another runner was faster
			}
			return &kept
		}); err != nil {
			return nil, err
		}
	}
	r.noticeChangedExecutables(p.results)
	return p, nil
}

// noticeChangedExecutables tells the user of finished runs that another version of a condition's executable has made. An
// executable is not frozen, so they stay finished.
func (r *Runner) noticeChangedExecutables(results []*study.Result) {
	noticed := map[string]bool{}
	for _, result := range results {
		c := r.conditions[result.Condition]
		if c == nil || c.program == nil || noticed[c.ID] || !result.Latest || !result.Verifiable() || result.Launch == nil {
			continue
		}
		if result.Launch.SHA256 != c.program.sha256 {
			noticed[c.ID] = true
			r.Notice(fmt.Sprintf("%s has changed since runs of the condition %s ended, and they still count. To try them anew, give the condition another id.",
				c.Executable, c.ID))
		}
	}
}
