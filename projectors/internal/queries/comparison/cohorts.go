package comparison

import (
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

const unmatchedCaveat = "the attempts are not matched in pairs, so the sides may differ in their tasks and in anything else"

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
	c.caveat(unmatchedCaveat)
	if slices.ContainsFunc(both[left], func(m *member) bool { _, shared := tasks[right].index[m.task]; return shared }) {
		c.caveat("some tasks are on both sides, and matching by task would compare like with like")
	}
	for i, key := range conditions {
		if !slices.Contains(c.declared, key) && mixOf(both, i).differs() {
			c.caveat("the sides also differ in %s", key)
		}
	}
}

// mix counts each side's attempts by their value of one key.
type mix map[string][2]int

func (m mix) add(side int, value string) {
	counts := m[value]
	counts[side]++
	m[value] = counts
}

func mixOf(both [2][]*member, condition int) mix {
	m := mix{}
	for side, members := range both {
		for _, member := range members {
			m.add(side, member.conditions[condition])
		}
	}
	return m
}

// differs reports whether more than a fifth of one cohort would need another value to be like the other.
func (m mix) differs() bool {
	var sizes [2]int
	for _, counts := range m {
		sizes[left] += counts[left]
		sizes[right] += counts[right]
	}
	// In units of one over the product of the cohorts' sizes, so that the sum is exact.
	excess := 0
	for _, counts := range m {
		excess += max(counts[left]*sizes[right]-counts[right]*sizes[left], 0)
	}
	return 5*excess > sizes[left]*sizes[right]
}
