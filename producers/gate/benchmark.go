package gate

import (
	"slices"

	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/contracts/verification"
)

// Benchmark sums up some runs.
type Benchmark struct {
	Schema string  `json:"schema"`
	All    Figures `json:"all"`
	// Effective is over the runs that no retry has superseded, which is how the tasks stand.
	Effective Figures `json:"effective"`
}

// Figures describe a set of runs.
type Figures struct {
	Runs   int                        `json:"runs"`
	States map[verification.State]int `json:"states"`
	// Retries counts the runs that are one. The next three count the runs that ever were so.
	Retries   int `json:"retries"`
	Stale     int `json:"stale"`
	Approved  int `json:"approved"`
	Completed int `json:"completed"`
	// The rest is over the runs whose checks ended. A check that was not run has not passed.
	Verifications Rate     `json:"verificationsPassed"`
	Checks        Rate     `json:"checksPassed"`
	Outcomes      Rate     `json:"outcomesPassed"`
	Evidence      Rate     `json:"checksWithEvidence"`
	MeanMs        *float64 `json:"meanDurationMs"`
	MedianMs      *float64 `json:"medianDurationMs"`
}

// Rate is a share with its counts. It is null where there is nothing to count.
type Rate struct {
	Count int      `json:"count"`
	Of    int      `json:"of"`
	Rate  *float64 `json:"rate"`
}

func (r *Rate) add(holds bool) {
	r.Count, r.Of = r.Count+one(holds), r.Of+1
	r.Rate = statistics.Share(r.Count, r.Of)
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Measure sums up runs.
func Measure(all []*verification.Run) Benchmark {
	effective := slices.DeleteFunc(slices.Clone(all), func(r *verification.Run) bool { return r.State == verification.Superseded })
	return Benchmark{Schema: "ebo.gate-benchmark/v1", All: figuresOf(all), Effective: figuresOf(effective)}
}

func figuresOf(all []*verification.Run) Figures {
	f := Figures{Runs: len(all), States: map[verification.State]int{}}
	var durations []float64
	for _, r := range all {
		f.States[r.State]++
		f.Retries += one(r.Supersedes != "")
		f.Stale += one(r.Reached(verification.Stale))
		f.Approved += one(r.Approval != nil && r.Approval.Approved)
		f.Completed += one(r.Reached(verification.Complete))
		if r.Verification == nil {
			continue
		}
		f.Verifications.add(r.Reached(verification.AwaitingApproval))
		for _, check := range r.Verification.Checks {
			f.Checks.add(check.Status == verification.Passed)
			f.Evidence.add(check.Structured)
		}
		for _, outcome := range r.Verification.Outcomes {
			f.Outcomes.add(outcome.Status == verification.Passed)
		}
		durations = append(durations, float64(r.Verification.DurationMs))
	}
	if spread := statistics.SpreadOf(durations); spread != nil {
		f.MeanMs, f.MedianMs = &spread.Mean, &spread.Median
	}
	return f
}
