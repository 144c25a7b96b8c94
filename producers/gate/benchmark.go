package gate

import (
	"slices"

	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/contracts/verification"
)

// Benchmark summarizes a set of runs.
type Benchmark struct {
	Schema string  `json:"schema"`
	All    Figures `json:"all"`
	// Effective covers only the runs that no retry has superseded, and so shows the present state of each task.
	Effective Figures `json:"effective"`
}

// Figures describe a set of runs.
type Figures struct {
	Runs   int                        `json:"runs"`
	States map[verification.State]int `json:"states"`
	// Retries counts the runs that are retries. Stale, Approved and Completed count the runs that have ever been so.
	Retries   int `json:"retries"`
	Stale     int `json:"stale"`
	Approved  int `json:"approved"`
	Completed int `json:"completed"`
	// The remaining fields cover the runs whose checks have ended. A check that was not run counts as not passed.
	Verifications Rate     `json:"verificationsPassed"`
	Checks        Rate     `json:"checksPassed"`
	Outcomes      Rate     `json:"outcomesPassed"`
	Evidence      Rate     `json:"checksWithEvidence"`
	MeanMs        *float64 `json:"meanDurationMs"`
	MedianMs      *float64 `json:"medianDurationMs"`
}

// Rate is a proportion with its counts. The proportion is null if there is nothing to count.
type Rate struct {
	Count int      `json:"count"`
	Of    int      `json:"of"`
	Rate  *float64 `json:"rate"`
}

func (r *Rate) add(holds bool) {
	r.Count += boolToInt(holds)
	r.Of++
	r.Rate = statistics.Share(r.Count, r.Of)
}

func boolToInt(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Measure summarizes runs.
func Measure(all []*verification.Run) Benchmark {
	effective := slices.DeleteFunc(slices.Clone(all), func(r *verification.Run) bool { return r.State == verification.Superseded })
	return Benchmark{Schema: "ebo.gate-benchmark/v1", All: figuresOf(all), Effective: figuresOf(effective)}
}

func figuresOf(all []*verification.Run) Figures {
	f := Figures{Runs: len(all), States: map[verification.State]int{}}
	var durations []float64
	for _, r := range all {
		f.States[r.State]++
		f.Retries += boolToInt(r.Supersedes != "")
		f.Stale += boolToInt(r.Reached(verification.Stale))
		f.Approved += boolToInt(r.Approval != nil && r.Approval.Approved)
		f.Completed += boolToInt(r.Reached(verification.Complete))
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
