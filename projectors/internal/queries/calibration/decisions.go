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

// decisions holds the current decisions on each assertion, even on an assertion that no longer exists.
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

func (all decisions) anyDecided(claims []string) bool {
	return slices.ContainsFunc(claims, func(id string) bool { return len(all[id]) > 0 })
}

// truth says whether the reviewers find that a case shows the behaviour, and whether they have decided that. One claim that
// shows it decides the case. To decide that the case does not show it, every claim must be decided.
func (all decisions) truth(claims []string, assessed, behaviour contracts.Assessment) (shows, settled bool) {
	settled = true
	for _, id := range claims {
		votes := map[bool]bool{}
		for _, d := range all[id].Unsettled() {
			votes[seesBehaviour(d, assessed, behaviour)] = true
		}
		review := all[id].Review()
		hasVerdict := review == contracts.ReviewConfirmed || review == contracts.ReviewRejected
		if len(votes) != 1 || !hasVerdict {
			settled = false
		} else if votes[true] {
			return true, true
		}
	}
	return false, settled
}

// seesBehaviour reports whether a decision means that the reviewer saw the behaviour. Rejecting any other assessment means that
// the author missed the behaviour, unless the reviewer names the right assessment.
func seesBehaviour(d contracts.Decision, assessed, behaviour contracts.Assessment) bool {
	if d.Assessment != "" {
		return d.Assessment == behaviour
	}
	return (assessed == behaviour) == (d.Decision == contracts.ReviewConfirmed)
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
		author, names := a.Author(), slices.Sorted(maps.Keys(own))
		if tables[author] == nil {
			tables[author] = map[[2]string]statistics.Agreement{}
		}
		for i, first := range names {
			for _, second := range names[i+1:] {
				pair := [2]string{first, second}
				if tables[author][pair] == nil {
					tables[author][pair] = statistics.Agreement{}
				}
				tables[author][pair].Add(own[first], own[second])
			}
		}
	}
	pairs := map[contracts.Author][]query.ReviewerAgreement{}
	for author, table := range tables {
		for _, names := range slices.SortedFunc(maps.Keys(table), func(x, y [2]string) int { return slices.Compare(x[:], y[:]) }) {
			agreed, items := table[names].Counts()
			raw := statistics.Proportion(agreed, items)
			pairs[author] = append(pairs[author], query.ReviewerAgreement{
				Reviewers: names, Items: items, Raw: raw.Value, Interval: raw.Interval, Kappa: table[names].Kappa(),
			})
		}
	}
	return pairs
}
