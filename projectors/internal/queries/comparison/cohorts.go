package comparison

import (
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// compareCohorts compares the sides as they are, without pairs.
func (c *comparer) compareCohorts() {
	var (
		both   [2][]*member
		values [2][]float64
		tasks  [2]clusters
	)
	if all := c.keyed[""]; all != nil {
		both = *all
	}
	bounds := lowerBounds(both)
	for side := range both {
		both[side] = c.usable(both[side])
		for _, m := range both[side] {
			values[side] = append(values[side], m.value)
			tasks[side].add(m.task, m.value)
			for _, o := range m.objections {
				c.caveatCounts[o.Detail]++
			}
		}
	}
	c.describe(values)
	r := c.result
	r.Left.Attempts = len(both[left])
	r.Right.Attempts = len(both[right])
	r.Clusters = min(len(tasks[left].all), len(tasks[right].all))
	if r.Difference != nil && !holdsDespiteBounds(*r.Difference, values, bounds) {
		r.Difference = nil
	}
	if r.Difference == nil {
		return
	}
	r.Interval = statistics.DifferenceInterval(tasks[left].all, tasks[right].all, c.Seed)
	r.Claim = query.ClaimUnmatched
	if min(r.Left.Attempts, r.Right.Attempts) < c.Recurrence {
		r.Claim = query.ClaimCaseStudy
	}
	c.caveat("unmatched: the cohorts may differ in their tasks and in anything else")
	if slices.ContainsFunc(both[left], func(m *member) bool { _, shared := tasks[right].index[m.task]; return shared }) {
		c.caveat("some tasks are on both sides, and matching by task would compare like with like")
	}
	for i, key := range conditions {
		if !slices.Contains(c.declared, key) && mixesDiffer(both, i) {
			c.caveat("the cohorts also differ in %s", key)
		}
	}
}

// mixesDiffer reports whether more than a fifth of one cohort would need another value of a condition to be like the other.
func mixesDiffer(both [2][]*member, condition int) bool {
	// In units of one over the product of the cohorts' sizes, so that the sum is exact.
	surplus, excess := map[string]int{}, 0
	for _, m := range both[left] {
		surplus[m.conditions[condition]] += len(both[right])
	}
	for _, m := range both[right] {
		surplus[m.conditions[condition]] -= len(both[left])
	}
	for _, n := range surplus {
		excess += max(n, 0)
	}
	return 5*excess > len(both[left])*len(both[right])
}
