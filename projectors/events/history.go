package events

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// holder is a session that may share history with others.
type holder struct {
	// parents are the sessions that it says it came from.
	parents []string
	// keys holds the time of each key that may have been copied.
	keys map[uint64]contracts.Time
	// earliest holds, for each company that it is in, its first time in that company's keys.
	earliest map[*company]contracts.Time
}

// company is the sessions that hold some keys, by ascending id.
type company struct {
	members []string
	// with leads to the company that has one more member.
	with  map[string]*company
	owner string
}

func (c *company) plus(id string) *company {
	if c.with[id] == nil {
		c.with[id] = &company{members: append(slices.Clone(c.members), id), with: map[string]*company{}}
	}
	return c.with[id]
}

// inheritedKeys returns those of a session's keys that count for another session.
func inheritedKeys(view store.Reader, session string) map[uint64]bool {
	family := related(view, session)
	if len(family) == 1 {
		return nil
	}
	slices.Sort(family)
	holders, companies := map[string]*holder{}, map[uint64]*company{}
	nobody := &company{with: map[string]*company{}}
	for _, id := range family {
		holders[id] = loadHolder(view, id)
		for key := range holders[id].keys {
			companies[key] = cmp.Or(companies[key], nobody).plus(id)
		}
	}
	for _, h := range holders {
		for key, time := range h.keys {
			c := companies[key]
			h.earliest[c] = min(time, cmp.Or(h.earliest[c], time))
		}
	}
	inherited := map[uint64]bool{}
	for key := range holders[session].keys {
		c := companies[key]
		if c.owner == "" {
			c.owner = owner(c, holders)
		}
		if c.owner != session {
			inherited[key] = true
		}
	}
	return inherited
}

func loadHolder(view store.Reader, id string) *holder {
	h := &holder{keys: map[uint64]contracts.Time{}, earliest: map[*company]contracts.Time{}}
	named, _ := sessions.Get(view, id)
	for key, p := range parts.Scan(view, id) {
		h.parents = append(h.parents, p.Parent, contracts.SessionID(named.Harness, p.Session.ForkOf))
		for _, index := range indexes.Scan(view, key) {
			for _, k := range index.Keys {
				if time := cmp.Or(k.Time, math.MaxInt64); k.Copyable {
					h.keys[k.Hash] = min(time, cmp.Or(h.keys[k.Hash], time))
				}
			}
		}
	}
	return h
}

// owner returns the session that a company's keys count for: one that does not say
// it came from another, then the one that diverges first, then the smallest id.
func owner(c *company, holders map[string]*holder) string {
	descends := func(id string) bool {
		return slices.ContainsFunc(holders[id].parents, func(parent string) bool { return parent != id && slices.Contains(c.members, parent) })
	}
	return slices.MinFunc(c.members, func(x, y string) int {
		return cmp.Or(compareBool(descends(x), descends(y)), cmp.Compare(holders[x].diverges(c), holders[y].diverges(c)))
	})
}

// diverges returns the first time at which h has a key that some of the company
// lack. Never diverging counts as first: a session that was left when it was copied.
func (h *holder) diverges(c *company) contracts.Time {
	var first contracts.Time
	for other, time := range h.earliest {
		if first != 0 && first <= time {
			continue
		}
		if slices.ContainsFunc(c.members, func(id string) bool {
			_, member := slices.BinarySearch(other.members, id)
			return !member
		}) {
			first = time
		}
	}
	return first
}
