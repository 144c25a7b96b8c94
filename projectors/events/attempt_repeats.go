package events

import (
	"cmp"
	"math"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// eventRef says where a stored event lies.
type eventRef struct {
	// position identifies the block in its part.
	position uint64
	// part is the part's order in the attempt, and index is the event's index in the block.
	part, index int32
}

// deduplicator finds the events that do not count because another event with the same native key does,
// either in the same session or in the session that they were copied from. It reads only the blocks' indexes.
type deduplicator struct {
	// ownedByOthers holds, for each session, the keys that count for another session.
	ownedByOthers map[string]map[uint64]bool
	// best holds the best candidate so far for each session and key.
	best    map[uint64]candidate
	dropped map[eventRef]bool
}

// candidate is an event that may count for its key.
type candidate struct {
	eventRef
	revision   int64
	time       contracts.Time
	bySubagent bool
}

// outranks prefers the highest revision, then the main agent's event, and then the first event.
func (c candidate) outranks(other candidate) bool {
	return cmp.Or(
		cmp.Compare(other.revision, c.revision),
		compareBool(c.bySubagent, other.bySubagent),
		cmp.Compare(c.time, other.time),
		cmp.Compare(c.part, other.part),
		cmp.Compare(c.position, other.position),
		cmp.Compare(c.index, other.index),
	) < 0
}

func (a *Attempt) newDeduplicator() *deduplicator {
	d := &deduplicator{ownedByOthers: map[string]map[uint64]bool{}, best: map[uint64]candidate{}, dropped: map[eventRef]bool{}}
	for _, p := range a.counted {
		if _, loaded := d.ownedByOthers[p.sessionID]; !loaded && p.channel.CopiesHistory {
			d.ownedByOthers[p.sessionID] = keysOwnedByOthers(a.view, p.sessionID)
		}
	}
	return d
}

// update adds the attempt's events that arrived after a position. It returns the events up to that position that they replace.
func (d *deduplicator) update(a *Attempt, after uint64) (replaced []eventRef) {
	for _, p := range a.counted {
		ownedByOthers := d.ownedByOthers[p.sessionID]
		for indexKey, index := range p.indexes(a.view, after) {
			for _, entry := range index.Keys {
				if p.agent != "" {
					entry.Group |= subagentBit
				}
				if !p.countedGroups.has(entry.Group) {
					continue
				}
				next := candidate{
					eventRef:   eventRef{position: store.NumberIn(indexKey), part: int32(p.order), index: int32(entry.Index)},
					revision:   entry.Revision,
					time:       cmp.Or(entry.Time, math.MaxInt64),
					bySubagent: entry.Group&subagentBit != 0,
				}
				key := p.sessionHash ^ entry.Hash
				best, isRepeat := d.best[key]
				outranked := isRepeat && best.outranks(next)
				if outranked || ownedByOthers[entry.Hash] {
					d.dropped[next.eventRef] = true
					continue
				}
				if isRepeat {
					d.dropped[best.eventRef] = true
					if best.position <= after {
						replaced = append(replaced, best.eventRef)
					}
				}
				d.best[key] = next
			}
		}
	}
	return replaced
}
