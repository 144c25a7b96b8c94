// Package comparison says how two sets of attempts differ in one measure, from matched
// pairs wherever it can. It names all that it leaves out, and gives no difference where the
// evidence carries none. Its intervals describe uncertainty; they show no cause.
package comparison

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/aggregates/internal/brief"
	"github.com/ebo/ebo/projectors/statistics"
)

// DefaultRecurrence is how many pairs must differ, unless a request says otherwise, for more than a case study.
const DefaultRecurrence = 2

// Request asks for a comparison among the attempts that pass a filter.
type Request struct {
	contracts.Filter `json:",inline"`
	// Left and Right say which attempts are on each side, as a filter's Where does.
	Left  map[string][]string `json:"left,omitempty"`
	Right map[string][]string `json:"right,omitempty"`
	// SplitAt stands for both: what started before it is on the left.
	SplitAt contracts.Time `json:"splitAt,omitzero"`
	// MatchBy lists the keys that a pair shares. Without any, the sides are compared as cohorts.
	MatchBy []string `json:"matchBy,omitempty"`
	Measure string   `json:"measure"`
	// Evaluator chooses among those of a rubric, by a part of its id or of the rubric's version.
	// Proposed has assessments count that nobody has reviewed.
	Evaluator string `json:"evaluator,omitzero"`
	Proposed  bool   `json:"proposed,omitzero"`

	Attempts   aggregates.Policy `json:"attempts,omitzero"`
	Recurrence int               `json:"recurrence,omitzero"`
	Seed       uint64            `json:"seed,omitzero"`
	// Limit, unless zero, is how many excluded attempts and divergent pairs are listed.
	Limit int `json:"limit,omitzero"`
}

// Claim is the most that a comparison supports.
type Claim string

// The claims.
const (
	// Unavailable says that there is nothing to compare, or that what lower bounds lack could explain the difference.
	Unavailable Claim = "unavailable"
	// NoDifference says that every pair has the same value on both sides.
	NoDifference Claim = "no-difference"
	// CaseStudy says that fewer pairs differ than the recurrence threshold, or that a cohort is smaller than it.
	CaseStudy Claim = "case-study"
	// Recurring says that at least so many pairs differ, in whichever direction.
	Recurring Claim = "recurring-description"
	// Unmatched says that cohorts were compared, which may differ in anything.
	Unmatched Claim = "unmatched"
)

// Result is a comparison.
type Result struct {
	Measure string   `json:"measure"`
	Unit    string   `json:"unit"`
	Matched bool     `json:"matched"`
	MatchBy []string `json:"matchBy"`
	Pairs   int      `json:"pairs"`
	// Clusters counts what the interval resamples: tasks, and each pair or attempt that has none.
	Clusters int  `json:"clusters"`
	Left     Side `json:"left"`
	Right    Side `json:"right"`
	// Difference is right less left. It and its interval are null where there is too little.
	Difference *float64             `json:"difference"`
	Interval   *statistics.Interval `json:"interval"`
	Claim      Claim                `json:"claim"`
	// Eligibility is unsupported if nothing passed the gate, and qualified if anything did so with a caveat.
	Eligibility contracts.Eligibility `json:"eligibility"`
	// Higher and Lower count the pairs in which the right side is so.
	Higher     int    `json:"higher"`
	Lower      int    `json:"lower"`
	Recurrence int    `json:"recurrence"`
	Seed       uint64 `json:"seed"`
	// Divergent lists the pairs that differ, the most different first.
	Divergent []Pair `json:"divergent"`
	// Exclusions counts by reason the attempts that Excluded lists.
	Exclusions aggregates.Exclusions `json:"exclusions"`
	Excluded   []Exclusion           `json:"excluded"`
	Caveats    []string              `json:"caveats"`
}

// HasLowerBounds reports whether some attempts were left out for having only a lower bound.
func (r *Result) HasLowerBounds() bool { return r.Left.LowerBounds+r.Right.LowerBounds > 0 }

// Side is what one side had in the pairs, or as a cohort.
type Side struct {
	Name string   `json:"name"`
	Mean *float64 `json:"mean"`
	// Attempts counts those behind the mean.
	Attempts int                `json:"attempts"`
	Spread   *statistics.Spread `json:"spread"`
	// Pooled is the mean of all the side's attempts that have a value, matched or not.
	Pooled *float64 `json:"pooled"`
	// LowerBounds counts the attempts that have only a lower bound, and so are in none of the above.
	// AtLeast is Pooled with them.
	LowerBounds int      `json:"lowerBounds,omitzero"`
	AtLeast     *float64 `json:"atLeast,omitzero"`
}

// Pair is what the sides have under one match key.
type Pair struct {
	// Key has a value for each of the result's MatchBy.
	Key        []string  `json:"key"`
	Left       Candidate `json:"left"`
	Right      Candidate `json:"right"`
	Difference float64   `json:"difference"`
}

// Candidate is one attempt, or the mean of several trials of a task.
type Candidate struct {
	Value    float64  `json:"value"`
	Attempts []string `json:"attempts"`
}

// Exclusion is an attempt that was on a side, and is not in the result.
type Exclusion struct {
	Attempt string `json:"attempt"`
	Reason  string `json:"reason"`
}

// Measures lists the short names of the measures, other than rubrics.
func Measures() []string { return brief.Measures() }
