package events

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// record is one native record with its events, each of which has its whole citation and its position.
// A part is read in this form only when it has to be compared with another part.
type record struct {
	hash   uint64
	events []storedEvent
}

type storedEvent struct {
	contracts.Event
	// key is nil for an event without a native key.
	key *keyEntry
}

func (r *record) has(kinds ...contracts.Kind) bool {
	return slices.ContainsFunc(r.events, func(e storedEvent) bool { return slices.Contains(kinds, e.Kind) })
}

// records reads all of the part's records.
func (p *openPart) records(view store.Reader) (all []record) {
	if p.inMemory != nil {
		return p.inMemory.records
	}
	for key, index := range p.indexes(view, 0) {
		stored, _ := blocks.Get(view, p.blockKey(key))
		events := make([]storedEvent, len(stored))
		for i := range stored {
			events[i].Event = stored[i]
			p.restoreLocation(&events[i].Event, store.NumberIn(key))
		}
		for i, entry := range index.Keys {
			if entry.Index < len(events) {
				events[entry.Index].key = &index.Keys[i]
			}
		}
		for _, hash := range index.RecordHashes {
			// Two equal records in a row have the same hash, and differ in their citations.
			n := 0
			for n < len(events) && events[n].Origin.Record == hash && events[n].Cite == events[0].Cite {
				n++
			}
			all = append(all, record{hash, events[:n:n]})
			events = events[n:]
		}
	}
	return all
}

// packRecords returns records in the form in which they are stored.
func packRecords(records []record) (events block, index blockIndex) {
	for _, r := range records {
		index.RecordHashes = append(index.RecordHashes, r.hash)
		for _, e := range r.events {
			if e.key != nil {
				entry := *e.key
				entry.Index = len(events)
				index.Keys = append(index.Keys, entry)
			}
			events = append(events, e.Event)
		}
	}
	return events, index
}

// replaceRecords gives the part other records, and updates its summary. It does not change the view.
func (p *openPart) replaceRecords(records []record) {
	p.inMemory = &inMemoryRecords{records}
	p.HashCount, p.FirstHash, p.Digest, p.StartTime, p.Groups = 0, 0, 0, 0, 0
	for _, r := range records {
		p.addRecordHash(r.hash)
		for i := range r.events {
			p.StartTime = cmp.Or(p.StartTime, r.events[i].Time)
			p.Groups |= 1 << groupOf(&r.events[i].Event)
		}
	}
	if p.agent != "" {
		p.Groups = p.Groups.forSubagents()
	}
}
