package insights

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
)

// minAttempts is how many attempts must have something for it to be listed. Among many, two are a coincidence.
func (s *selection) minAttempts() int {
	if len(s.attempts) < 50 {
		return 2
	}
	return 3
}

// recurs reports whether a group has enough attempts, and enough occurrences, to be listed.
func (s *selection) recurs(g *group) bool {
	return len(g.members) >= s.minAttempts() && (g.Count >= 3 || isAboutMoney(g))
}

// worthListing returns the groups that recur, without those that would repeat another.
func (s *selection) worthListing() (listed []*group) {
	parts := map[*group][]*group{}
	for _, g := range s.groups {
		if g.general != nil && s.recurs(g) {
			parts[g.general] = append(parts[g.general], g)
		}
	}
	for _, g := range s.groups {
		if g.general == nil && s.recurs(g) && s.matters(g) {
			listed = append(listed, s.divide(g, parts[g])...)
		}
	}
	return listed
}

// matters is false for a cost that is known to be small, and for interruptions that are nearly all listed as refusals.
func (s *selection) matters(g *group) bool {
	const leastUSD, leastShare = 1, 0.02
	switch {
	case isAboutMoney(g):
		return g.Priced == 0 || g.CostUSD >= max(leastUSD, leastShare*s.costUSD)
	case g.topic.Kind == query.InsightInterruption:
		return g.Count-g.Refused >= s.minAttempts()
	}
	return true
}

// divide decides whether to list a general group, its parts with a recurring name, or both.
func (s *selection) divide(g *group, parts []*group) []*group {
	if g.topic.Kind != query.InsightFailure {
		return []*group{g}
	}
	if g.class == diagnosis.LintRule {
		return parts
	}
	// Two files that are missing are two things to mend. Other errors have one cause whatever they name, so a part stands for the
	// whole only if it is nearly all of it.
	nameMatters := g.class.NamesCause()
	parts = slices.DeleteFunc(parts, func(part *group) bool {
		isAll := len(part.members) == len(g.members)
		isMost := 10*len(part.members) >= 9*len(g.members)
		return !isAll && !isMost && (!nameMatters || len(part.members) < 3)
	})
	if !nameMatters && len(parts) > 1 {
		return []*group{g}
	}
	others := slices.DeleteFunc(slices.Clone(g.members), func(member int32) bool {
		return slices.ContainsFunc(parts, func(part *group) bool { return part.has(member) })
	})
	switch {
	case len(others) < s.minAttempts() || g.class == diagnosis.MissingFile && g.hasManyCauses():
		return parts
	case !nameMatters:
		return []*group{g}
	}
	g.listedParts = parts
	return append(parts, g)
}

// hasManyCauses reports whether a group is of errors that name different things in different words, and that nothing mends alike.
func (g *group) hasManyCauses() bool {
	return g.topic.Name == "" && g.class.NamesCause() && len(g.templates) > 1 && g.recurringMend() == nil
}

func (g *group) has(member int32) bool {
	_, found := slices.BinarySearch(g.members, member)
	return found
}

// rank sorts groups by weight. Each further one of a class, such as a second lint rule, weighs less, and so does one that repeats
// the advice of another, so that the top is varied.
func (s *selection) rank(groups []*group) []*group {
	weights := map[*group]float64{}
	for _, g := range groups {
		weights[g] = s.weight(g)
	}
	sort := func() {
		slices.SortFunc(groups, func(x, y *group) int {
			return cmp.Or(cmp.Compare(weights[y], weights[x]), cmp.Compare(hashOf(x.topic), hashOf(y.topic)))
		})
	}
	sort()
	earlier := map[diagnosis.Class]float64{}
	advised := map[insights.Change]bool{}
	for _, g := range groups {
		if class := g.class; class != diagnosis.Other {
			weights[g] /= 1 + earlier[class]*earlier[class]/2
			earlier[class]++
		}
		if mend := g.recurringMend(); mend != nil {
			if advised[mend.value] {
				weights[g] /= 4
			}
			advised[mend.value] = true
		}
	}
	sort()
	return groups
}

// weight is in attempts: those that had it, a little more if it repeats within them, and as many average attempts as it cost.
func (s *selection) weight(g *group) float64 {
	attempts := float64(len(g.members))
	weight := attempts * (1 + math.Log(float64(g.Count)/attempts)/2)
	switch {
	case isAboutMoney(g):
		weight /= 4 // its cost is what counts
	case g.topic.Kind == query.InsightRefusal || g.topic.Kind == query.InsightInterruption:
		weight /= 2 // some of it is ordinary steering
	case g.topic.Kind == query.InsightPermission:
		weight *= 2 // each request makes a person wait
	case g.topic.Name != "" && g.class != diagnosis.LintRule:
		weight *= 1.5 // it points at one thing to change
	}
	if s.costUSD > 0 {
		weight += g.CostUSD / s.costUSD * float64(len(s.attempts))
	}
	if g.recurringMend() != nil {
		weight *= 1.5
	}
	if g.hasManyCauses() {
		weight /= 4
	}
	if s.trendOf(g).stopped {
		weight /= 3
	}
	return weight
}
