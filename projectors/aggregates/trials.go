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

// passAtKValues are the values of k that pass@k is given for.
var passAtKValues = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 100}

// trials holds the latest attempt of each run, so that a retry is never a further trial.
type trials map[uint64]trial

type trial struct {
	attemptrow.Rank
	cell             uint64
	verified, passed bool
}

func (t *trials) add(row *attemptrow.Row) {
	if row.Run == 0 {
		return
	}
	rank := row.Rank()
	if current, seen := (*t)[row.Run]; !seen || rank.After(current.Rank) {
		setLazily((*map[uint64]trial)(t), row.Run, trial{rank, row.Cell, row.Verified != "", row.Verified == "true"})
	}
}

type score struct{ passed, trials int }

// finish computes the unbiased estimate of pass@k for each task under each condition, and averages those.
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
	for _, k := range passAtKValues {
		if k > most {
			break
		}
		var some, every ratio
		for _, s := range scores {
			if s.trials >= k {
				n := float64(tasks[s])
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
