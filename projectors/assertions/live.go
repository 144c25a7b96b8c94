package assertions

import (
	"iter"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// Feed is the assertions as they are made. They are provisional: the rest of a
// turn may clear what its start seemed to show. One comes again when its review
// changes or it goes stale.
func (as *Assertions) Feed() worker.Feed[*contracts.Assertion] {
	return worker.Feed[*contracts.Assertion]{
		View: Name, Find: as.events.Find, Subject: contracts.AssertionSubject, Follower: newFollower,
		Stamp: func(a *contracts.Assertion) (uint64, contracts.Time) { return a.Position, a.Time },
	}
}

// state is what may change about an assertion.
type state struct {
	review string
	stale  bool
}

// newFollower remembers the assertions that it has seen, since one may be made well
// after the events that it cites.
func newFollower(wanted query.TailRequest) worker.Follower[*contracts.Assertion] {
	var seen map[string]state
	earlier := likenesses{}
	return func(views worker.Views, after uint64) iter.Seq[*contracts.Assertion] {
		return func(yield func(*contracts.Assertion) bool) {
			attempts, old := store.Changed(views[Name], after), uint64(0)
			if seen == nil {
				seen, attempts, old = map[string]state{}, found.Keys(views[Name], ""), after
			}
			for id := range attempts {
				made, _ := found.Get(views[Name], id)
				for i := range made {
					a := &made[i]
					if _, known := seen[a.ID]; !known {
						seen[a.ID] = seen[earlier.replacedBy(a, made)]
					}
					now := state{a.Review, a.Stale}
					fresh := seen[a.ID] != now && a.Position > old
					if seen[a.ID] = now; fresh && wanted.Covers(id, a.Harness) && !yield(a) {
						return
					}
				}
			}
		}
	}
}

// likeness is what two channels of one session say alike of a finding. Their ids, times and turns may differ.
type likeness struct{ attempt, rule, excerpt string }

// likenesses holds the ids of the findings that a follower has seen.
type likenesses map[likeness][]string

// replacedBy notes a new finding. It returns the id of a like one that is no longer made, as happens
// when a transcript outranks captured output, or else nothing.
func (l likenesses) replacedBy(a *contracts.Assertion, made []contracts.Assertion) string {
	if a.Kind != contracts.AssertionRule || len(a.Evidence) == 0 {
		return ""
	}
	key := likeness{a.Attempt, a.Rule, a.Evidence[0].Excerpt}
	for i, id := range l[key] {
		if !slices.ContainsFunc(made, func(other contracts.Assertion) bool { return other.ID == id }) {
			l[key][i] = a.ID
			return id
		}
	}
	l[key] = append(l[key], a.ID)
	return ""
}
