package events

import (
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// recordsPerRetainedBlock is how many records go into one block of a retained part.
const recordsPerRetainedBlock = 500

// endGeneration moves each part of a generation that has been replaced into its session's retained part.
func (in *ingester) endGeneration(ended sourceInfo) {
	ended.Chain.Digest = nil
	generation := ended.Chain.Tail.Generation
	endedGenerations.Set(in.batch, generationKey(in.sourceID, generation), ended)
	for _, key := range slices.Collect(sourceSessions.Keys(in.batch, in.sourceID)) {
		sessionID := key[idLength:]
		sourceSessions.Delete(in.batch, key)
		retainedSessions.Set(in.batch, key, struct{}{})
		for _, slot := range []string{in.sourceID, inheritedSlot(in.sourceID)} {
			stored, found := parts.Get(in.batch, sessionID+slot)
			if !found {
				continue
			}
			stored.Retained = &retainedInfo{Generation: generation, Generations: []int{generation}, Labels: ended.Chain.Tail.Labels}
			in.retain(sessionID, &openPart{part: stored, sessionID: sessionID, slot: slot, sourceID: in.sourceID, source: ended})
		}
		in.updateParent(sessionID)
	}
}

// retain moves a stored part into a session's retained part of the same channel.
func (in *ingester) retain(sessionID string, p *openPart) {
	p.moveToMemory(in.batch)
	adapter, _ := in.ev.adapter(p.source.Harness)
	channelRank := adapter.Harness().Rank(p.Session.Channel)
	slot := contracts.DeriveID(in.sourceID, "retained", strconv.Itoa(channelRank), strconv.FormatBool(p.Inherited))
	if stored, found := parts.Get(in.batch, sessionID+slot); found {
		existing := newOpenPart(in.batch, sessionID+slot, stored)
		existing.moveToMemory(in.batch)
		p = combineRetained(in.batch, existing, p)
	}
	p.sessionID, p.slot = sessionID, slot
	p.Source = in.sourceID
	p.FirstPosition = in.position
	p.GroupArrivals = nil
	p.Retained.Cited = citedGenerationNumbers(p.inMemory.records)
	p.saveFromMemory(in.batch)
	in.addPredecessor(p)
}

// combineRetained makes one part of two retained parts, in the order of their generations.
// A rejected later part is dropped, unless the earlier part is rejected too.
func combineRetained(view store.Reader, earlier, later *openPart) *openPart {
	if earlier.Retained.Generation > later.Retained.Generation {
		earlier, later = later, earlier
	}
	info := &retainedInfo{
		Generation:  later.Retained.Generation,
		Generations: sortedSet(slices.Concat(earlier.Retained.Generations, later.Retained.Generations)),
		FormerIDs:   sortedSet(slices.Concat(earlier.Retained.FormerIDs, later.Retained.FormerIDs)),
		Labels:      mergeLabels(earlier.Retained.Labels, later.Retained.Labels),
	}
	if later.rejected() && !earlier.rejected() {
		info.Generation = earlier.Retained.Generation
		earlier.Retained = info
		return earlier
	}
	later.combine(view, earlier)
	later.Retained = info
	return later
}

func citedGenerationNumbers(records []record) (numbers []int) {
	for _, r := range records {
		if len(r.events) > 0 {
			numbers = append(numbers, r.events[0].Cite.Generation)
		}
	}
	return sortedSet(numbers)
}

// moveToMemory loads the part's records, and deletes the part from the view.
func (p *openPart) moveToMemory(b *store.Batch) {
	p.inMemory = &inMemoryRecords{p.records(b)}
	p.deleteBlocks(b, p.key())
	for _, key := range slices.Collect(blockIndexes.Keys(b, p.key())) {
		blockIndexes.Delete(b, key)
	}
	parts.Delete(b, p.key())
}

// saveFromMemory stores the part with its records. The blocks are numbered from FirstPosition on, and their numbers are not positions.
func (p *openPart) saveFromMemory(b *store.Batch) {
	number := p.FirstPosition
	for records := range slices.Chunk(p.inMemory.records, recordsPerRetainedBlock) {
		events, index := packRecords(records)
		blockIndexes.Set(b, p.key()+store.Number(number), index)
		if len(events) > 0 {
			p.setBlock(b, p.key()+store.Number(number), events)
		}
		number++
	}
	parts.Set(b, p.key(), p.part)
}
