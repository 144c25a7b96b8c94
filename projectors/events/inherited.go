package events

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// History that a fork declares as copied lies in a part of its own. It counts only while the session
// that it came from is absent, and only as far as no other session holds it.

// inheritedSlot stands for the source in the key of that part.
func inheritedSlot(source string) string { return contracts.DeriveID(source, "inherited") }

// copiedFrom returns the session that the part's says it continues, or else its own.
func (s *strand) copiedFrom() string {
	if parent := cmp.Or(s.Session.ForkOf, s.Session.Parent); parent != "" {
		return contracts.SessionID(s.from.Harness, parent)
	}
	return s.session
}

// inherits reports whether a part of inherited history counts. A subagent's is its parent's work,
// of which nothing is shown unless the subagent has done some of its own.
func (s *strand) inherits(view store.Reader) bool {
	parent := s.copiedFrom()
	if parent == s.session {
		return s.Opened // nothing else would show that another session has it
	}
	if !isAbsent(view, parent) {
		return false
	}
	if s.Session.ForkOf != "" {
		return true
	}
	for _, p := range parts.Scan(view, s.session) {
		if !p.Inherited && p.hasWork() {
			return true
		}
	}
	return false
}

// isAbsent reports whether nothing has a session's work. One that was erased must not come back through its forks.
func isAbsent(view store.Reader, session string) bool {
	for _, p := range parts.Scan(view, session) {
		if p.hasWork() {
			return false
		}
	}
	_, bundled := derived.Get(view, session)
	_, gone := erased.Get(view, session)
	return !bundled && !gone
}

func (p *part) hasWork() bool { return p.Groups&(workGroups|workGroups.delegated()) != 0 }

// applyErasure notes the erased sessions.
func applyErasure(b *store.Batch, ids []string, position uint64) {
	ids = slices.DeleteFunc(ids, func(id string) bool { return len(id) != idLength })
	for _, id := range ids {
		erased.Set(b, id, struct{}{})
	}
	touchForks(b, ids, position)
}

// touchForks touches the attempts that may have counted the history of these sessions.
func touchForks(b *store.Batch, ids []string, position uint64) {
	for _, session := range related(b, ids...)[len(ids):] {
		b.Touch(rootOf(b, session), position)
	}
}

func hasEvents(view store.Reader, session string) bool {
	for _, p := range parts.Scan(view, session) {
		if p.Events > 0 {
			return true
		}
	}
	return false
}

// eventCounts says how often each event occurs, by its [contentHash].
type eventCounts map[uint64]int

// include raises the counts to those of some records.
func (held eventCounts) include(records []record) {
	own := eventCounts{}
	for _, r := range records {
		for i := range r.events {
			sum := contentHash(&r.events[i].Event)
			own[sum]++
			held[sum] = max(held[sum], own[sum])
		}
	}
}

// without returns the records less the events that are counted. A call takes its result with it,
// which a fork may have made up for one that was still open.
func (held eventCounts) without(records []record) (rest []record) {
	seen, callDropped := eventCounts{}, map[string]bool{}
	for _, r := range records {
		r.events = slices.DeleteFunc(slices.Clone(r.events), func(e storedEvent) bool {
			sum := contentHash(&e.Event)
			seen[sum]++
			if e.Kind == contracts.KindCall {
				callDropped[e.Call] = seen[sum] <= held[sum]
			}
			return seen[sum] <= held[sum] || e.Kind == contracts.KindResult && callDropped[e.Call]
		})
		rest = append(rest, r)
	}
	return rest
}

// dropSharedHistory takes from the attempt's inherited history what counts for another session.
func (a *Attempt) dropSharedHistory() {
	byParent := map[string][]*strand{}
	for _, s := range a.counted {
		if s.Inherited {
			byParent[s.copiedFrom()] = append(byParent[s.copiedFrom()], s)
		}
	}
	for parent, ours := range byParent {
		held, forks := a.familyOf(parent)
		for _, fork := range forks {
			for _, s := range ours {
				if s.session == fork[0].session && len(held) > 0 {
					s.replaceRecords(held.without(s.records(a.view)))
				}
			}
			if ours = slices.DeleteFunc(ours, func(s *strand) bool { return s.session == fork[0].session }); len(ours) == 0 {
				break
			}
			for _, s := range fork {
				held.include(s.records(a.view))
			}
		}
	}
}

// familyOf returns the events of the sessions that an absent one may have come from, and the
// inherited parts of each fork among its relatives. Shared history goes to the first of
// those, which has the most of it, so that one attempt shows the conversation whole.
func (a *Attempt) familyOf(absent string) (held eventCounts, forks [][]*strand) {
	held = eventCounts{}
	bySession, sizes := map[string][]*strand{}, map[string]int{}
	for _, session := range related(a.view, absent) {
		for key, p := range parts.Scan(a.view, session) {
			s := newStrand(a.view, key, p)
			if !s.Inherited && s.copiedFrom() != absent {
				held.include(s.records(a.view))
			} else if s.Inherited && s.inherits(a.view) {
				bySession[session], sizes[session] = append(bySession[session], s), max(sizes[session], s.Events)
			}
		}
	}
	for _, session := range slices.SortedFunc(maps.Keys(bySession), func(x, y string) int {
		return cmp.Or(cmp.Compare(sizes[y], sizes[x]), cmp.Compare(x, y))
	}) {
		forks = append(forks, bySession[session])
	}
	return held, forks
}

// inheritedOf returns the gathering of a session's inherited history.
func (in *intake) inheritedOf(g *gathering) *gathering {
	if g.inherited == nil {
		g.inherited = gatherings.Get().(*gathering)
		g.inherited.id = g.id
		p, known := parts.Get(in.b, g.id+inheritedSlot(in.id))
		if !known {
			p = part{Since: in.position, Source: in.id, Inherited: true}
		}
		g.inherited.part = p
	}
	return g.inherited
}

// noteOpening relates the sessions whose history starts with the same prompt and response, if one of them has
// inherited it. That finds the ancestors of a fork whose parent is absent, which no record names.
func (in *intake) noteOpening(g *gathering, e *contracts.Event) {
	p := &g.part
	if e.Kind == contracts.KindPrompt && p.Opening == 0 {
		p.Opening = contentHash(e)
	}
	if e.Kind != contracts.KindResponse || p.Opening == 0 || p.Opened {
		return
	}
	p.Opened = true
	opening := contracts.DeriveID(in.source.Harness, strconv.FormatUint(hashOf(nil, p.Opening, contentHash(e)), 16))
	fork, inherited := inheritedOpenings.Get(in.b, opening)
	switch {
	case inherited:
		in.relate(g, fork)
	case !p.Inherited:
		openings.Set(in.b, opening+g.id, struct{}{})
	default:
		inheritedOpenings.Set(in.b, opening, g.id)
		for _, key := range slices.Collect(openings.Keys(in.b, opening)) {
			in.relate(g, key[idLength:])
		}
	}
}

// LacksOriginalTimes reports whether some inherited history that counts has the time of its copying, and not its own.
func (a *Attempt) LacksOriginalTimes() bool {
	starts := map[string]contracts.Time{}
	for _, s := range a.counted {
		if !s.Inherited && s.Start != 0 {
			starts[s.session] = min(s.Start, cmp.Or(starts[s.session], s.Start))
		}
	}
	return slices.ContainsFunc(a.counted, func(s *strand) bool {
		forked := starts[s.session]
		return s.Inherited && s.hasWork() && forked != 0 && s.Start >= forked
	})
}
