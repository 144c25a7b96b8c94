package baseline

import (
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
)

// The metrics that only the runs of the verification gate have.
const (
	staleRuns    = "stale_runs"
	checksPassed = "checks_passed"
	// checkTime is separate from duration_seconds, which is an agent's time.
	checkTime = "check_seconds"
)

var gateUnits = map[string]string{staleRuns: "stale runs per task", checksPassed: query.UnitShare, checkTime: "seconds"}

// OfGate returns a sample for each planned run of the verification gate, together with its retries. A run that is still being
// worked on is left out.
func OfGate(runs []*verification.Run) (samples []*query.BaselineSample) {
	byID := map[string]*verification.Run{}
	for _, r := range runs {
		byID[r.ID] = r
	}
	for _, r := range runs {
		if slices.Contains([]verification.State{verification.Superseded, verification.Planned, verification.Implementing, verification.Verifying}, r.State) {
			continue
		}
		s := gateSample(r)
		for try := r; try != nil; try = byID[try.Supersedes] {
			s.Attempts = slices.Insert(s.Attempts, 0, try.ID)
			// A run also becomes stale when work goes on after its task is complete, which does not count.
			if try.Reached(verification.Stale) && !try.Reached(verification.Complete) {
				s.Measures[staleRuns]++
			}
		}
		samples = append(samples, s)
	}
	return samples
}

func gateSample(r *verification.Run) *query.BaselineSample {
	c := r.Contract
	revision := verification.Digest(c.Task)[:12]
	// A project's contract is rewritten for each task, so without a name the task is known by its words.
	s := &query.BaselineSample{Task: c.Project + "@" + revision, TaskRevision: revision, Trial: r.ID, Setup: "gate", Measures: map[string]float64{staleRuns: 0}}
	if c.Benchmark != nil {
		s.Task = c.Benchmark.SuiteID + "/" + c.Benchmark.TaskID
	}
	if !r.State.Active() {
		s.Completed = new(r.Reached(verification.Complete))
	}
	var criteria []query.Criterion
	if v := r.Verification; v != nil && len(v.Checks) > 0 {
		s.Measures[checksPassed] = float64(v.PassedChecks()) / float64(len(v.Checks))
		// Checks that failed may have been quick, which is no improvement.
		passed := r.Reached(verification.AwaitingApproval)
		if passed {
			s.Measures[checkTime] = float64(v.DurationMs) / 1000
		}
		for _, o := range v.Outcomes {
			source := fmt.Sprintf("the gate, on the source %.12s", r.Source.Digest)
			criteria = append(criteria, query.Criterion{ID: o.ID, Passed: o.Status == verification.Passed, Source: source})
		}
		if !passed && len(v.Lacking(&c)) == 0 {
			criteria = append(criteria, query.Criterion{ID: "fresh and within the budget", Passed: false, Source: "the gate"})
		}
	}
	s.SetEvidence(criteria)
	return s
}
