package comparison

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// fewClusters is the number below which a bootstrap has too little to draw from.
const fewClusters = 10

// PairCheck is a further check of a pair's eligibility. It is given the ids of the two attempts.
type PairCheck func(left, right string) []contracts.Objection

// comparing is one comparison under way.
type comparing struct {
	*query.CompareRequest
	sides
	measure   attemptrow.Measure
	pairCheck PairCheck
	result    *query.Comparison
	// keyed holds each side's members under their match key, which is empty for cohorts.
	keyed     map[string]*[2][]*member
	pooled    [2]statistics.Cluster
	constants [2]constants
	// bounded sums the values that are only lower bounds, which pooled leaves out.
	bounded [2]statistics.Cluster
	// objected counts the pairs, or a cohort's attempts, that were eligible with each caveat.
	objected map[string]int
}

// Of compares the attempts of a set. The request's Attempt must be a whole id, and pairCheck may be nil.
func Of(set attemptrow.Set, request query.CompareRequest, pairCheck PairCheck) (*query.Comparison, error) {
	if request.Recurrence = cmp.Or(request.Recurrence, query.DefaultRecurrence); request.Recurrence < 2 || request.Limit < 0 {
		return nil, contracts.Usagef("the recurrence threshold is at least 2, and a limit is not below zero")
	}
	c := &comparing{CompareRequest: &request, pairCheck: pairCheck, keyed: map[string]*[2][]*member{}, objected: map[string]int{}}
	c.result = &query.Comparison{
		Matched: len(c.MatchBy) > 0, MatchBy: c.MatchBy, Recurrence: c.Recurrence, Seed: c.Seed,
		Claim: query.ClaimUnavailable, Eligibility: contracts.Ineligible, Exclusions: query.Exclusions{},
	}
	if err := c.read(set); err != nil {
		return nil, err
	}
	if c.result.Matched {
		c.pair()
	} else {
		c.cohorts()
	}
	return c.finish(), nil
}

func (c *comparing) read(set attemptrow.Set) (err error) {
	if c.sides, err = sidesOf(c.CompareRequest); err != nil {
		return err
	}
	passes, err := attemptrow.Compile(c.Filter)
	if err != nil {
		return err
	}
	compared := func(yield func(*attemptrow.Row) bool) {
		for b := range set {
			if passes(b) && (c.holds[left](b) || c.holds[right](b)) && !yield(b) {
				return
			}
		}
	}
	if c.measure, c.result.Caveats, err = settleMeasure(c.CompareRequest, compared); err != nil {
		return err
	}
	counts, err := attemptrow.Counts(c.Attempts, set, slices.DeleteFunc(slices.Concat(c.declared, c.MatchBy), func(key string) bool { return slices.Contains(outcomes, key) })...)
	if err != nil {
		return err
	}
	keys := attemptrow.KeysOf(c.MatchBy)
	for b := range compared {
		side := left
		if c.holds[right](b) {
			side = right
		}
		switch {
		case c.SplitAt != 0 && b.Started == 0:
			c.exclude(b.ID, "it has no time")
		case side == right && c.holds[left](b):
			c.exclude(b.ID, "it is on both sides")
		case !counts(b):
			c.exclude(b.ID, attemptrow.Superseded)
		default:
			c.add(side, b, keys.Values(b))
		}
	}
	return nil
}

func (c *comparing) add(side int, b *attemptrow.Row, values []string) {
	m := admit(b, &c.measure)
	if c.constants[side].add(b); m.problem() == "" {
		c.pooled[side].Add(m.value)
	}
	if m.lowerBound {
		c.bounded[side].Add(m.value)
	}
	if i := slices.Index(values, ""); i >= 0 {
		c.exclude(b.ID, "it has no "+c.MatchBy[i]+" to match by")
		return
	}
	key := strings.Join(values, "\x00")
	both := c.keyed[key]
	if both == nil {
		both = &[2][]*member{}
		c.keyed[key] = both
	}
	both[side] = append(both[side], m)
}

func (c *comparing) exclude(attempt, reason string) {
	c.result.Exclusions[reason]++
	c.result.Excluded = append(c.result.Excluded, query.Exclusion{Attempt: attempt, Reason: reason})
}

func (c *comparing) caveat(format string, v ...any) {
	c.result.Caveats = append(c.result.Caveats, fmt.Sprintf(format, v...))
}

// describe fills in the sides and their difference from the values that count.
func (c *comparing) describe(values [2][]float64) {
	r := c.result
	for i, side := range []*query.Side{&r.Left, &r.Right} {
		if side.Spread = statistics.SpreadOf(values[i]); side.Spread != nil {
			side.Mean = &side.Spread.Mean
		}
	}
	if r.Left.Mean != nil && r.Right.Mean != nil {
		r.Difference = new(difference(statistics.Mean(values[left]), statistics.Mean(values[right])))
	}
}

// difference is zero for means that differ only in how they were summed.
func difference(left, right float64) float64 {
	if statistics.Round(left) == statistics.Round(right) {
		return 0
	}
	return statistics.Round(right - left)
}

func (c *comparing) finish() *query.Comparison {
	r := c.result
	r.Measure, r.Unit = c.measure.Name, c.measure.Unit
	for i, side := range []*query.Side{&r.Left, &r.Right} {
		side.Name, side.Pooled = c.names[i], statistics.Share(c.pooled[i].Sum, float64(c.pooled[i].Count))
		if c.constants[i].attempts == 0 {
			c.caveat("no attempt is on the %s side, %s", sideNames[i], side.Name)
		}
	}
	c.describeBounds()
	if r.Difference != nil {
		c.qualify()
	}
	slices.SortFunc(r.Excluded, func(x, y query.Exclusion) int { return strings.Compare(x.Attempt, y.Attempt) })
	if c.Limit > 0 {
		r.Excluded, r.Divergent = examples(r.Excluded, c.Limit), r.Divergent[:min(c.Limit, len(r.Divergent))]
	}
	return r
}

// examples shortens a list of exclusions so that a rare reason is not crowded out by a common one.
func examples(all []query.Exclusion, limit int) []query.Exclusion {
	var first, rest []query.Exclusion
	seen := map[string]bool{}
	for _, e := range all {
		if !seen[e.Reason] {
			first, seen[e.Reason] = append(first, e), true
		} else if len(rest) < limit {
			rest = append(rest, e)
		}
	}
	return append(first, rest...)[:min(limit, len(all))]
}

// qualify says what a reader of the difference should mind.
func (c *comparing) qualify() {
	r, among, total := c.result, "pairs", c.result.Pairs
	if !r.Matched {
		among, total = "attempts", r.Left.Attempts+r.Right.Attempts
	}
	for _, detail := range slices.Sorted(maps.Keys(c.objected)) {
		c.caveat("%s, in %d of %d %s", detail, c.objected[detail], total, among)
	}
	others := confounders(&c.constants[left], &c.constants[right], c.declared)
	if len(others) > 0 {
		c.caveat("the sides also differ in %s", strings.Join(others, ", "))
	}
	if r.HasLowerBounds() {
		c.caveat("the difference is between exact values, and says nothing of the attempts with only a lower bound: %d on the left, %d on the right",
			r.Left.LowerBounds, r.Right.LowerBounds)
	}
	if r.Eligibility = contracts.Eligible; len(c.objected)+len(others) > 0 || r.HasLowerBounds() || !r.Matched {
		r.Eligibility = contracts.EligibleWithCaveats
	}
	switch {
	case r.Interval == nil:
		c.caveat("an interval needs at least two independent tasks")
	case r.Interval[0] == r.Interval[1]:
		c.caveat("the interval has no width because the sample does not vary, not because the difference is certain")
	case r.Clusters < fewClusters:
		c.caveat("the interval rests on only %d independent tasks, and is probably too narrow", r.Clusters)
	}
}
