package aggregates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// passSizes are the values of k that pass@k is given for.
var passSizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 100}

// trials holds the latest attempt of each run, so that a retry is never a further trial.
type trials map[uint64]trial

type trial struct {
	attemptrow.Rank
	cell             uint64
	verified, passed bool
}

func (t *trials) add(b *attemptrow.Row) {
	if b.Run == 0 {
		return
	}
	rank := b.Rank()
	if held, seen := (*t)[b.Run]; !seen || rank.After(held.Rank) {
		setLazily((*map[uint64]trial)(t), b.Run, trial{rank, b.Cell, b.Verified != "", b.Verified == "true"})
	}
}

type score struct{ passed, trials int }

// finish averages over tasks, each under one condition, with the unbiased estimate for each.
func (t trials) finish() (all []query.PassAtK) {
	cells, tasks, most := map[uint64]score{}, map[score]int{}, 0
	for _, trial := range t {
		s := cells[trial.cell]
		if trial.verified {
			s.trials++
		}
		if trial.passed {
			s.passed++
		}
		cells[trial.cell] = s
	}
	for _, s := range cells {
		tasks[s]++
		most = max(most, s.trials)
	}
	scores := slices.SortedFunc(maps.Keys(tasks), func(x, y score) int { return cmp.Or(x.trials-y.trials, x.passed-y.passed) })
	for _, k := range passSizes {
		if k > most {
			break
		}
		var some, every count
		for _, s := range scores {
			if n := float64(tasks[s]); s.trials >= k {
				some.add(n*statistics.PassAny(s.passed, s.trials, k), n, "")
				every.add(n*statistics.PassAll(s.passed, s.trials, k), n, "")
			} else {
				some.exclusions.Add("too few trials have a verifier's result", tasks[s])
			}
		}
		every.exclusions = some.exclusions
		population := fmt.Sprintf("tasks, each under one condition, with a verifier's result in %d or more trials", k)
		all = append(all, query.PassAtK{K: k, Any: *some.rate("tasks", population), All: *every.rate("tasks", population)})
	}
	return all
}
