package comparison

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// comparePairs compares the sides under each match key.
func (c *comparer) comparePairs() {
	var (
		values [2][]float64
		tasks  clusters
	)
	r := c.result
	for _, key := range slices.Sorted(maps.Keys(c.keyed)) {
		both, ok := c.eligibleMembers(*c.keyed[key])
		if !ok {
			continue
		}
		leftMean, rightMean := mean(both[left]), mean(both[right])
		d := difference(leftMean, rightMean)
		values[left] = append(values[left], leftMean)
		values[right] = append(values[right], rightMean)
		r.Left.Attempts += len(both[left])
		r.Right.Attempts += len(both[right])
		tasks.add(both[left][0].task, d)
		if d == 0 {
			continue
		}
		if d > 0 {
			r.Higher++
		} else {
			r.Lower++
		}
		r.Divergent = append(r.Divergent, query.Pair{
			Key: strings.Split(key, "\x00"), Left: candidate(leftMean, both[left]), Right: candidate(rightMean, both[right]), Difference: d,
		})
	}
	c.describe(values)
	r.Pairs = len(values[left])
	r.Clusters = len(tasks.all)
	r.Interval = statistics.MeanInterval(tasks.all, c.Seed)
	slices.SortStableFunc(r.Divergent, func(x, y query.Pair) int { return cmp.Compare(math.Abs(y.Difference), math.Abs(x.Difference)) })
	differing := len(r.Divergent)
	switch {
	case r.Pairs == 0:
		return
	case differing == 0:
		r.Claim = query.ClaimNoDifference
	case differing < c.Recurrence:
		r.Claim = query.ClaimCaseStudy
	default:
		r.Claim = query.ClaimRecurring
	}
	pooled := c.pooled[right].Sum/float64(c.pooled[right].Count) - c.pooled[left].Sum/float64(c.pooled[left].Count)
	if pooled*(*r.Difference) < 0 {
		c.caveat("over all their attempts, the sides differ the other way, because they have different mixes of tasks")
	}
}

// eligibleMembers returns the members that make a pair. If they make none, it excludes them all.
func (c *comparer) eligibleMembers(both [2][]*member) (_ [2][]*member, ok bool) {
	reason := c.whyUnpaired(both)
	if reason == "" {
		bounds := lowerBounds(both)
		for side := range both {
			both[side] = c.usable(both[side])
		}
		reason = c.whyIneligible(both, bounds)
	}
	if reason == "" {
		return both, true
	}
	for _, m := range slices.Concat(both[left], both[right]) {
		c.exclude(m.id, reason)
	}
	return both, false
}

// whyUnpaired says why a key does not have one candidate on each side, or returns "". It sorts the members by trial.
func (c *comparer) whyUnpaired(both [2][]*member) string {
	for side, members := range both {
		if len(members) == 0 {
			return "its counterpart on the " + sideNames[side] + " side is missing"
		}
	}
	for side, members := range both {
		slices.SortFunc(members, byTrial)
		if len(members) > 1 && !distinctTrials(members) {
			return "ambiguous: the " + sideNames[side] + " side has several candidates that are not distinct trials of one task"
		}
	}
	return ""
}

func byTrial(x, y *member) int {
	return cmp.Or(cmp.Compare(len(x.replica), len(y.replica)), strings.Compare(x.replica, y.replica))
}

// distinctTrials reports whether the members, which are sorted by trial, are different trials of one task.
func distinctTrials(members []*member) bool {
	for i, m := range members {
		repeated := i > 0 && m.replica == members[i-1].replica
		sameTask := m.task == members[0].task && m.taskRevision == members[0].taskRevision
		if m.replica == "" || repeated || !sameTask {
			return false
		}
	}
	return true
}

// usable excludes the members that have no value to compare, and returns the rest.
func (c *comparer) usable(members []*member) []*member {
	return slices.DeleteFunc(members, func(m *member) bool {
		if m.problem() != "" {
			c.exclude(m.id, m.problem())
		}
		return m.problem() != ""
	})
}

// whyIneligible says why a pair is not eligible. If the pair is eligible, it counts the pair's caveats and returns "".
func (c *comparer) whyIneligible(both [2][]*member, bounds [2][]float64) string {
	var objections []contracts.Objection
	for side, members := range both {
		if len(members) == 0 {
			return "its counterpart on the " + sideNames[side] + " side is unavailable"
		}
		for _, m := range members {
			objections = append(objections, m.objections...)
		}
	}
	// Each trial is checked against one trial of the other side: that with the same number, or else the first.
	counterpart := func(m *member, others []*member) *member {
		if i, found := slices.BinarySearchFunc(others, m, byTrial); found {
			return others[i]
		}
		return others[0]
	}
	for _, m := range both[left] {
		objections = append(objections, c.objectionsBetween(m, counterpart(m, both[right]))...)
	}
	for _, m := range both[right] {
		if other := counterpart(m, both[left]); other.replica != m.replica {
			objections = append(objections, c.objectionsBetween(other, m)...)
		}
	}
	if i := slices.IndexFunc(objections, func(o contracts.Objection) bool { return o.Fatal }); i >= 0 {
		return "unsupported: " + objections[i].Detail
	}
	if len(bounds[left])+len(bounds[right]) > 0 && !holdsDespiteBounds(difference(mean(both[left]), mean(both[right])), valuesOf(both), bounds) {
		return "other trials of its task have only lower bounds, and what those lack could explain the difference"
	}
	slices.SortFunc(objections, func(x, y contracts.Objection) int { return strings.Compare(x.Detail, y.Detail) })
	for _, o := range slices.Compact(objections) {
		c.caveatCounts[o.Detail]++
	}
	return ""
}

func (c *comparer) objectionsBetween(l, r *member) []contracts.Objection {
	objections := contracts.PairObjections(pairRules, l, r, c.declared)
	if c.pairCheck != nil {
		objections = append(objections, c.pairCheck(l.id, r.id)...)
	}
	return objections
}

func mean(members []*member) float64 {
	sum := 0.0
	for _, m := range members {
		sum += m.value
	}
	return sum / float64(len(members))
}

func candidate(value float64, members []*member) query.Candidate {
	c := query.Candidate{Value: statistics.Round(value)}
	for _, m := range members {
		c.Attempts = append(c.Attempts, m.id)
	}
	return c
}

// clusters groups values by task, in the order in which they are added. A value without a task is a cluster of its own.
type clusters struct {
	all   []statistics.Cluster
	index map[string]int
}

func (cs *clusters) add(task string, value float64) {
	i, known := cs.index[task]
	if !known {
		i = len(cs.all)
		cs.all = append(cs.all, statistics.Cluster{})
		if cs.index == nil {
			cs.index = map[string]int{}
		}
		if task != "" {
			cs.index[task] = i
		}
	}
	cs.all[i].Add(value)
}
