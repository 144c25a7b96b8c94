package events

import (
	"cmp"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// partUpdate collects what one message adds to one part.
type partUpdate struct {
	sessionID string
	part      part
	// previousParent is the part's Parent before this message.
	previousParent string
	index          blockIndex
	block          block
	// related holds the sessions that this message has already made relatives of the session.
	related map[string]bool
	// lastCopyableKey is the key that was last looked up in other sessions. The records of one response repeat their key.
	lastCopyableKey uint64
	// inherited updates the session's inherited part. It is nil unless the message has events that are marked as copied.
	inherited *partUpdate
}

// partUpdates saves growing a new block for each message.
var partUpdates = sync.Pool{New: func() any { return new(partUpdate) }}

func (u *partUpdate) release() {
	clear(u.block)
	*u = partUpdate{block: u.block[:0], index: blockIndex{RecordHashes: u.index.RecordHashes[:0], Keys: u.index.Keys[:0]}}
	partUpdates.Put(u)
}

func (u *partUpdate) addRecordHash(hash uint64) {
	u.part.addRecordHash(hash)
	u.index.RecordHashes = append(u.index.RecordHashes, hash)
}

func (u *partUpdate) save(b *store.Batch, slot string, position uint64) {
	key, p := u.sessionID+slot, &u.part
	var previousGroups groupSet
	if n := len(p.GroupArrivals); n > 0 {
		previousGroups = p.GroupArrivals[n-1].Groups
	}
	if p.Groups != previousGroups {
		p.GroupArrivals = append(p.GroupArrivals, groupArrival{p.Groups, position})
	}
	parts.Set(b, key, *p)
	if len(u.index.RecordHashes) > 0 {
		blockIndexes.Set(b, key+store.Number(position), u.index)
	}
	if len(u.block) > 0 {
		p.setBlock(b, key+store.Number(position), u.block)
	}
}

// isBound reports whether the generation was bound to an attempt from outside, as the files in a harness's bundle folder are.
// Its records then have no say in which attempt they belong to, and share no history with other attempts.
func (s *sourceInfo) isBound() bool { return s.Chain.Tail.Binding != contracts.Binding{} }

// currentUpdate returns the update of the session that the source is now in, or nil if the source has not named a session yet.
// It also notes the parent, the alias and the fork that the session has newly declared.
func (in *ingester) currentUpdate() *partUpdate {
	named := in.parser.Session
	if named.ID == "" && !in.source.isBound() {
		return nil
	}
	u := in.updateOf(named.ID)
	if u.part.Session == named {
		return u
	}
	u.part.Session.Merge(named)
	u.part.Session.Title = cmp.Or(named.Title, u.part.Session.Title)
	if in.source.isBound() {
		return u
	}
	declared := u.part.Session
	if declared.Parent != "" && declared.Parent != declared.ID {
		u.part.Parent = in.registerNativeSession(in.source.Harness, declared.Parent)
	}
	if named.Alias != "" && named.Alias != named.ID {
		// The source itself may have had records under the alias, before it named their session.
		alias := &in.updateOf(named.Alias).part
		alias.Parent = u.sessionID
		alias.AliasOnly = alias.EventCount == 0
	}
	if declared.ForkOf != "" {
		in.relate(u, contracts.SessionID(in.source.Harness, declared.ForkOf))
	}
	return u
}

// updateOf returns the update of the source's part of a session, and starts that update if necessary.
func (in *ingester) updateOf(nativeID string) *partUpdate {
	if u := in.updates[nativeID]; u != nil {
		return u
	}
	return in.startUpdate(nativeID)
}

// startUpdate loads or creates the source's part of a session.
func (in *ingester) startUpdate(nativeID string) *partUpdate {
	u := partUpdates.Get().(*partUpdate)
	in.updates[nativeID] = u
	harness, binding := in.source.Harness, in.source.Chain.Tail.Binding
	var parent string
	switch {
	case !in.source.isBound():
		u.sessionID = contracts.SessionID(harness, nativeID)
	case nativeID == "":
		harness, nativeID = binding.Harness, binding.Session
		u.sessionID = contracts.SessionID(harness, nativeID)
	default:
		// The same native id in another attempt's folder is another session.
		parent = in.registerNativeSession(binding.Harness, binding.Session)
		u.sessionID = contracts.DeriveID(parent, harness, nativeID)
	}
	var known bool
	u.part, known = parts.Get(in.batch, u.sessionID+in.sourceID)
	if known {
		u.previousParent = u.part.Parent
		return u
	}
	in.registerSession(u.sessionID, harness, nativeID)
	u.part = in.parser.Unassigned
	in.parser.Unassigned = part{}
	u.part.FirstPosition = in.position
	u.part.Parent = parent
	sourceSessions.Set(in.batch, in.sourceID+u.sessionID, struct{}{})
	in.source.SessionCount++
	return u
}

// registerNativeSession registers the session that a harness calls nativeID, and returns its id in ebo.
func (in *ingester) registerNativeSession(harness, nativeID string) string {
	id := contracts.SessionID(harness, nativeID)
	in.registerSession(id, harness, nativeID)
	return id
}

func (in *ingester) registerSession(id, harness, nativeID string) {
	if session, known := sessions.Get(in.batch, id); !known || session.Imported {
		sessions.Set(in.batch, id, sessionInfo{Harness: harness, NativeID: contracts.Clip(nativeID, 512)})
	}
}

// updateParent makes a session the child of the parent that its parts declare. If they declare several, the smallest id wins.
func (in *ingester) updateParent(sessionID string) {
	in.changedSessions[sessionID] = true
	parent := ""
	for _, p := range parts.Scan(in.batch, sessionID) {
		if p.Parent != "" && (parent == "" || p.Parent < parent) {
			parent = p.Parent
		}
	}
	session, _ := sessions.Get(in.batch, sessionID)
	if session.Parent == parent {
		return
	}
	// The attempt that the session leaves changes too.
	in.batch.Touch(rootOf(in.batch, sessionID), in.position)
	if session.Parent != "" {
		children.Delete(in.batch, session.Parent+sessionID)
		in.changedSessions[session.Parent] = true
	}
	if parent != "" {
		children.Set(in.batch, parent+sessionID, struct{}{})
	}
	session.Parent = parent
	sessions.Set(in.batch, sessionID, session)
}

// addEvents adds a record's events to the session's ordinary part, or to its inherited part if they are marked as copied.
// The ordinary part's EventCount includes both.
func (in *ingester) addEvents(u *partUpdate, r *contracts.Record, cite contracts.Citation) {
	if len(r.Events) > 0 && !r.Events[0].Inherited {
		u.part.Branches.add(r.Session.Branch, len(r.Events))
		u.part.Versions.add(r.Session.Version, len(r.Events))
	}
	hasInherited := false
	for i := range r.Events {
		e := &r.Events[i]
		switch {
		case !e.Inherited:
			in.addEvent(u, e, cite)
		case in.source.isBound():
			// A bundle's folder has all of its sessions, so the copy would never count.
			u.part.EventCount++
		default:
			hasInherited = true
			in.addEvent(in.inheritedUpdate(u), e, cite)
			u.part.EventCount++
		}
	}
	if !hasInherited {
		return
	}
	u.inherited.addRecordHash(r.Hash)
	if u.part.Parent != "" {
		in.relate(u, u.part.Parent)
	}
}

// inheritedSlot returns the slot of a source's inherited parts.
func inheritedSlot(sourceID string) string { return contracts.DeriveID(sourceID, "inherited") }

// inheritedUpdate returns the update of the session's inherited part, and starts that update if necessary.
func (in *ingester) inheritedUpdate(u *partUpdate) *partUpdate {
	if u.inherited == nil {
		p, known := parts.Get(in.batch, u.sessionID+inheritedSlot(in.sourceID))
		if !known {
			p = part{FirstPosition: in.position, Source: in.sourceID, Inherited: true}
		}
		u.inherited = partUpdates.Get().(*partUpdate)
		u.inherited.sessionID = u.sessionID
		u.inherited.part = p
	}
	return u.inherited
}

// addEvent adds an event to the update's block, and the event's native key to the block's index.
func (in *ingester) addEvent(u *partUpdate, e *contracts.Event, cite contracts.Citation) {
	u.part.EventCount++
	unbound := !in.source.isBound()
	mayBeUnmarkedCopy := in.harness.Channel(u.part.Session.Channel).CopiesHistory && !u.part.Inherited
	if unbound && !mayBeUnmarkedCopy {
		in.relateByFirstExchange(u, e)
	}
	u.part.StartTime = cmp.Or(u.part.StartTime, e.Time)
	u.part.Groups |= 1 << groupOf(e)
	if e.Key != "" {
		entry := keyEntry{
			Hash:     xxhash.Sum64String(string(e.Kind) + " " + e.Key),
			Revision: e.Revision, Time: e.Time, Index: len(u.block), Group: groupOf(e), Copyable: unbound && mayBeUnmarkedCopy,
		}
		u.index.Keys = append(u.index.Keys, entry)
		// Any copied history has a prompt or a response, so the keys of those kinds are enough to find it.
		if entry.Copyable && (e.Kind == contracts.KindPrompt || e.Kind == contracts.KindResponse) {
			in.relateByKey(u, entry.Hash)
		}
	}
	// The block leaves out what the index, the part and the event's kind already say.
	e.Key, e.Revision, e.Inherited, e.Origin.Kind = "", 0, false, ""
	e.Cite = contracts.Citation{Offset: cite.Offset, Length: cite.Length}
	u.block = append(u.block, *e)
}
