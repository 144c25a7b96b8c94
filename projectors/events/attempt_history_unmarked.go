package events

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// This file reconciles history that a fork or a resumed session copies without marking it. The only sign of such
// history is that several sessions have the same native key. Each such key counts for one of those sessions, its owner.
//
// The owner is not chosen key by key. Keys that are in exactly the same sessions form a segment, such as the history
// before a fork, or one session's own work after it. Each segment has one owner (see chooseOwner).
//
// See testdata/history.txtar.

// segment stands for the keys that are in exactly one set of sessions.
type segment struct {
	// sessionIDs is sorted.
	sessionIDs []string
	// extended holds the segments that have one more session, by that session's id. It makes equal sets share one segment.
	extended map[string]*segment
	// owner is empty until the owner has been chosen.
	owner string
}

func newSegment(sessionIDs []string) *segment {
	return &segment{sessionIDs: sessionIDs, extended: map[string]*segment{}}
}

// with returns the segment that has one more session, whose id must be larger than all the others.
func (s *segment) with(sessionID string) *segment {
	if s.extended[sessionID] == nil {
		s.extended[sessionID] = newSegment(append(slices.Clone(s.sessionIDs), sessionID))
	}
	return s.extended[sessionID]
}

func (s *segment) has(sessionID string) bool {
	_, found := slices.BinarySearch(s.sessionIDs, sessionID)
	return found
}

// sessionKeys describes a session that may share history with others.
type sessionKeys struct {
	// declaredParents lists the sessions that this session says it is a subagent or a fork of.
	declaredParents []string
	// keyTimes holds the earliest time of each key that may have been copied. A key without a time counts as the latest.
	keyTimes map[uint64]contracts.Time
	// segmentStarts holds, for each of the session's segments, the earliest time of the session's keys in that segment.
	segmentStarts map[*segment]contracts.Time
}

func loadSessionKeys(view store.Reader, sessionID string) *sessionKeys {
	s := &sessionKeys{keyTimes: map[uint64]contracts.Time{}, segmentStarts: map[*segment]contracts.Time{}}
	session, _ := sessions.Get(view, sessionID)
	for partKey, p := range parts.Scan(view, sessionID) {
		s.declaredParents = append(s.declaredParents, p.Parent, contracts.SessionID(session.Harness, p.Session.ForkOf))
		for _, index := range blockIndexes.Scan(view, partKey) {
			for _, entry := range index.Keys {
				if !entry.Copyable {
					continue
				}
				time := cmp.Or(entry.Time, math.MaxInt64)
				s.keyTimes[entry.Hash] = min(time, cmp.Or(s.keyTimes[entry.Hash], time))
			}
		}
	}
	return s
}

// keysOwnedByOthers returns the hashes of those keys of a session that count for another session.
func keysOwnedByOthers(view store.Reader, sessionID string) map[uint64]bool {
	familyIDs := withRelatives(view, sessionID)
	if len(familyIDs) == 1 {
		return nil
	}
	slices.Sort(familyIDs)
	family := map[string]*sessionKeys{}
	segmentOf := map[uint64]*segment{}
	empty := newSegment(nil)
	for _, id := range familyIDs {
		family[id] = loadSessionKeys(view, id)
		for key := range family[id].keyTimes {
			segmentOf[key] = cmp.Or(segmentOf[key], empty).with(id)
		}
	}
	for _, session := range family {
		for key, time := range session.keyTimes {
			seg := segmentOf[key]
			session.segmentStarts[seg] = min(time, cmp.Or(session.segmentStarts[seg], time))
		}
	}
	ownedByOthers := map[uint64]bool{}
	for key := range family[sessionID].keyTimes {
		seg := segmentOf[key]
		if seg.owner == "" {
			seg.owner = chooseOwner(seg, family)
		}
		if seg.owner != sessionID {
			ownedByOthers[key] = true
		}
	}
	return ownedByOthers
}

// chooseOwner returns the session that a segment's keys count for. It prefers a session that does not declare
// another of the segment's sessions as its parent, then the session that diverges first, and then the smallest id.
func chooseOwner(seg *segment, family map[string]*sessionKeys) string {
	hasParentInSegment := func(id string) bool {
		return slices.ContainsFunc(family[id].declaredParents, func(parent string) bool { return parent != id && seg.has(parent) })
	}
	// MinFunc returns the first of equal sessions, which has the smallest id.
	return slices.MinFunc(seg.sessionIDs, func(x, y string) int {
		return cmp.Or(
			compareBool(hasParentInSegment(x), hasParentInSegment(y)),
			cmp.Compare(family[x].divergenceTime(seg), family[y].divergenceTime(seg)),
		)
	})
}

// divergenceTime returns the first time at which the session has a key that some of the segment's sessions lack.
// It returns zero, which sorts first, if the session never diverges: such a session is an original that was abandoned after it was copied.
func (s *sessionKeys) divergenceTime(seg *segment) contracts.Time {
	var first contracts.Time
	for other, start := range s.segmentStarts {
		if first != 0 && first <= start {
			continue
		}
		if slices.ContainsFunc(seg.sessionIDs, func(id string) bool { return !other.has(id) }) {
			first = start
		}
	}
	return first
}
