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

// endings are the rates of how attempts ended, each with its population.
var endings = [...]struct {
	attemptrow.Measure
	population string
}{
	{attemptrow.Verified, "attempts with a verifier's result"},
	{attemptrow.Completed, "attempts whose end is known"},
	{attemptrow.Broke, "attempts whose end is known"},
}

// wholes holds, for each standard observation, the index of the one that it is a part of, or -1.
var wholes = func() (all []int) {
	for _, d := range attemptrow.Standard {
		all = append(all, attemptrow.StandardIndex(d.Denominator))
	}
	return all
}()

// group adds up a [Group].
type group struct {
	values               []string
	attempts, superseded int
	first, last          contracts.Time
	standard             []column
	extra                map[string]*column
	rateDate             string

	// The rest is about the attempts that lie in the group as a whole.
	states     map[contracts.State]int
	endings    [len(endings)]count
	findings   []ruleCount
	trials     trials
	behaviours behaviours
	// revisions holds the revision of each study, or "" once it has had several.
	revisions map[string]string
	// unpriced holds the models without a price, in the total alone.
	unpriced map[string]bool
}

// column adds up one observation.
type column struct {
	total  float64
	known  bool
	reason string
	exact  count
	sample []float64
	bounds []float64
	// share is its part of another observation.
	share count
}

type ruleCount struct {
	count
	confirmed, rejected int
}

func newGroup(values []string) *group {
	return &group{values: values, standard: make([]column, len(attemptrow.Standard)), findings: make([]ruleCount, len(attemptrow.Rules))}
}

// addAmounts adds what one attempt has in the group. With ofCalls that is only what divides among tools.
func (g *group) addAmounts(b *attemptrow.Row, amounts *attemptrow.Amounts, ofCalls bool) {
	g.attempts++
	if b.Started != 0 {
		g.first, g.last = min(cmp.Or(g.first, b.Started), b.Started), max(g.last, b.Started)
	}
	for at, value := range amounts.Values[:len(g.standard)] {
		if ofCalls && !attemptrow.Standard[at].PerTool {
			continue
		}
		c, gap := &g.standard[at], amounts.Gap(at)
		if c.add(value, gap, attemptrow.Standard[at].Peak); wholes[at] >= 0 {
			c.addShare(value, amounts.Values[wholes[at]], gap, amounts.Gap(wholes[at]))
		}
	}
	if ofCalls {
		return
	}
	g.rateDate = attemptrow.Oldest(g.rateDate, amounts.RateDate)
	for i, name := range b.Extra {
		if g.extra[name] == nil {
			setLazily(&g.extra, name, &column{})
		}
		at := len(g.standard) + i
		g.extra[name].add(amounts.Values[at], amounts.Gap(at), false)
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
	if c.reason = cmp.Or(c.reason, gap); math.IsNaN(value) {
		if gap != "" {
			c.exact.exclusions.Add(gap, 1)
		}
		return
	}
	if c.known = true; peak {
		c.total = max(c.total, value)
	} else {
		c.total += value
	}
	if gap != "" {
		c.exact.exclusions.Add(query.LowerBound(gap), 1)
		c.bounds = append(c.bounds, value)
		return
	}
	c.exact.add(value, 1, "")
	c.sample = append(c.sample, value)
}

// addShare takes in a lower bound: one call without a result would otherwise drop a long session. Where part
// and whole lack the same calls, the share is that of the recorded ones, and is no bound.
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

// addWhole adds what cannot be divided among an attempt's parts.
func (g *group) addWhole(b *attemptrow.Row) {
	setLazily(&g.states, b.State, g.states[b.State]+1)
	for i := range endings {
		value, problem := endings[i].Of(b)
		g.endings[i].add(value, 1, problem)
	}
	for i, t := range b.Tallies {
		c := &g.findings[i]
		c.add(float64(t.Flagged), float64(t.Eligible), t.Undecidable)
		c.confirmed, c.rejected = c.confirmed+t.Confirmed, c.rejected+t.Rejected
	}
	g.trials.add(b)
	g.behaviours.add(b)
	if revision := b.Label(attemptrow.LabelRevision); revision != "" {
		if first, seen := g.revisions[b.Study]; !seen {
			setLazily(&g.revisions, b.Study, revision)
		} else if first != revision {
			g.revisions[b.Study] = ""
		}
	}
}

func (g *group) finish(by []string, ofCalls bool, only []string) *query.Group {
	done := &query.Group{
		Key: map[string]*string{}, Attempts: g.attempts, Superseded: g.superseded, First: g.first, Last: g.last, States: g.states,
		Observations: map[string]*query.ObservationTotal{}, Rates: map[string]*query.Rate{}, Findings: map[string]*query.FindingRate{},
	}
	for i, value := range g.values {
		if done.Key[by[i]] = nil; value != "" {
			done.Key[by[i]] = &value
		}
	}
	for at, d := range attemptrow.Standard {
		if ofCalls && !d.PerTool || len(only) > 0 && !slices.Contains(only, d.Name) {
			continue
		}
		if len(only) > 0 {
			done.Observations[d.Name] = &query.ObservationTotal{Observation: g.standard[at].sum()}
			continue
		}
		if done.Observations[d.Name] = g.standard[at].finish(d); wholes[at] >= 0 {
			done.Rates[d.Name] = g.standard[at].share.rate(d.Unit, "tool calls")
		}
	}
	if ofCalls || len(only) > 0 {
		return done
	}
	done.Observations[contracts.EstimatedCost].RateDate = g.rateDate
	done.UnpricedModels = slices.Sorted(maps.Keys(g.unpriced))
	for name, c := range g.extra {
		done.Observations[name] = c.finish(observations.Define(name))
	}
	for i, ending := range endings {
		done.Rates[ending.Short] = g.endings[i].rate("attempts", ending.population)
	}
	for i, rule := range attemptrow.Rules {
		c := g.findings[i]
		done.Findings[rule.ID] = &query.FindingRate{Rate: *c.rate("turns", rule.Denominator), Confirmed: c.confirmed, Rejected: c.rejected}
	}
	done.Pass, done.Behaviours = g.trials.finish(), g.behaviours.finish()
	for _, study := range slices.Sorted(maps.Keys(g.revisions)) {
		if g.revisions[study] == "" {
			done.Caveats = append(done.Caveats, fmt.Sprintf("it mixes revisions of the study %q; group or filter by revision to keep them apart", study))
		}
	}
	return done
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
