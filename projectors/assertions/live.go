package assertions

import (
	"iter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// Feed returns the live feed of assertions. They are provisional: the rest of a turn may clear what its start seemed to show.
// An assertion is sent again when its review changes or it becomes stale.
func (as *Assertions) Feed() worker.Feed[*contracts.Assertion] {
	return worker.Feed[*contracts.Assertion]{
		View: Name, Find: as.events.Find, Subject: contracts.AssertionSubject, Follower: newFollower,
		Stamp: func(a *contracts.Assertion) (uint64, contracts.Time) { return a.Position, a.Time },
	}
}

// state holds the fields of an assertion that may change.
type state struct {
	review string
	stale  bool
}

// newFollower returns a follower that remembers the assertions which it has seen. A position would not do, because an assertion
// may be made long after the events that it cites.
func newFollower(wanted query.TailRequest) worker.Follower[*contracts.Assertion] {
	var seen map[string]state
	earlier := seenFindings{}
	return func(views worker.Views, after uint64) iter.Seq[*contracts.Assertion] {
		return func(yield func(*contracts.Assertion) bool) {
			attempts, old := store.Changed(views[Name], after), uint64(0)
			if seen == nil {
				seen = map[string]state{}
				attempts = current.Keys(views[Name], "")
				old = after
			}
			for id := range attempts {
				made, _ := current.Get(views[Name], id)
				replacedBy := earlier.replacements(made)
				for i := range made {
					a := &made[i]
					if _, known := seen[a.ID]; !known {
						seen[a.ID] = seen[replacedBy(a)]
					}
					now := state{a.Review, a.Stale}
					changed := seen[a.ID] != now && a.Position > old
					seen[a.ID] = now
					if changed && wanted.Covers(id, a.Harness) && !yield(a) {
						return
					}
				}
			}
		}
	}
}

// findingKey holds the fields of a finding that are the same in every channel of a session. Its id, time and turn may differ.
type findingKey struct{ attempt, rule, excerpt string }

// seenFindings holds the ids of the findings that a follower has seen.
type seenFindings map[findingKey][]string

// replacements returns a function that records a new finding, which is among those that its attempt has now. The function returns
// the id of the finding that the new one replaces, or "". That is a finding with the same key which is no longer made, as happens
// when a transcript outranks captured output.
func (l seenFindings) replacements(made []contracts.Assertion) func(*contracts.Assertion) string {
	isMade := map[string]bool{}
	for i := range made {
		isMade[made[i].ID] = true
	}
	// stillMade says how many of a key's first ids are known to be made.
	stillMade := map[findingKey]int{}
	return func(a *contracts.Assertion) (replaced string) {
		if a.Kind != contracts.AssertionRule || len(a.Evidence) == 0 {
			return ""
		}
		key := findingKey{a.Attempt, a.Rule, a.Evidence[0].Excerpt}
		ids, i := l[key], stillMade[key]
		for i < len(ids) && isMade[ids[i]] {
			i++
		}
		stillMade[key] = i + 1
		if i == len(ids) {
			l[key] = append(ids, a.ID)
			return ""
		}
		replaced, ids[i] = ids[i], a.ID
		return replaced
	}
}
