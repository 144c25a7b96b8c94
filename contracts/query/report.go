package query

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/statistics"
)

// ReportRequest asks for the totals of the attempts that pass a filter.
type ReportRequest struct {
	contracts.Filter `json:",inline"`
	// By lists the keys to group by: those of a filter, and those that divide an attempt.
	By       []string      `json:"by,omitempty"`
	Attempts AttemptPolicy `json:"attempts,omitzero"`
	// Whole keeps each attempt in one group: that of its start and its main model.
	Whole bool `json:"whole,omitzero"`
	// Only, unless empty, leaves each group but the total with its states and the totals of these observations.
	Only []string `json:"only,omitempty"`
	// NoTotal leaves the total without figures, for a reader who wants only the groups.
	NoTotal bool `json:"noTotal,omitzero"`
	// Zone is the IANA name of the time zone that days are in. The default is UTC.
	Zone string `json:"zone,omitzero"`
}

// AttemptPolicy says which attempts of a run count.
type AttemptPolicy string

// The policies.
const (
	AllAttempts    AttemptPolicy = "all"
	LatestAttempts AttemptPolicy = "latest"
)

// Group is the totals and rates of some attempts, or of parts of them.
type Group struct {
	// Key has the group's value for each key of the request. That of the total is empty.
	Key map[string]*string `json:"key"`
	// Attempts counts those with any part in the group, and Superseded the earlier
	// attempts of their runs that the policy left out.
	Attempts   int `json:"attempts"`
	Superseded int `json:"superseded"`
	// First and Last are the earliest and the latest of their starts.
	First        contracts.Time               `json:"first"`
	Last         contracts.Time               `json:"last"`
	Observations map[string]*ObservationTotal `json:"observations"`
	// Rates holds verified, completed, infrastructure_failure, and each observation that is a part of another.
	Rates    map[string]*Rate        `json:"rates"`
	Findings map[string]*FindingRate `json:"findings"`
	// Pass has an element for each k that some task has enough trials for.
	Pass       []PassAtK               `json:"pass"`
	Behaviours []*Behaviour            `json:"behaviours"`
	States     map[contracts.State]int `json:"states"`
	// Caveats name what the group mixes.
	Caveats []string `json:"caveats"`
	// UnpricedModels, which only the total has, names those that the estimated cost leaves out for want of a price.
	UnpricedModels []string `json:"unpricedModels,omitempty"`
}

// VerifierBroke is the reason why the rate of verified attempts leaves out one whose verifier ended in an error.
const VerifierBroke = "its verifier ended in an error"

// VerifierErrors counts the attempts whose verifier ended in an error.
func (g *Group) VerifierErrors() int {
	if verified := g.Rates["verified"]; verified != nil {
		return verified.Exclusions[VerifierBroke]
	}
	return 0
}

// Metric is a numerator over a denominator.
type Metric struct {
	// Status is unavailable if the denominator is empty, and otherwise available.
	Status string `json:"status"`
	// Population is what the denominator counts, and Unit what the numerator does.
	Population  string  `json:"population"`
	Unit        string  `json:"unit"`
	Numerator   float64 `json:"numerator"`
	Denominator float64 `json:"denominator"`
	// Exclusions counts the attempts that were left out, by reason. For [PassAtK] it counts tasks.
	Exclusions Exclusions `json:"exclusions"`
}

// Exclusions counts what was left out, by reason.
type Exclusions map[string]int

// Count returns how many were left out.
func (e Exclusions) Count() (count int) {
	for _, n := range e {
		count += n
	}
	return count
}

// Reasons returns the reasons, the most common first.
func (e Exclusions) Reasons() []string {
	return slices.SortedFunc(maps.Keys(e), func(x, y string) int { return cmp.Or(cmp.Compare(e[y], e[x]), cmp.Compare(x, y)) })
}

// Add counts n more under a reason.
func (e *Exclusions) Add(reason string, n int) {
	if n == 0 {
		return
	}
	if *e == nil {
		*e = Exclusions{}
	}
	(*e)[reason] += n
}

// Rate is a share, with its Wilson interval. Both are null if it is unavailable.
type Rate struct {
	Metric   `json:",inline"`
	Value    *float64             `json:"value"`
	Interval *statistics.Interval `json:"interval"`
	// Lacking counts the attempts whose part of the numerator is only a lower bound, which makes the share one.
	Lacking int `json:"lacking,omitzero"`
}

// ObservationTotal is an observation over a group. Its value is the total, which takes in lower bounds,
// and Lacking counts the attempts without an exact value. The rest is about those with one.
type ObservationTotal struct {
	contracts.Observation `json:",inline"`
	Metric                `json:",inline"`
	Spread                *statistics.Spread `json:"spread"`
	// SpreadAtLeast is set if some attempts have a lower bound. It takes those in, so each of its figures is one.
	SpreadAtLeast *statistics.Spread `json:"spreadAtLeast,omitzero"`
}

// Gaps counts the attempts whose value is unknown or a lower bound, each under one reason.
func (m *ObservationTotal) Gaps() Exclusions {
	var gaps Exclusions
	for problem, attempts := range m.Exclusions {
		gaps.Add(GapOf(problem), attempts)
	}
	return gaps
}

// FindingRate is the turns that a rule flagged, among those that it could have. Findings
// that nobody has reviewed count, and rejected ones do not.
type FindingRate struct {
	Rate      `json:",inline"`
	Confirmed int `json:"confirmed"`
	Rejected  int `json:"rejected"`
}

// PassAtK is the chance that a task is verified in any, and in all, of K trials.
type PassAtK struct {
	K   int  `json:"k"`
	Any Rate `json:"any"`
	All Rate `json:"all"`
}

// Behaviour is how one rubric and evaluator assessed a group. Each attempt counts once,
// however often it was judged.
type Behaviour struct {
	contracts.Author `json:",inline"`
	Category         contracts.Category `json:"category"`
	Dimension        string             `json:"dimension"`
	// Confirmed is among the attempts whose assessment people have confirmed, and
	// Proposed among those that have only unreviewed ones.
	Confirmed map[contracts.Assessment]*Rate `json:"confirmed"`
	Proposed  map[contracts.Assessment]*Rate `json:"proposed"`
}

const lowerBoundPrefix = "only a lower bound: "

// LowerBound is why a value that lacks some of its parts is left out.
func LowerBound(gap string) string { return lowerBoundPrefix + gap }

// IsLowerBound reports whether that is a measure's problem. The value beside it is then the bound.
func IsLowerBound(problem string) bool { return strings.HasPrefix(problem, lowerBoundPrefix) }

// GapOf returns why a value is unknown or a lower bound, given its problem.
func GapOf(problem string) string { return strings.TrimPrefix(problem, lowerBoundPrefix) }
