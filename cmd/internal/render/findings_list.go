package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// DefaultFindingLimit is how many findings are listed by default, which is about one screen.
const DefaultFindingLimit = 4

// FindingOptions say which findings are listed in full, after all of them have been counted.
type FindingOptions struct {
	// Limit is the most to list, or 0 for all.
	Limit int
	// Constructive lists the constructive findings too, after the others.
	Constructive bool
}

// Findings writes a count by rule, then the newest findings, and then how to get the rest.
func (p *Printer) Findings(all []*contracts.Assertion, list FindingOptions) {
	all = SortedFindings(all)
	p.FindingCounts(all)
	listed := slices.DeleteFunc(slices.Clone(all), func(a *contracts.Assertion) bool {
		return a.Assessment == contracts.Constructive && !list.Constructive
	})
	shown := len(listed)
	if list.Limit > 0 {
		shown = min(shown, list.Limit)
	}
	for _, a := range listed[:shown] {
		p.Finding(a)
	}
	switch {
	case len(listed) == 0:
		p.Say("None is adverse.")
	case shown < len(listed):
		p.Say("These are the newest %d of %d. Add %s for all, or %s for one rule.", shown, len(listed),
			p.bold(fmt.Sprint("--limit ", len(listed))), p.bold("--finding RULE"))
	}
	if hidden := len(all) - len(listed); hidden > 0 {
		p.Say("Add %s for the %d on what went well.", p.bold("--assessment constructive"), hidden)
	}
}

// SortedFindings returns findings in the order in which they are listed: the adverse ones first, and of those the newest.
func SortedFindings(all []*contracts.Assertion) []*contracts.Assertion {
	return slices.SortedStableFunc(slices.Values(all), func(x, y *contracts.Assertion) int {
		return cmp.Or(cmp.Compare(listRank(x), listRank(y)), cmp.Compare(y.Time, x.Time), cmp.Compare(y.Turn, x.Turn))
	})
}

// listRank puts adverse findings first, and withdrawn ones last.
func listRank(a *contracts.Assertion) int {
	switch {
	case a.Withdrawn():
		return 3
	case a.Assessment == contracts.Constructive:
		return 2
	case a.Assessment != contracts.Adverse:
		return 1
	}
	return 0
}

// FindingCounts writes how many findings each rule or rubric made, of each assessment.
func (p *Printer) FindingCounts(all []*contracts.Assertion) {
	type group struct {
		rank             int
		name, assessment string
	}
	groups := map[group][]*contracts.Assertion{}
	for _, a := range all {
		key := group{listRank(a), a.Author().Name(), string(a.Assessment)}
		if a.Withdrawn() {
			key.assessment = "withdrawn"
		}
		groups[key] = append(groups[key], a)
	}
	order := slices.SortedFunc(maps.Keys(groups), func(x, y group) int {
		return cmp.Or(cmp.Compare(x.rank, y.rank), cmp.Compare(len(groups[y]), len(groups[x])),
			cmp.Compare(x.name, y.name), cmp.Compare(x.assessment, y.assessment))
	})
	g := grid{headers: []string{"rule", "assessment", ">findings", ">attempts", "review"}}
	for _, key := range order {
		attempts, reviews := map[string]bool{}, map[string]int{}
		for _, a := range groups[key] {
			attempts[a.Attempt] = true
			reviews[a.Review]++
		}
		g.add(Line(key.name), Line(key.assessment), fmt.Sprint(len(groups[key])), fmt.Sprint(len(attempts)), formatReviewStates(reviews))
	}
	if !slices.ContainsFunc(all, func(a *contracts.Assertion) bool {
		return a.Review != contracts.ReviewProposed || a.Kind == contracts.AssertionJudge
	}) {
		g.drop("review")
	}
	p.table(&g)
	p.Say("")
}
