package aggregates

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/observations"
)

// outcomeRates are the rates of how attempts ended, each with its population.
var outcomeRates = [...]struct {
	attemptrow.Measure
	population string
}{
	{attemptrow.Verified, "attempts with a verifier's result"},
	{attemptrow.Completed, "attempts whose end is known"},
	{attemptrow.InfrastructureFailure, "attempts whose end is known"},
}

// denominators holds, for each standard observation, the index of the observation that it is a share of, or -1.
var denominators = func() (all []int) {
	for _, d := range attemptrow.Standard {
		all = append(all, attemptrow.StandardIndex(d.Denominator))
	}
	return all
}()

// scope says what a group accumulates.
type scope struct {
	// observations are indexes of the standard ones.
	observations []int
	// byCall is set for a group of tool calls, and sumsOnly for one that needs no more than its states, totals and shares.
	byCall, sumsOnly bool
}

// scopeOf returns the scope of some observations, or without any of all that a group can have.
func scopeOf(byCall bool, only []string) *scope {
	s := &scope{byCall: byCall, sumsOnly: len(only) > 0}
	for at, d := range attemptrow.Standard {
		if (!byCall || d.PerTool) && (!s.sumsOnly || slices.Contains(only, d.Name)) {
			s.observations = append(s.observations, at)
		}
	}
	return s
}

// group accumulates a [query.Group].
type group struct {
	*scope
	values               []string
	attempts, superseded int
	first, last          contracts.Time
	standard             []column
	extra                map[string]*column
	rateDate             string

	// The remaining fields cannot be divided, and count only the attempts that started in the group.
	states       map[contracts.State]int
	outcomeRates [len(outcomeRates)]ratio
	findings     []ruleCount
	trials       trials
	behaviours   behaviours
	// revisions holds the revision of each study, or "" once it has had several.
	revisions map[string]string
	// unpriced holds the models without a price. Only the total has them.
	unpriced map[string]bool
}

// column accumulates one observation.
type column struct {
	total  float64
	known  bool
	reason string
	exact  ratio
	sample []float64
	bounds []float64
	// share is the observation's share of its denominator.
	share ratio
}

type ruleCount struct {
	ratio
	confirmed, rejected int
}

func newGroup(values []string, s *scope) *group {
	return &group{scope: s, values: values, standard: make([]column, len(attemptrow.Standard)), findings: make([]ruleCount, len(attemptrow.Rules))}
}

// addAmounts adds the amounts that one attempt has in the group.
func (g *group) addAmounts(row *attemptrow.Row, amounts *attemptrow.Amounts) {
	g.attempts++
	if row.Started != 0 {
		g.first = min(cmp.Or(g.first, row.Started), row.Started)
		g.last = max(g.last, row.Started)
	}
	for _, at := range g.observations {
		c, value, gap := &g.standard[at], amounts.Values[at], amounts.Gap(at)
		c.add(value, gap, attemptrow.Standard[at].Peak)
		if !g.sumsOnly {
			c.keep(value, gap)
		}
		if denominators[at] >= 0 {
			c.addShare(value, amounts.Values[denominators[at]], gap, amounts.Gap(denominators[at]))
		}
	}
	if g.byCall || g.sumsOnly {
		return
	}
	g.rateDate = attemptrow.EarlierDate(g.rateDate, amounts.RateDate)
	for i, name := range row.Extra {
		if g.extra[name] == nil {
			setLazily(&g.extra, name, &column{})
		}
		at := len(g.standard) + i
		g.extra[name].add(amounts.Values[at], amounts.Gap(at), false)
		g.extra[name].keep(amounts.Values[at], amounts.Gap(at))
	}
}

// setLazily sets a key of a map that is made when it is first needed, as a report may have very many groups.
func setLazily[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = value
}

func (c *column) add(value float64, gap string, peak bool) {
	c.reason = cmp.Or(c.reason, gap)
	if math.IsNaN(value) {
		if gap != "" {
			c.exact.exclusions.Add(gap, 1)
		}
		return
	}
	c.known = true
	if peak {
		c.total = max(c.total, value)
	} else {
		c.total += value
	}
	if gap != "" {
		c.exact.exclusions.Add(query.LowerBound(gap), 1)
		return
	}
	c.exact.add(value, 1, "")
}

// keep stores a value for the quartiles.
func (c *column) keep(value float64, gap string) {
	switch {
	case math.IsNaN(value):
	case gap != "":
		c.bounds = append(c.bounds, value)
	default:
		c.sample = append(c.sample, value)
	}
}

// addShare also accepts a lower bound, because otherwise one call without a result would exclude a long session. If the part
// and the whole lack the same calls, the share is that of the recorded calls, and is not marked as a lower bound.
func (c *column) addShare(part, whole float64, partGap, wholeGap string) {
	if math.IsNaN(part) || math.IsNaN(whole) {
		c.share.exclusions.Add(cmp.Or(partGap, wholeGap), 1)
		return
	}
	c.share.add(part, whole, "")
	if partGap != "" && partGap != wholeGap {
		c.share.lacking++
	}
}

// addIndivisible adds the results that cannot be divided among an attempt's parts.
func (g *group) addIndivisible(row *attemptrow.Row) {
	setLazily(&g.states, row.State, g.states[row.State]+1)
	if g.sumsOnly {
		return
	}
	for i := range outcomeRates {
		value, problem := outcomeRates[i].Of(row)
		g.outcomeRates[i].add(value, 1, problem)
	}
	for i, t := range row.Tallies {
		c := &g.findings[i]
		c.add(float64(t.Flagged), float64(t.Eligible), t.Undecidable)
		c.confirmed += t.Confirmed
		c.rejected += t.Rejected
	}
	g.trials.add(row)
	g.behaviours.add(row)
	if revision := row.Label(attemptrow.LabelRevision); revision != "" {
		if first, seen := g.revisions[row.Study]; !seen {
			setLazily(&g.revisions, row.Study, revision)
		} else if first != revision {
			g.revisions[row.Study] = ""
		}
	}
}

func (g *group) finish(by []string) *query.Group {
	result := &query.Group{
		Key: map[string]*string{}, Attempts: g.attempts, Superseded: g.superseded, First: g.first, Last: g.last, States: g.states,
		Observations: map[string]*query.ObservationTotal{}, Rates: map[string]*query.Rate{}, Findings: map[string]*query.FindingRate{},
	}
	for i, value := range g.values {
		result.Key[by[i]] = nil
		if value != "" {
			result.Key[by[i]] = &value
		}
	}
	for _, at := range g.observations {
		d := attemptrow.Standard[at]
		if g.sumsOnly {
			result.Observations[d.Name] = &query.ObservationTotal{Observation: g.standard[at].sum()}
		} else {
			result.Observations[d.Name] = g.standard[at].finish(d)
		}
		if denominators[at] >= 0 {
			result.Rates[d.Name] = g.standard[at].share.rate(d.Unit, "tool calls")
		}
	}
	if g.byCall || g.sumsOnly {
		return result
	}
	result.Observations[contracts.EstimatedCost].RateDate = g.rateDate
	result.UnpricedModels = slices.Sorted(maps.Keys(g.unpriced))
	for name, c := range g.extra {
		result.Observations[name] = c.finish(observations.Define(name))
	}
	for i, rate := range outcomeRates {
		result.Rates[rate.Short] = g.outcomeRates[i].rate("attempts", rate.population)
	}
	for i, rule := range attemptrow.Rules {
		c := g.findings[i]
		result.Findings[rule.ID] = &query.FindingRate{Rate: *c.rate("turns", rule.Denominator), Confirmed: c.confirmed, Rejected: c.rejected}
	}
	result.Pass = g.trials.finish()
	result.Behaviours = g.behaviours.finish()
	for _, study := range slices.Sorted(maps.Keys(g.revisions)) {
		if g.revisions[study] == "" {
			result.Caveats = append(result.Caveats, fmt.Sprintf("it mixes revisions of the study %q; group or filter by revision to keep them apart", study))
		}
	}
	return result
}

func (c *column) finish(d contracts.Definition) *query.ObservationTotal {
	m := &query.ObservationTotal{Observation: c.sum(), Metric: c.exact.metric(d.Unit, "attempts with an exact value"), Spread: statistics.SpreadOf(c.sample)}
	if len(c.bounds) > 0 {
		m.SpreadAtLeast = statistics.SpreadOf(slices.Concat(c.sample, c.bounds))
	}
	return m
}

func (c *column) sum() contracts.Observation {
	o := contracts.Observation{Reason: c.reason, Lacking: c.exact.exclusions.Count()}
	if c.known {
		o.Value = observations.Rounded(contracts.Exactly(c.total)).Value
	}
	return o
}
