package aggregates

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// behaviours counts the judges' results of a group's attempts. Equal results share a key.
type behaviours struct {
	attempts int
	judged   map[attemptrow.JudgeResult]int
}

func (bs *behaviours) add(row *attemptrow.Row) {
	bs.attempts++
	for _, j := range row.JudgeResults {
		setLazily(&bs.judged, j, bs.judged[j]+1)
	}
}

// partition identifies the results that may be pooled. Results of different partitions never are.
type partition struct {
	contracts.Author
	category  contracts.Category
	dimension string
}

func partitionOf(j attemptrow.JudgeResult) partition {
	return partition{j.Author, j.Category, j.Dimension}
}

func (bs *behaviours) finish() []*query.Behaviour {
	all := map[partition]*query.Behaviour{}
	for j := range bs.judged {
		if p := partitionOf(j); all[p] == nil {
			all[p] = &query.Behaviour{
				Author: p.Author, Category: p.category, Dimension: p.dimension,
				Confirmed: bs.distribution(p, true), Proposed: bs.distribution(p, false),
			}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(x, y *query.Behaviour) int {
		return cmp.Or(cmp.Compare(x.String(), y.String()), cmp.Compare(x.Category, y.Category), cmp.Compare(x.Dimension, y.Dimension))
	})
}

func (bs *behaviours) distribution(p partition, confirmed bool) map[contracts.Assessment]*query.Rate {
	var base ratio
	assessed, unjudged := map[contracts.Assessment]int{}, bs.attempts
	for j, n := range bs.judged {
		if partitionOf(j) != p {
			continue
		}
		unjudged -= n
		assessment, problem := j.Value(!confirmed)
		switch {
		case problem != "":
			base.exclusions.Add(problem, n)
		case j.Confirmed != confirmed:
			base.exclusions.Add("its assessment is confirmed", n)
		default:
			assessed[assessment] += n
			base.denominator += float64(n)
		}
	}
	base.exclusions.Add(attemptrow.NotJudged, unjudged)
	population, rates := "proposed attempt-dimensions", map[contracts.Assessment]*query.Rate{}
	if confirmed {
		population = "confirmed attempt-dimensions"
	}
	for _, assessment := range contracts.Assessments() {
		base.numerator = float64(assessed[assessment])
		rates[assessment] = base.rate("attempt-dimensions", population)
	}
	return rates
}
