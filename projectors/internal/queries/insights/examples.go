package insights

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/projectors/internal/insights"
)

type example struct {
	insights.Example
	attempt string
}

// examples holds the best few, one for each attempt. Of equally good ones the latest comes first.
type examples []example

func (all *examples) add(e example) {
	compare := func(x, y example) int { return cmp.Or(cmp.Compare(y.Rank, x.Rank), cmp.Compare(y.Time, x.Time)) }
	if i := all.indexOf(e.attempt); i >= 0 {
		if compare((*all)[i], e) <= 0 {
			return
		}
		*all = slices.Delete(*all, i, i+1)
	}
	at, _ := slices.BinarySearchFunc(*all, e, compare)
	*all = slices.Insert(*all, at, e)
	*all = (*all)[:min(len(*all), fullExamples)]
}

func (all examples) indexOf(attempt string) int {
	return slices.IndexFunc(all, func(e example) bool { return e.attempt == attempt })
}

// bestExamples returns those that show the advice first. The others leave out what the agent did next, which may have been chance.
func (g *group) bestExamples(limit int) (best examples) {
	if mend := g.recurringMend(); mend != nil {
		best = slices.Clone(mend.examples)
	}
	for _, e := range g.examples {
		if e.Mended.How != "" {
			e.Evidence = e.Evidence[:len(e.Evidence)-1]
		}
		if best.indexOf(e.attempt) < 0 {
			best = append(best, e)
		}
	}
	return best[:min(len(best), limit)]
}
