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

// comparer holds the state of one comparison.
type comparer struct {
	*query.CompareRequest
	*selection
	measure   attemptrow.Measure
	pairCheck PairCheck
	result    *query.Comparison
	// keyed holds each side's members under their match key, which is empty for cohorts.
	keyed        map[string]*[2][]*member
	pooled       [2]statistics.Cluster
	commonLabels [2]commonLabels
	// bounded sums the values that are only lower bounds, which pooled leaves out.
	bounded [2]statistics.Cluster
	// caveatCounts counts, for each caveat, the pairs or a cohort's attempts that were eligible with it.
	caveatCounts map[string]int
}

// Of compares the attempts of a set. The request's Attempt must be a full id, and pairCheck may be nil.
func Of(set attemptrow.Set, request query.CompareRequest, pairCheck PairCheck) (*query.Comparison, error) {
	request.Recurrence = cmp.Or(request.Recurrence, query.DefaultRecurrence)
	if request.Recurrence < 2 || request.Limit < 0 {
		return nil, contracts.Usagef("the recurrence threshold is at least 2, and a limit is not below zero")
	}
	c := &comparer{CompareRequest: &request, pairCheck: pairCheck, keyed: map[string]*[2][]*member{}, caveatCounts: map[string]int{}}
	c.result = &query.Comparison{
		Matched: len(c.MatchBy) > 0, MatchBy: c.MatchBy, Recurrence: c.Recurrence, Seed: c.Seed,
		Claim: query.ClaimUnavailable, Eligibility: contracts.Ineligible, Direction: query.DirectionUnavailable, Exclusions: query.Exclusions{},
	}
	if err := c.read(set); err != nil {
		return nil, err
	}
	if c.result.Matched {
		c.comparePairs()
	} else {
		c.compareCohorts()
	}
	return c.finish(), nil
}

func (c *comparer) read(set attemptrow.Set) (err error) {
	if c.selection, err = selectionOf(set, c.CompareRequest); err != nil {
		return err
	}
	if c.measure, c.result.Caveats, err = resolveMeasure(c.CompareRequest, c.compared); err != nil {
		return err
	}
	c.assign(c.add, c.exclude)
	return nil
}

func (c *comparer) add(side int, row *attemptrow.Row) {
	m := newMember(row, &c.measure)
	c.commonLabels[side].add(row)
	if m.problem() == "" {
		c.pooled[side].Add(m.value)
	}
	if m.unreviewed {
		c.result.Unreviewed++
	}
	if m.lowerBound {
		c.bounded[side].Add(m.value)
	}
	key, problem := c.matchKey(row)
	if problem != "" {
		c.exclude(row.ID, problem)
		return
	}
	both := c.keyed[key]
	if both == nil {
		both = &[2][]*member{}
		c.keyed[key] = both
	}
	both[side] = append(both[side], m)
}

func (c *comparer) exclude(attempt, reason string) {
	c.result.Exclusions[reason]++
	c.result.Excluded = append(c.result.Excluded, query.Exclusion{Attempt: attempt, Reason: reason})
}

func (c *comparer) caveat(format string, v ...any) {
	c.result.Caveats = append(c.result.Caveats, fmt.Sprintf(format, v...))
}

// describe fills in the sides and their difference from the values that count.
func (c *comparer) describe(values [2][]float64) {
	r := c.result
	for i, side := range []*query.Side{&r.Left, &r.Right} {
		side.Spread = statistics.SpreadOf(values[i])
		if side.Spread != nil {
			side.Mean = &side.Spread.Mean
		}
	}
	if r.Left.Mean != nil && r.Right.Mean != nil {
		r.Difference = new(difference(statistics.Mean(values[left]), statistics.Mean(values[right])))
	}
}

// difference returns right minus left. It is zero for means that differ only by rounding errors.
func difference(left, right float64) float64 {
	if statistics.Round(left) == statistics.Round(right) {
		return 0
	}
	return statistics.Round(right - left)
}

func (c *comparer) finish() *query.Comparison {
	r := c.result
	r.Measure, r.Unit = c.measure.Name, c.measure.Unit
	for i, side := range []*query.Side{&r.Left, &r.Right} {
		side.Name = c.names[i]
		side.Pooled = statistics.Share(c.pooled[i].Sum, float64(c.pooled[i].Count))
		if c.commonLabels[i].attempts == 0 {
			c.caveat("no attempt is on the %s side, %s", sideNames[i], side.Name)
		}
	}
	c.describeBounds()
	if r.Difference != nil {
		expected := (*r.Left.Mean + *r.Right.Mean) / 2 * float64(min(r.Left.Attempts, r.Right.Attempts))
		r.Direction = directionOf(r.Interval, r.Clusters, r.Unit == query.UnitShare && expected < minExpected)
		c.addCaveats()
	}
	slices.SortFunc(r.Excluded, func(x, y query.Exclusion) int { return strings.Compare(x.Attempt, y.Attempt) })
	if c.Limit > 0 {
		r.Excluded = examples(r.Excluded, c.Limit)
		r.Divergent = r.Divergent[:min(c.Limit, len(r.Divergent))]
	}
	return r
}

// examples shortens a list of exclusions so that a rare reason is not crowded out by a common one.
func examples(all []query.Exclusion, limit int) []query.Exclusion {
	var first, rest []query.Exclusion
	seen := map[string]bool{}
	for _, e := range all {
		if !seen[e.Reason] {
			first = append(first, e)
			seen[e.Reason] = true
		} else if len(rest) < limit {
			rest = append(rest, e)
		}
	}
	return append(first, rest...)[:min(limit, len(all))]
}

// addCaveats adds the caveats that a reader of the difference needs, and sets the eligibility.
func (c *comparer) addCaveats() {
	r, among, total := c.result, "pairs", c.result.Pairs
	if !r.Matched {
		among = "attempts"
		total = r.Left.Attempts + r.Right.Attempts
	}
	for _, detail := range slices.Sorted(maps.Keys(c.caveatCounts)) {
		c.caveat("%s, in %d of %d %s", detail, c.caveatCounts[detail], total, among)
	}
	others := confounders(&c.commonLabels[left], &c.commonLabels[right], c.declared)
	if len(others) > 0 {
		c.caveat("the sides also differ in %s", strings.Join(others, ", "))
	}
	if r.HasLowerBounds() {
		c.caveat("the difference leaves out the attempts that are only partly recorded: %d on the left, %d on the right",
			r.Left.LowerBounds, r.Right.LowerBounds)
	}
	r.Eligibility = contracts.Eligible
	if len(c.caveatCounts)+len(others) > 0 || r.HasLowerBounds() || !r.Matched {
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
