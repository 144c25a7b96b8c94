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

// pair compares the sides under each match key.
func (c *comparing) pair() {
	var (
		values [2][]float64
		tasks  clusters
	)
	r := c.result
	for _, key := range slices.Sorted(maps.Keys(c.keyed)) {
		both, ok := c.candidates(*c.keyed[key])
		if !ok {
			continue
		}
		l, g := mean(both[left]), mean(both[right])
		d := difference(l, g)
		values[left], values[right] = append(values[left], l), append(values[right], g)
		r.Left.Attempts, r.Right.Attempts = r.Left.Attempts+len(both[left]), r.Right.Attempts+len(both[right])
		if tasks.add(both[left][0].task, d); d == 0 {
			continue
		} else if d > 0 {
			r.Higher++
		} else {
			r.Lower++
		}
		r.Divergent = append(r.Divergent, query.Pair{Key: strings.Split(key, "\x00"), Left: candidate(l, both[left]), Right: candidate(g, both[right]), Difference: d})
	}
	c.describe(values)
	r.Pairs, r.Clusters, r.Interval = len(values[left]), len(tasks.all), statistics.MeanInterval(tasks.all, c.Seed)
	slices.SortStableFunc(r.Divergent, func(x, y query.Pair) int { return cmp.Compare(math.Abs(y.Difference), math.Abs(x.Difference)) })
	switch differing := len(r.Divergent); {
	case r.Pairs == 0:
		return
	case differing == 0:
		r.Claim = query.ClaimNoDifference
	case differing < c.Recurrence:
		r.Claim = query.ClaimCaseStudy
	default:
		r.Claim = query.ClaimRecurring
	}
	if pooled := c.pooled[right].Sum/float64(c.pooled[right].Count) - c.pooled[left].Sum/float64(c.pooled[left].Count); pooled**r.Difference < 0 {
		c.caveat("pooled without matching, the sides differ the other way, because they have different mixes of tasks")
	}
}

// candidates returns the members that make a pair, or excludes them all.
func (c *comparing) candidates(both [2][]*member) (_ [2][]*member, ok bool) {
	reason := c.unpaired(both)
	if reason == "" {
		bounds := lowerBounds(both)
		for side := range both {
			both[side] = c.usable(both[side])
		}
		reason = c.ineligible(both, bounds)
	}
	if reason == "" {
		return both, true
	}
	for _, m := range slices.Concat(both[left], both[right]) {
		c.exclude(m.id, reason)
	}
	return both, false
}

// unpaired says why a key does not have one candidate on each side, if it does not. It sorts the members by trial.
func (c *comparing) unpaired(both [2][]*member) string {
	for side, members := range both {
		if len(members) == 0 {
			return "its counterpart on the " + sideNames[side] + " side is missing"
		}
	}
	for side, members := range both {
		if slices.SortFunc(members, byTrial); len(members) > 1 && !distinctTrials(members) {
			return "ambiguous: the " + sideNames[side] + " side has several candidates that are not distinct trials of one task"
		}
	}
	return ""
}

func byTrial(x, y *member) int {
	return cmp.Or(cmp.Compare(len(x.replica), len(y.replica)), strings.Compare(x.replica, y.replica))
}

// distinctTrials takes members in the order of their trials.
func distinctTrials(members []*member) bool {
	for i, m := range members {
		if m.replica == "" || i > 0 && m.replica == members[i-1].replica || m.task != members[0].task || m.taskRevision != members[0].taskRevision {
			return false
		}
	}
	return true
}

// usable excludes the members that have no value to compare, and returns the rest.
func (c *comparing) usable(members []*member) []*member {
	return slices.DeleteFunc(members, func(m *member) bool {
		if m.problem() != "" {
			c.exclude(m.id, m.problem())
		}
		return m.problem() != ""
	})
}

// ineligible says why a pair is not eligible. If the pair is eligible, it counts the pair's caveats and returns "".
func (c *comparing) ineligible(both [2][]*member, bounds [2][]float64) string {
	var objections []contracts.Objection
	for side, members := range both {
		if len(members) == 0 {
			return "its counterpart on the " + sideNames[side] + " side is unavailable"
		}
		for _, m := range members {
			objections = append(objections, m.objections...)
		}
	}
	// Every trial meets one of the other side: that of its own number, if there is one.
	counterpart := func(m *member, others []*member) *member {
		if i, found := slices.BinarySearchFunc(others, m, byTrial); found {
			return others[i]
		}
		return others[0]
	}
	for _, m := range both[left] {
		objections = append(objections, c.between(m, counterpart(m, both[right]))...)
	}
	for _, m := range both[right] {
		if other := counterpart(m, both[left]); other.replica != m.replica {
			objections = append(objections, c.between(other, m)...)
		}
	}
	if i := slices.IndexFunc(objections, func(o contracts.Objection) bool { return o.Fatal }); i >= 0 {
		return "unsupported: " + objections[i].Detail
	}
	if len(bounds[left])+len(bounds[right]) > 0 && !unexplained(difference(mean(both[left]), mean(both[right])), valuesOf(both), bounds) {
		return "other trials of its task have only lower bounds, and what those lack could explain the difference"
	}
	slices.SortFunc(objections, func(x, y contracts.Objection) int { return strings.Compare(x.Detail, y.Detail) })
	for _, o := range slices.Compact(objections) {
		c.objected[o.Detail]++
	}
	return ""
}

func (c *comparing) between(l, r *member) []contracts.Objection {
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

// clusters gathers values by task, in the order in which they come. A value without a task stands alone.
type clusters struct {
	all   []statistics.Cluster
	index map[string]int
}

func (cs *clusters) add(task string, value float64) {
	i, known := cs.index[task]
	if !known {
		if i, cs.all = len(cs.all), append(cs.all, statistics.Cluster{}); cs.index == nil {
			cs.index = map[string]int{}
		}
		if task != "" {
			cs.index[task] = i
		}
	}
	cs.all[i].Add(value)
}
