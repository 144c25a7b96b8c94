package events

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// A session's id can change between two generations of its source. That happens if the session is named after its content
// and the content has changed, and if the file's folder has turned out to be a bundle. The code in this file recognises
// the session under its new id, and moves its retained parts there, so that one run does not become two attempts.

// predecessor describes a session well enough to recognise it under another id.
type predecessor struct {
	NativeID   string
	Generation int
	Binding    contracts.Binding
	// FirstHash is the hash of the session's first record.
	FirstHash uint64
	// WorkHashes holds the hashes of the main agent's prompts, replies and calls. It is set for a document that is named after its content.
	WorkHashes []uint64
	// TimedHashes holds the hashes of the events that have a time. It is set for a stream that is named after its first record.
	TimedHashes []uint64
}

func newPredecessor(p *part, tail *contracts.Tail, events block) predecessor {
	d := predecessor{NativeID: p.Session.ID, Generation: tail.Generation, Binding: tail.Binding, FirstHash: p.FirstHash}
	if !strings.HasPrefix(d.NativeID, contracts.ContentKeyPrefix) {
		return d
	}
	for i := range events {
		e := &events[i]
		hash := stableHash(nil, contentHash(e), uint64(e.Time))
		switch {
		case p.InDocument && isWork(e.Kind) && e.Agent == "":
			d.WorkHashes = append(d.WorkHashes, hash)
		case !p.InDocument && e.Time != 0:
			d.TimedHashes = append(d.TimedHashes, hash)
		}
	}
	return d
}

// lookupHashes returns the hashes under which the predecessor is stored and sought.
func (d *predecessor) lookupHashes() []uint64 {
	hashes := []uint64{stableHash([]string{d.NativeID}), d.FirstHash}
	// An edit may have changed one of a document's first two events, so either is enough.
	hashes = append(hashes, d.WorkHashes[:min(len(d.WorkHashes), 2)]...)
	if len(d.TimedHashes) > 0 {
		// A stream may now start anywhere, so all streams of a source share one hash.
		hashes = append(hashes, stableHash([]string{contracts.ContentKeyPrefix}))
	}
	return hashes
}

// continuedBy reports whether a later generation's session is the same run. Only the first JSON value of the later session is known.
func (d *predecessor) continuedBy(later *predecessor) bool {
	switch {
	case d.Binding == later.Binding:
		startsWithinEarlier := len(later.TimedHashes) > 0 && slices.Contains(d.TimedHashes, later.TimedHashes[0])
		return startsWithinEarlier || sameWork(d.WorkHashes, later.WorkHashes)
	case d.Binding == contracts.Binding{} && d.FirstHash == later.FirstHash:
		return true
	default:
		return d.NativeID != "" && d.NativeID == later.NativeID
	}
}

// sameWork reports whether the later work is the earlier work grown, shortened or slightly edited. Another
// run of the same task has the same prompt, and may have the same first steps, but then differs.
func sameWork(earlier, later []uint64) bool {
	shared := min(len(earlier), len(later))
	restarted := len(later) == 1 && len(earlier) > 1
	if shared == 0 || restarted {
		return false
	}
	if len(earlier) != len(later) && earlier[shared-1] != later[shared-1] {
		return false
	}
	edited := 0
	for i := range shared {
		if earlier[i] != later[i] {
			edited++
		}
	}
	return edited <= shared/4
}

// addPredecessor lets later generations of the source find a retained part, whose records must be in memory.
func (in *ingester) addPredecessor(p *openPart) {
	if p.Inherited || p.HashCount == 0 {
		return
	}
	events, _ := packRecords(p.inMemory.records)
	d := newPredecessor(&p.part, &p.source.Chain.Tail, events)
	for _, hash := range d.lookupHashes() {
		predecessors.Set(in.batch, in.sourceID+store.Number(hash)+p.sessionID, d)
	}
}

func (in *ingester) removePredecessor(p *openPart) {
	events, _ := packRecords(p.records(in.batch))
	d := newPredecessor(&p.part, &p.source.Chain.Tail, events)
	for _, hash := range d.lookupHashes() {
		predecessors.Delete(in.batch, in.sourceID+store.Number(hash)+p.sessionID)
	}
}

// continuePredecessors looks for a predecessor of each session that began in the last JSON value, and gives the session its retained parts.
func (in *ingester) continuePredecessors() {
	for _, u := range in.newSessions {
		if _, keptItsID := retainedSessions.Get(in.batch, in.sourceID+u.sessionID); keptItsID {
			continue
		}
		later := newPredecessor(&u.part, &in.source.Chain.Tail, u.block)
		if formerID := in.findPredecessor(&later); formerID != "" {
			in.moveRetainedParts(formerID, u)
		}
	}
	in.newSessions = in.newSessions[:0]
}

// findPredecessor returns the id of the most recent session that the later session continues, or "" if there is none.
func (in *ingester) findPredecessor(later *predecessor) (sessionID string) {
	newest := 0
	for _, hash := range later.lookupHashes() {
		for key, d := range predecessors.Scan(in.batch, in.sourceID+store.Number(hash)) {
			if d.Generation <= newest || !d.continuedBy(later) {
				continue
			}
			candidate := key[len(key)-idLength:]
			_, isRetained := retainedSessions.Get(in.batch, in.sourceID+candidate)
			_, isCurrent := sourceSessions.Get(in.batch, in.sourceID+candidate)
			if isRetained && !isCurrent {
				sessionID, newest = candidate, d.Generation
			}
		}
	}
	return sessionID
}

// moveRetainedParts moves the source's retained parts of a session from its former id to its new one.
func (in *ingester) moveRetainedParts(formerID string, to *partUpdate) {
	var retained []*openPart
	for key, stored := range parts.Scan(in.batch, formerID) {
		if stored.Retained != nil && stored.Source == in.sourceID {
			retained = append(retained, newOpenPart(in.batch, key, stored))
		}
	}
	for _, p := range retained {
		in.removePredecessor(p)
		p.Retained.FormerIDs = append(p.Retained.FormerIDs, formerID)
		p.Parent = to.part.Parent
		in.retain(to.sessionID, p)
	}
	retainedSessions.Delete(in.batch, in.sourceID+formerID)
	retainedSessions.Set(in.batch, in.sourceID+to.sessionID, struct{}{})
	in.updateParent(formerID)
}
