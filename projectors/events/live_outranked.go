package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// A session that is both captured and followed arrives twice. Its standard output counts until its transcript has
// events of the same kind. A tail must then not send from the transcript the events that it has already sent from the output.

// maxOutrankedAttempts is for how many attempts a bookmark remembers outranked events.
const maxOutrankedAttempts = 32

// outrankedEvents is a multiset of the events that a tail has sent from a channel that no longer counts, and
// that the better channel has not repeated yet. It has three kinds of key:
//
//   - the [crossChannelHash] of any event but a result;
//   - the [resultHash] of a result, until its call has been repeated;
//   - from then on, the [awaitedResultHash] of that result.
type outrankedEvents map[uint64]int

// crossChannelHash hashes the fields of an event that all channels agree on. Ids and times differ between channels.
func crossChannelHash(e *contracts.Event) uint64 {
	texts := []string{string(e.Kind), string(e.Action), e.Command, string(e.State)}
	if e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply {
		texts = append(texts, e.Text)
	}
	return stableHash(texts, uint64(groupOf(e)))
}

// resultHash identifies a result by the [crossChannelHash] of its call.
func resultHash(callHash uint64) uint64 { return stableHash(nil, callHash) }

// awaitedResultHash identifies a result by the id that its call has in the better channel.
func awaitedResultHash(callID string) uint64 { return stableHash([]string{callID}) }

// groupsAt returns the groups that the part had at a position.
func (p *openPart) groupsAt(position uint64) (groups groupSet) {
	if p.rearranged() {
		return p.Groups
	}
	for _, arrival := range p.GroupArrivals {
		if arrival.Position <= position {
			groups = arrival.Groups
		}
	}
	if p.agent != "" {
		return groups.forSubagents()
	}
	return groups
}

// addSince adds the attempt's events that counted at a position, and whose channel has since been outranked.
func (o outrankedEvents) addSince(a *Attempt, position uint64) {
	if len(a.counted) == 0 || a.counted[0].rank == a.counted[len(a.counted)-1].rank {
		return // the attempt has only one channel
	}
	earlier := a.authorities(func(p *openPart) groupSet { return p.groupsAt(position) })
	for i, p := range a.counted {
		if lost := earlier[i].countedGroups &^ p.countedGroups; lost != 0 {
			o.addPart(a, p, lost, position)
		}
	}
}

// addPart adds a part's events of the lost groups up to a position, and the events that are derived from them.
func (o outrankedEvents) addPart(a *Attempt, p *openPart, lost groupSet, position uint64) {
	callHashes := map[string]uint64{}
	seq := a.newSequencer()
	seq.yield = func(e *contracts.Event) bool {
		hash := crossChannelHash(e)
		switch e.Kind {
		case contracts.KindCall:
			callHashes[e.ID] = hash
		case contracts.KindResult:
			hash = resultHash(callHashes[e.Parent])
		}
		o[hash]++
		return true
	}
	for _, r := range p.records(a.view) {
		for _, e := range r.events {
			e.Agent = cmp.Or(e.Agent, p.agent)
			if e.Position <= position && lost.has(groupOf(&e.Event)) {
				seq.add(p, &e.Event)
			}
		}
	}
}

// take removes one occurrence of a hash, and reports whether there was one.
func (o outrankedEvents) take(hash uint64) bool {
	if o[hash] == 0 {
		return false
	}
	o[hash]--
	if o[hash] == 0 {
		delete(o, hash)
	}
	return true
}

// takeMatch reports whether a newly arrived event repeats an outranked event, and if so removes that event from the set.
func (o outrankedEvents) takeMatch(e *contracts.Event) bool {
	switch {
	case len(o) == 0:
		return false
	case e.Kind == contracts.KindResult:
		return o.take(awaitedResultHash(e.Parent))
	case e.Kind != contracts.KindCall:
		return o.take(crossChannelHash(e))
	}
	hash := crossChannelHash(e)
	if o[hash] == 0 {
		// Telemetry may lack a call's arguments.
		withoutCommand := *e
		withoutCommand.Command = ""
		hash = crossChannelHash(&withoutCommand)
	}
	if !o.take(hash) {
		return false
	}
	if o.take(resultHash(hash)) {
		o[awaitedResultHash(e.ID)]++
	}
	return true
}

// save stores an attempt's outranked events in a bookmark. If the bookmark is full, it drops the attempt that changed least recently.
func (o outrankedEvents) save(bookmark *query.Bookmark, attemptID string) {
	bookmark.Outranked = slices.DeleteFunc(bookmark.Outranked, func(saved query.Outranked) bool { return saved.Attempt == attemptID })
	if len(o) == 0 {
		return
	}
	excess := max(len(bookmark.Outranked)+1-maxOutrankedAttempts, 0)
	bookmark.Outranked = append(bookmark.Outranked[excess:], query.Outranked{Attempt: attemptID, Hashes: o})
}

func loadOutranked(bookmark *query.Bookmark, attemptID string) outrankedEvents {
	o := outrankedEvents{}
	for _, saved := range bookmark.Outranked {
		if saved.Attempt == attemptID {
			maps.Copy(o, saved.Hashes)
		}
	}
	return o
}
