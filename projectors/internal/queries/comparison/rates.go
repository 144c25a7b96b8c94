package comparison

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

const (
	// maxUnits bounds the memory for attempts that have neither a task nor a match key. Further ones share a unit.
	maxUnits = 1000
	// A difference has a direction only with minUnits on each side, and if each side could expect minExpected occurrences.
	// With fewer, a bootstrap takes an event that has not happened yet for one that cannot happen.
	minUnits, minExpected = 5, 5
)

// mixKeys are the keys in which a difference between the sides may explain a difference in a rate.
var mixKeys = []string{"harness", "model", "repository", "condition", attemptrow.LabelRevision}

// unit is what an interval resamples: the attempts with one match key, or of one task, or else one attempt.
type unit struct {
	attempts [2]int
	// totals has an element for each of usualRates.
	totals [][2]total
}

// total adds up the fractions of some attempts.
type total struct {
	statistics.Cluster
	attempts, lacking int
}

func (t *total) add(other total) {
	t.Sum += other.Sum
	t.Count += other.Count
	t.attempts += other.attempts
	t.lacking += other.lacking
}

// rateComparer holds the state of one comparison in the usual measures.
type rateComparer struct {
	*selection
	result *query.RateComparison
	// units are in the order of their first attempts, and named holds those that have a key.
	units, unnamed []*unit
	named          map[string]*unit
	attemptsAlone  int
	// reasons counts, for each rate and side, why attempts have no value or only a lower bound.
	reasons [][2]struct{ unknown, lacks query.Exclusions }
	mixes   []mix
}

// ratesOf compares the attempts of a set in the usual measures. The request's Attempt must be a full id.
func ratesOf(set attemptrow.Set, request query.CompareRequest) (*query.RateComparison, error) {
	if request.Evaluator != "" || request.Proposed {
		return nil, contracts.Usagef("an evaluator and proposals go only with a measure rubric:ID")
	}
	s, err := selectionOf(set, &request)
	if err != nil {
		return nil, err
	}
	r := &query.RateComparison{Matched: len(request.MatchBy) > 0, MatchBy: request.MatchBy, Seed: request.Seed}
	c := &rateComparer{selection: s, result: r, named: map[string]*unit{}}
	c.reasons = slices.Grow(c.reasons, len(usualRates))[:len(usualRates)]
	for range mixKeys {
		c.mixes = append(c.mixes, mix{})
	}
	keys := attemptrow.KeysOf(mixKeys)
	s.assign(func(side int, row *attemptrow.Row) { c.add(side, row, keys.Values(row)) }, func(_, reason string) { r.Exclusions.Add(reason, 1) })
	c.countAttempts()
	r.Measures = make([]*query.ComparedRate, len(usualRates))
	var resampling sync.WaitGroup
	for i := range usualRates {
		resampling.Go(func() { r.Measures[i] = c.compare(i) })
	}
	resampling.Wait()
	r.Summary, r.Caveats = c.summarize(), c.caveats()
	return r, nil
}

func (c *rateComparer) add(side int, row *attemptrow.Row, mixValues []string) {
	key, problem := c.matchKey(row)
	if row.Qualification == contracts.Unqualified {
		problem = "it is unqualified"
	}
	if problem != "" {
		c.result.Exclusions.Add(problem, 1)
		return
	}
	for i, value := range mixValues {
		c.mixes[i].add(side, value)
	}
	u := c.unitOf(cmp.Or(key, row.Task))
	u.attempts[side]++
	for i, rate := range usualRates {
		f, reasons := rate.of(row), &c.reasons[i][side]
		if f.unknown != "" || f.denominator == 0 {
			reasons.unknown.Add(cmp.Or(f.unknown, "there is no such "+rate.per), 1)
			continue
		}
		t := total{Cluster: statistics.Cluster{Sum: f.numerator, Count: f.denominator}, attempts: 1}
		if f.lacks != "" {
			t.lacking = 1
			reasons.lacks.Add(f.lacks, 1)
		}
		u.totals[i][side].add(t)
	}
}

func (c *rateComparer) unitOf(key string) *unit {
	if u := c.named[key]; u != nil {
		return u
	}
	if key == "" && len(c.unnamed) == maxUnits {
		c.attemptsAlone++
		return c.unnamed[c.attemptsAlone%maxUnits]
	}
	u := &unit{totals: make([][2]total, len(usualRates))}
	c.units = append(c.units, u)
	if key == "" {
		c.unnamed = append(c.unnamed, u)
	} else {
		c.named[key] = u
	}
	return u
}

func (c *rateComparer) countAttempts() {
	r := c.result
	r.Left.Name, r.Right.Name = c.names[left], c.names[right]
	for _, u := range c.units {
		if r.Matched && min(u.attempts[left], u.attempts[right]) == 0 {
			r.Exclusions.Add("it has no counterpart", u.attempts[left]+u.attempts[right])
			continue
		}
		r.Left.Attempts += u.attempts[left]
		r.Right.Attempts += u.attempts[right]
	}
}

// compare compares the sides in one of usualRates.
func (c *rateComparer) compare(at int) *query.ComparedRate {
	var (
		sums    [2]total
		samples [2][]statistics.Cluster
	)
	for _, u := range c.units {
		both := u.totals[at]
		for side, t := range both {
			if t.Count > 0 && (!c.result.Matched || both[1-side].Count > 0) {
				sums[side].add(t)
				samples[side] = append(samples[side], t.Cluster)
			}
		}
	}
	rate := usualRates[at]
	m := &query.ComparedRate{Measure: rate.measure, Per: rate.per, Title: rate.title, Unit: rate.unit, Direction: query.DirectionUnavailable}
	m.Left, m.Right = c.sideRate(at, left, sums[left]), c.sideRate(at, right, sums[right])
	if m.Left.Value == nil || m.Right.Value == nil {
		return m
	}
	if c.result.Matched {
		compareInPairs(m, samples, c.result.Seed)
	} else {
		m.Interval = statistics.DifferenceInterval(samples[left], samples[right], c.result.Seed)
	}
	m.Difference = new(difference(*m.Left.Value, *m.Right.Value))
	pooled := (sums[left].Sum + sums[right].Sum) / float64(sums[left].Count+sums[right].Count)
	expected := pooled * float64(min(sums[left].Count, sums[right].Count))
	m.Direction = directionOf(m.Interval, min(len(samples[left]), len(samples[right])), rate.counted && expected < minExpected)
	m.OnlyAsRecorded = m.Direction == query.DirectionHigher && m.Left.Lacking > 0 || m.Direction == query.DirectionLower && m.Right.Lacking > 0
	return m
}

// directionOf says what an interval shows, given the units on the smaller side and whether what it counts is too rare.
func directionOf(interval *statistics.Interval, units int, rare bool) query.Direction {
	switch {
	case units < minUnits || rare:
		return query.DirectionTooFew
	case interval[0] > 0:
		return query.DirectionHigher
	case interval[1] < 0:
		return query.DirectionLower
	}
	return query.DirectionUnclear
}

func (c *rateComparer) sideRate(at, side int, t total) query.SideRate {
	s := query.SideRate{
		Value: statistics.Share(t.Sum, float64(t.Count)), Numerator: statistics.Round(t.Sum), Denominator: t.Count, Attempts: t.attempts, Lacking: t.lacking,
	}
	switch reasons := c.reasons[at][side]; {
	case s.Value == nil:
		s.Reason = append(reasons.unknown.Reasons(), "no attempt counts")[0]
	case s.Lacking > 0:
		s.Reason = reasons.lacks.Reasons()[0]
	}
	return s
}

// compareInPairs gives each match key the same weight on both sides, so that a side's mix of keys explains no difference.
func compareInPairs(m *query.ComparedRate, samples [2][]statistics.Cluster, seed uint64) {
	var (
		rates       [2][]float64
		differences []statistics.Cluster
	)
	for i := range samples[left] {
		for side := range rates {
			rates[side] = append(rates[side], samples[side][i].Sum/float64(samples[side][i].Count))
		}
		differences = append(differences, statistics.Cluster{Sum: rates[right][i] - rates[left][i], Count: 1})
	}
	m.Left.Value, m.Right.Value = new(statistics.Round(statistics.Mean(rates[left]))), new(statistics.Round(statistics.Mean(rates[right])))
	m.Pairs, m.Interval = len(differences), statistics.MeanInterval(differences, seed)
}

// commonest returns the value that most of a side's attempts have, and their share.
func (m mix) commonest(side int) (value string, share float64) {
	attempts := 0
	for _, counts := range m {
		attempts += counts[side]
	}
	value = slices.MaxFunc(slices.Sorted(maps.Keys(m)), func(x, y string) int { return m[x][side] - m[y][side] })
	return value, float64(m[value][side]) / float64(attempts)
}
