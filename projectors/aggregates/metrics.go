package aggregates

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/aggregates/internal/brief"
	"github.com/ebo/ebo/projectors/statistics"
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
	First        contracts.Time      `json:"first"`
	Last         contracts.Time      `json:"last"`
	Observations map[string]*Measure `json:"observations"`
	// Rates holds verified, completed, infrastructure_failure, and each observation that is a part of another.
	Rates    map[string]*Rate        `json:"rates"`
	Findings map[string]*FindingRate `json:"findings"`
	// Pass has an element for each k that some task has enough trials for.
	Pass       []Pass                  `json:"pass"`
	Behaviours []*Behaviour            `json:"behaviours"`
	States     map[contracts.State]int `json:"states"`
	// Caveats name what the group mixes.
	Caveats []string `json:"caveats"`
	// UnpricedModels, which only the total has, names those that the estimated cost leaves out for want of a price.
	UnpricedModels []string `json:"unpricedModels,omitempty"`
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
	// Exclusions counts the attempts that were left out, by reason. For [Pass] it counts tasks.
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

func (e *Exclusions) add(reason string, n int) {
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

// Measure is an observation over a group. Its value is the total, which takes in lower bounds,
// and Lacking counts the attempts without an exact value. The rest is about those with one.
type Measure struct {
	contracts.Observation `json:",inline"`
	Metric                `json:",inline"`
	Spread                *statistics.Spread `json:"spread"`
	// SpreadAtLeast is set if some attempts have a lower bound. It takes those in, so each of its figures is one.
	SpreadAtLeast *statistics.Spread `json:"spreadAtLeast,omitzero"`
}

// Gaps counts the attempts whose value is unknown or a lower bound, each under one reason.
func (m *Measure) Gaps() Exclusions {
	var gaps Exclusions
	for problem, attempts := range m.Exclusions {
		gaps.add(brief.GapOf(problem), attempts)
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

// Pass is the chance that a task is verified in any, and in all, of K trials.
type Pass struct {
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

// count is a metric while it is being added up.
type count struct {
	numerator, denominator float64
	exclusions             Exclusions
	lacking                int
}

func (c *count) add(numerator, denominator float64, problem string) {
	if problem != "" {
		c.exclusions.add(problem, 1)
		return
	}
	c.numerator, c.denominator = c.numerator+numerator, c.denominator+denominator
}

func (c count) metric(unit, population string) Metric {
	m := Metric{"available", population, unit, statistics.Round(c.numerator), c.denominator, c.exclusions}
	if c.denominator == 0 {
		m.Status = "unavailable"
	}
	return m
}

func (c count) rate(unit, population string) *Rate {
	m := c.metric(unit, population)
	return &Rate{m, statistics.Share(m.Numerator, m.Denominator), statistics.Wilson(m.Numerator, m.Denominator), c.lacking}
}
