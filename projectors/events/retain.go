package events

import (
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// retained marks a part that holds what a source's earlier generations had of a session, combined.
// However often a file is rewritten, a reader has two parts to compare: this one and the newest.
type retained struct {
	// Generation is the last that was combined into it.
	Generation int
	// Generations lists all that had records of the session, and Cited those that its events cite.
	Generations, Cited []int
	// Sessions lists the other ids that the session has had.
	Sessions []string
	// Labels are those that the source had with those generations.
	Labels map[string]string
}

// retainedBlock is how many records go into one block of a retained part.
const retainedBlock = 500

// retain ends a generation: what it gave each session joins that session's retained part.
func (in *intake) retain(ended source) {
	ended.Chain.Digest = nil
	generation := ended.Chain.Tail.Generation
	generations.Set(in.b, generationKey(in.id, generation), ended)
	for _, key := range slices.Collect(members.Keys(in.b, in.id)) {
		session := key[idLength:]
		members.Delete(in.b, key)
		formerMembers.Set(in.b, key, struct{}{})
		for _, slot := range []string{in.id, inheritedSlot(in.id)} {
			if p, found := parts.Get(in.b, session+slot); found {
				s := &strand{part: p, session: session, slot: slot, source: in.id, from: ended}
				s.Retained = &retained{Generation: generation, Generations: []int{generation}, Labels: ended.Chain.Tail.Labels}
				in.retainUnder(session, s)
			}
		}
		in.adopt(session)
	}
}

// retainUnder moves a stored part into a session's retained part of the same channel.
func (in *intake) retainUnder(session string, s *strand) {
	s.loaded = &loaded{s.records(in.b)}
	s.delete(in.b)
	adapter, _ := in.ev.adapter(s.from.Harness)
	channel := adapter.Harness().Rank(s.Session.Channel)
	slot := contracts.DeriveID(in.id, "retained", strconv.Itoa(channel), strconv.FormatBool(s.Inherited))
	if p, found := parts.Get(in.b, session+slot); found {
		earlier := newStrand(in.b, session+slot, p)
		earlier.loaded = &loaded{earlier.records(in.b)}
		earlier.delete(in.b)
		if earlier.Retained.Generation > s.Retained.Generation {
			s, earlier = earlier, s
		}
		all := earlier.Retained.with(s.Retained)
		if s.rejected() && !earlier.rejected() {
			s, all.Generation = earlier, earlier.Retained.Generation
		} else {
			s.combine(in.b, earlier)
		}
		s.Retained = all
	}
	s.session, s.slot, s.Source, s.Since, s.Arrivals = session, slot, in.id, in.position, nil
	s.Retained.Cited = citedGenerations(s.loaded.records)
	number := s.Since
	for records := range slices.Chunk(s.loaded.records, retainedBlock) {
		events, ix := pack(records)
		indexes.Set(in.b, s.key()+store.Number(number), ix)
		if len(events) > 0 {
			s.setBlock(in.b, s.key()+store.Number(number), events)
		}
		number++
	}
	parts.Set(in.b, s.key(), s.part)
	in.offerAsPredecessor(s)
}

func (r *retained) with(later *retained) *retained {
	return &retained{
		Generation:  later.Generation,
		Generations: sortedSet(slices.Concat(r.Generations, later.Generations)),
		Sessions:    sortedSet(slices.Concat(r.Sessions, later.Sessions)),
		Labels:      overlay(r.Labels, later.Labels),
	}
}

func citedGenerations(records []record) (cited []int) {
	for _, r := range records {
		if len(r.events) > 0 {
			cited = append(cited, r.events[0].Cite.Generation)
		}
	}
	return sortedSet(cited)
}

func (s *strand) delete(b *store.Batch) {
	s.deleteBlocks(b, s.key())
	for _, key := range slices.Collect(indexes.Keys(b, s.key())) {
		indexes.Delete(b, key)
	}
	parts.Delete(b, s.key())
}
