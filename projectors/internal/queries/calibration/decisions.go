package calibration

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// decisions holds what stands about each assertion, even one that has since gone.
type decisions map[string]contracts.Standing

func readDecisions(views worker.Views, attempts []string) decisions {
	all := decisions{}
	for _, id := range attempts {
		for d := range assertions.DecisionsOf(views, id) {
			all[d.Assertion] = all[d.Assertion].With(d)
		}
	}
	return all
}

func (all decisions) touched(claims []string) bool {
	return slices.ContainsFunc(claims, func(id string) bool { return len(all[id]) > 0 })
}

// truth says whether reviewers hold that a case shows the behaviour. One claim that shows
// it settles the case; that it does not takes them all.
func (all decisions) truth(claims []string, said, behaviour contracts.Assessment) (shows, settled bool) {
	settled = true
	for _, id := range claims {
		votes := map[bool]bool{}
		for _, d := range all[id].Unsettled() {
			votes[holds(d, said, behaviour)] = true
		}
		if review := all[id].Review(); len(votes) != 1 || review != contracts.ReviewConfirmed && review != contracts.ReviewRejected {
			settled = false
		} else if votes[true] {
			return true, true
		}
	}
	return false, settled
}

// holds reports whether a decision amounts to seeing the behaviour. To reject any other
// assessment is to report a miss, unless the reviewer names the right one.
func holds(d contracts.Decision, said, behaviour contracts.Assessment) bool {
	if d.Assessment != "" {
		return d.Assessment == behaviour
	}
	return (said == behaviour) == (d.Decision == contracts.ReviewConfirmed)
}

func (all decisions) agreement(views worker.Views) map[contracts.Author][]query.ReviewerAgreement {
	tables := map[contracts.Author]map[[2]string]statistics.Agreement{}
	for id, standing := range all {
		own := map[string]string{}
		for _, d := range standing {
			if !d.Adjudication {
				own[strings.ToLower(d.Reviewer)] = d.Decision
			}
		}
		a, _ := assertions.Find(views, id)
		if a == nil || len(own) < 2 {
			continue
		}
		by, names := a.Author(), slices.Sorted(maps.Keys(own))
		if tables[by] == nil {
			tables[by] = map[[2]string]statistics.Agreement{}
		}
		for i, first := range names {
			for _, second := range names[i+1:] {
				pair := [2]string{first, second}
				if tables[by][pair] == nil {
					tables[by][pair] = statistics.Agreement{}
				}
				tables[by][pair].Add(own[first], own[second])
			}
		}
	}
	pairs := map[contracts.Author][]query.ReviewerAgreement{}
	for by, table := range tables {
		for _, names := range slices.SortedFunc(maps.Keys(table), func(x, y [2]string) int { return slices.Compare(x[:], y[:]) }) {
			agreed, items := table[names].Counts()
			raw := statistics.Proportion(agreed, items)
			pairs[by] = append(pairs[by], query.ReviewerAgreement{
				Reviewers: names, Items: items, Raw: raw.Value, Interval: raw.Interval, Kappa: table[names].Kappa(),
			})
		}
	}
	return pairs
}
