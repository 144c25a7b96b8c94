package query

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/statistics"
)

// The queries that compare attempts.
const (
	// Compare compares two sets of attempts in one measure.
	Compare Query[CompareRequest, *Comparison] = contracts.QuerySubjects + "compare"
	// CompareRates compares them in all the usual measures. The request names none.
	CompareRates Query[CompareRequest, *RateComparison] = contracts.QuerySubjects + "compare-rates"
	// CheckEligibility says whether two attempts may be compared.
	CheckEligibility Query[EligibilityRequest, *EligibilityResult] = contracts.QuerySubjects + "comparison-check"
)

// DefaultRecurrence is how many pairs must differ, unless a request says otherwise, for more than a case study.
const DefaultRecurrence = 2

// CompareRequest asks for a comparison among the attempts that pass a filter.
type CompareRequest struct {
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

	Attempts   AttemptPolicy `json:"attempts,omitzero"`
	Recurrence int           `json:"recurrence,omitzero"`
	Seed       uint64        `json:"seed,omitzero"`
	// Limit, unless zero, is how many excluded attempts and divergent pairs are listed.
	Limit int `json:"limit,omitzero"`
}

// Claim is the most that a comparison supports.
type Claim string

// The claims.
const (
	// ClaimUnavailable says that there is nothing to compare, or that what lower bounds lack could explain the difference.
	ClaimUnavailable Claim = "unavailable"
	// ClaimNoDifference says that every pair has the same value on both sides.
	ClaimNoDifference Claim = "no-difference"
	// ClaimCaseStudy says that fewer pairs differ than the recurrence threshold, or that a cohort is smaller than it.
	ClaimCaseStudy Claim = "case-study"
	// ClaimRecurring says that at least so many pairs differ, in whichever direction.
	ClaimRecurring Claim = "recurring-description"
	// ClaimUnmatched says that cohorts were compared, which may differ in anything.
	ClaimUnmatched Claim = "unmatched"
)

// Comparison says how two sets of attempts differ in one measure.
type Comparison struct {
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
	// Eligibility is unsupported if nothing was eligible, and qualified if anything was eligible only with a caveat.
	Eligibility contracts.Eligibility `json:"eligibility"`
	// Higher and Lower count the pairs in which the right side is so.
	Higher     int    `json:"higher"`
	Lower      int    `json:"lower"`
	Recurrence int    `json:"recurrence"`
	Seed       uint64 `json:"seed"`
	// Divergent lists the pairs that differ, the most different first.
	Divergent []Pair `json:"divergent"`
	// Exclusions counts by reason the attempts that Excluded lists.
	Exclusions Exclusions  `json:"exclusions"`
	Excluded   []Exclusion `json:"excluded"`
	Caveats    []string    `json:"caveats"`
	// Direction says what the interval allows to be said of the right side.
	Direction Direction `json:"direction"`
	// Unreviewed counts the attempts that were left out because nobody has reviewed the judge's proposal.
	Unreviewed int `json:"unreviewed,omitzero"`
}

// SideLabel shortens a side's name for a sentence.
func SideLabel(name string) string {
	key, value, _ := strings.Cut(name, "=")
	switch {
	case strings.HasPrefix(name, "before "):
		return "the earlier period"
	case strings.HasPrefix(name, "from "):
		return "the later period"
	case slices.Contains([]string{"condition", "model", "harness", "study", "repository", "project"}, key) && !strings.Contains(value, " ") && value != "null":
		return value
	}
	return name
}

// HasLowerBounds reports whether some attempts were left out for having only a lower bound.
func (r *Comparison) HasLowerBounds() bool { return r.Left.LowerBounds+r.Right.LowerBounds > 0 }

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

// EligibilityRequest names two attempts, and the measure in which they are to be compared.
type EligibilityRequest struct {
	Attempts [2]string `json:"attempts"`
	Measure  string    `json:"measure"`
	// Evaluator and Proposed are as in [Request].
	Evaluator string `json:"evaluator,omitzero"`
	Proposed  bool   `json:"proposed,omitzero"`
}

// EligibilityResult says whether two attempts may be compared, and why not.
type EligibilityResult struct {
	Measure    string                `json:"measure"`
	Status     contracts.Eligibility `json:"status"`
	Candidates [2]string             `json:"candidates"`
	Reasons    []contracts.Objection `json:"reasons"`
}

// UnitShare is the unit of a measure whose values lie between 0 and 1.
const UnitShare = "share"

// Measure describes a number that attempts can be compared in.
type Measure struct {
	// Name is the long form, such as "finding:test-tampering", and Short is the part after the colon.
	Name, Short, Unit string
	// Outcome is set if it says how the attempt ended, and Custom if only some formats have it.
	Outcome, Custom bool
	// Rubric is set if it is a judge's assessment.
	Rubric string
}
