package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// sequenceKeys are the keys whose values follow one another, so that their order means something.
var sequenceKeys = []string{"day", "week", "month", "version", "trial"}

// omission says which of a report's groups are listed, if not all are.
type omission struct {
	// criterion completes "These are the …", and has %d for their number.
	criterion   string
	listed, all int
}

// ranked returns the report with the groups that people look for first: the last of a sequence, or else the costliest. The groups
// of any other single key are also sorted so. A limit of zero keeps them all.
func (r reportView) ranked(limit int) (reportView, *omission) {
	weight, criterion := contracts.EstimatedCost, "%d costliest"
	if r.OfCalls() || r.Total.Observations[weight].Value == nil {
		weight, criterion = contracts.ToolCalls, "%d with the most calls"
	}
	weigh := func(g *query.Group) float64 { return *cmp.Or(g.Observations[weight].Value, new(-1.0)) }
	best := slices.SortedStableFunc(slices.Values(r.Groups), func(x, y *query.Group) int { return cmp.Compare(weigh(y), weigh(x)) })
	isSequence := len(r.By) > 0 && slices.Contains(sequenceKeys, r.By[0])
	if isSequence {
		best, criterion = slices.Clone(r.Groups), "last %d"
		slices.Reverse(best)
	}
	var leftOut *omission
	if limit > 0 && limit < len(best) {
		best, leftOut = best[:limit], &omission{criterion, limit, len(r.Groups)}
	}
	if isSequence || len(r.By) > 1 {
		best = inOrderOf(r.Groups, best)
	}
	copied := *r.Report
	copied.Groups, copied.Omitted = best, len(r.Groups)-len(best)
	return reportView{&copied}, leftOut
}

// inOrderOf returns some of the groups, in the order that they have among all.
func inOrderOf(all, some []*query.Group) []*query.Group {
	kept := map[*query.Group]bool{}
	for _, g := range some {
		kept[g] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(g *query.Group) bool { return !kept[g] })
}

func (p *Printer) groupsLeftOut(o *omission) {
	if o != nil {
		p.Say("These are the %s, and the total is of all %d. Add %s for all.", fmt.Sprintf(o.criterion, o.listed), o.all,
			p.bold(fmt.Sprint("--limit ", o.all)))
	}
}
