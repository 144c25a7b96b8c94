package events

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// This file reconciles history that a fork or a subagent marks as copied. Such history lies in an inherited part.
// Two questions are asked of that part, in this order:
//
//  1. Does the part count at all? It does only while the session that it was copied from is absent (inheritedHistoryCounts).
//  2. Which of its events does another session have? Those events are dropped from the part (dropSharedInheritedEvents).
//
// See testdata/forks.txtar.

// copiedFrom returns the id of the session that the part's session declares as its origin: the session that
// it is a fork of, or else its parent. If the session declares neither, copiedFrom returns the session's own id.
func (p *openPart) copiedFrom() string {
	if nativeID := cmp.Or(p.Session.ForkOf, p.Session.Parent); nativeID != "" {
		return contracts.SessionID(p.source.Harness, nativeID)
	}
	return p.sessionID
}

// inheritedHistoryCounts reports whether an inherited part counts.
func (p *openPart) inheritedHistoryCounts(view store.Reader) bool {
	originID := p.copiedFrom()
	switch {
	case originID == p.sessionID:
		// The origin is unknown, and only the first exchange could reveal it. Without that, the history might count twice.
		return p.HasFirstExchange
	case !isAbsent(view, originID):
		return false
	case p.Session.ForkOf != "":
		return true
	default:
		// A subagent's inherited history is its parent's work, which is shown only if the subagent has done some work of its own.
		return hasOwnWork(view, p.sessionID)
	}
}

// isAbsent reports whether a session's work is neither in its own parts nor in an imported bundle.
// An erased session is not absent, because its history must not come back through its forks.
func isAbsent(view store.Reader, sessionID string) bool {
	for _, p := range parts.Scan(view, sessionID) {
		if p.hasWork() {
			return false
		}
	}
	_, imported := importedAttempts.Get(view, sessionID)
	_, erased := erasedSessions.Get(view, sessionID)
	return !imported && !erased
}

func hasOwnWork(view store.Reader, sessionID string) bool {
	for _, p := range parts.Scan(view, sessionID) {
		if !p.Inherited && p.hasWork() {
			return true
		}
	}
	return false
}

// dropSharedInheritedEvents drops from the attempt's inherited parts the events that count for another session.
func (a *Attempt) dropSharedInheritedEvents() {
	byOrigin := map[string][]*openPart{}
	for _, p := range a.counted {
		if p.Inherited {
			originID := p.copiedFrom()
			byOrigin[originID] = append(byOrigin[originID], p)
		}
	}
	for originID, pending := range byOrigin {
		// The ancestors' events are taken from the start. The forks then take theirs
		// in turn, and the attempt's parts keep what is not yet taken when their turn comes.
		taken, forks := loadFamily(a.view, originID)
		for _, fork := range forks {
			belongsToFork := func(p *openPart) bool { return p.sessionID == fork.sessionID }
			for _, p := range pending {
				if belongsToFork(p) && len(taken) > 0 {
					p.replaceRecords(taken.removeFrom(p.records(a.view)))
				}
			}
			pending = slices.DeleteFunc(pending, belongsToFork)
			if len(pending) == 0 {
				break
			}
			for _, p := range fork.parts {
				taken.include(p.records(a.view))
			}
		}
	}
}

// forkHistory holds the inherited parts of one session that count.
type forkHistory struct {
	sessionID string
	parts     []*openPart
	// eventCount is the number of events in the largest of the parts.
	eventCount int
}

// loadFamily looks at the relatives of an absent session. It returns the events of the sessions that may be its ancestors, and
// the history of each fork. The fork with the most history comes first, so that one attempt shows the conversation as a whole.
func loadFamily(view store.Reader, absentID string) (ancestorEvents eventCounts, forks []forkHistory) {
	ancestorEvents = eventCounts{}
	for _, sessionID := range withRelatives(view, absentID) {
		fork := forkHistory{sessionID: sessionID}
		for key, stored := range parts.Scan(view, sessionID) {
			p := newOpenPart(view, key, stored)
			switch {
			case !p.Inherited && p.copiedFrom() != absentID:
				// The own work of the absent session's forks is left out. It came later, and cannot be part of the history.
				ancestorEvents.include(p.records(view))
			case p.Inherited && p.inheritedHistoryCounts(view):
				fork.parts = append(fork.parts, p)
				fork.eventCount = max(fork.eventCount, p.EventCount)
			}
		}
		if len(fork.parts) > 0 {
			forks = append(forks, fork)
		}
	}
	slices.SortFunc(forks, func(x, y forkHistory) int {
		return cmp.Or(cmp.Compare(y.eventCount, x.eventCount), cmp.Compare(x.sessionID, y.sessionID))
	})
	return ancestorEvents, forks
}

// eventCounts is a multiset of events, by their [contentHash].
type eventCounts map[uint64]int

// include raises each event's count to the number of times that the records have the event.
func (counts eventCounts) include(records []record) {
	seen := eventCounts{}
	for _, r := range records {
		for i := range r.events {
			hash := contentHash(&r.events[i].Event)
			seen[hash]++
			counts[hash] = max(counts[hash], seen[hash])
		}
	}
}

// removeFrom returns the records without the events in the multiset. The result of a removed call is removed
// even if it differs, because a fork may have made up a result for a call that was still open.
func (counts eventCounts) removeFrom(records []record) (rest []record) {
	seen, removedCalls := eventCounts{}, map[string]bool{}
	for _, r := range records {
		r.events = slices.DeleteFunc(slices.Clone(r.events), func(e storedEvent) bool {
			hash := contentHash(&e.Event)
			seen[hash]++
			inSet := seen[hash] <= counts[hash]
			if e.Kind == contracts.KindCall {
				removedCalls[e.Call] = inSet
			}
			answersRemovedCall := e.Kind == contracts.KindResult && removedCalls[e.Call]
			return inSet || answersRemovedCall
		})
		rest = append(rest, r)
	}
	return rest
}

// LacksOriginalTimes reports whether some inherited history that counts has the time at which it was copied, in place of its original times.
// Such history starts no earlier than its session's own events.
func (a *Attempt) LacksOriginalTimes() bool {
	ownStarts := map[string]contracts.Time{}
	for _, p := range a.counted {
		if !p.Inherited && p.StartTime != 0 {
			ownStarts[p.sessionID] = min(p.StartTime, cmp.Or(ownStarts[p.sessionID], p.StartTime))
		}
	}
	return slices.ContainsFunc(a.counted, func(p *openPart) bool {
		ownStart := ownStarts[p.sessionID]
		return p.Inherited && p.hasWork() && ownStart != 0 && p.StartTime >= ownStart
	})
}
