package events

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// record is one native record with its stored events, which have their whole citation and their position.
// Only parts that are compared with others are read in this form.
type record struct {
	hash   uint64
	events []storedEvent
}

type storedEvent struct {
	contracts.Event
	// key is nil for an event without a native key.
	key *keyed
}

// records reads all of a part.
func (s *strand) records(r store.Reader) (all []record) {
	if s.loaded != nil {
		return s.loaded.records
	}
	for key, index := range s.indexes(r, 0) {
		stored, _ := blocks.Get(r, s.blockKey(key))
		events := make([]storedEvent, len(stored))
		for i := range stored {
			events[i].Event = stored[i]
			s.locate(&events[i].Event, store.NumberIn(key))
		}
		for i, k := range index.Keys {
			if k.At < len(events) {
				events[k.At].key = &index.Keys[i]
			}
		}
		for _, hash := range index.Records {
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

// locate fills in what a block's key says of an event in it.
func (s *strand) locate(e *contracts.Event, position uint64) {
	e.Position = cmp.Or(e.Position, position)
	e.Cite.Source = cmp.Or(e.Cite.Source, s.source)
	e.Cite.Generation = cmp.Or(e.Cite.Generation, s.from.Chain.Tail.Generation)
}

// pack returns records as they are stored.
func pack(records []record) (events block, ix index) {
	for _, r := range records {
		ix.Records = append(ix.Records, r.hash)
		for _, e := range r.events {
			if e.key != nil {
				k := *e.key
				k.At = len(events)
				ix.Keys = append(ix.Keys, k)
			}
			events = append(events, e.Event)
		}
	}
	return events, ix
}

// loaded stands in for a part's stored blocks and indexes, where reading an attempt has changed its records.
type loaded struct {
	records []record
}

// replaceRecords makes these the part's records, for as long as the attempt is open.
func (s *strand) replaceRecords(records []record) {
	s.loaded = &loaded{records}
	s.Count, s.First, s.Digest, s.Start, s.Groups = 0, 0, 0, 0, 0
	for _, r := range records {
		s.addHash(r.hash)
		for i := range r.events {
			s.Start = cmp.Or(s.Start, r.events[i].Time)
			s.Groups |= 1 << groupOf(&r.events[i].Event)
		}
	}
	if s.agent != "" {
		s.Groups = s.Groups.delegated()
	}
}

func (r *record) has(kinds ...contracts.Kind) bool {
	return slices.ContainsFunc(r.events, func(e storedEvent) bool { return slices.Contains(kinds, e.Kind) })
}

// hashOf hashes some texts and numbers. It is the same in every process, and never zero.
func hashOf(texts []string, numbers ...uint64) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	for _, text := range texts {
		_, _ = digest.WriteString(text)
		_, _ = digest.WriteString("\x00")
	}
	for _, n := range numbers {
		_, _ = digest.Write(binary.BigEndian.AppendUint64(nil, n))
	}
	return digest.Sum64() | 1
}

// contentHash stands for what an event says, however its record is spelled. It leaves
// out the time, which some harnesses set anew in a fork's copy.
func contentHash(e *contracts.Event) uint64 {
	texts := []string{
		string(e.Kind), e.Agent, e.NativeID, e.NativeParent, e.Call, e.Tool, e.Name,
		e.Text, e.Command, e.Path, string(e.Status), string(e.State),
	}
	for _, c := range e.Changes {
		texts = append(texts, c.Path, c.Removed, c.Added)
	}
	numbers := []uint64{uint64(e.Usage.Input.N), uint64(e.Usage.CacheRead.N), uint64(e.Usage.CacheWrite.N), uint64(e.Usage.Output.N)}
	if e.Value != nil {
		numbers = append(numbers, math.Float64bits(*e.Value))
	}
	return hashOf(texts, numbers...)
}
