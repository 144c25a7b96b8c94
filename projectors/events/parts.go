package events

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

func (p *part) addRecordHash(hash uint64) {
	p.HashCount++
	if p.HashCount == 1 {
		p.FirstHash = hash
	}
	p.Digest = extendDigest(p.Digest, hash)
}

// maxNotes bounds a part's notes of gaps. Notes of worse faults are always kept.
const maxNotes = 20

// annotate adds a record's labels, proven capabilities and notes to the part.
func (p *part) annotate(r *contracts.Record) {
	if p.Labels == nil && len(r.Labels) > 0 {
		p.Labels = map[string]string{}
	}
	maps.Copy(p.Labels, r.Labels)
	for _, capability := range r.Proves {
		if !slices.Contains(p.Proven, capability) {
			p.Proven = append(p.Proven, capability)
		}
	}
	for _, note := range r.Notes {
		fits := len(p.Notes) < maxNotes || note.AtBest != contracts.QualifiedWithGaps
		if fits && !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
}

// hasWork reports whether the part has any work of the main agent or of a subagent.
func (p *part) hasWork() bool { return p.Groups&(workGroups|workGroups.forSubagents()) != 0 }

// blockKey turns a key that starts with the part's key into a key of the table of blocks.
func (p *part) blockKey(key string) string { return store.Number(p.FirstPosition) + key }

// setBlock stores a block of the part, and notes which of its records were cut.
func (p *part) setBlock(b *store.Batch, key string, events block) {
	blocks.Set(b, p.blockKey(key), events)
	if records := cutRecordsOf(events); records != nil {
		cutRecords.Set(b, key, records)
	}
}

func (p *part) deleteBlocks(b *store.Batch, partKey string) {
	for _, key := range slices.Collect(blocks.Keys(b, p.blockKey(partKey))) {
		blocks.Delete(b, key)
		cutRecords.Delete(b, partKey+store.Number(store.NumberIn(key)))
	}
}

// openPart is a stored part, with all that is needed to read it.
type openPart struct {
	part
	sessionID, slot, sourceID string
	// sessionHash is the [mapKey] of sessionID.
	sessionHash uint64
	// source describes the generation that the part comes from.
	source sourceInfo
	// inMemory, unless nil, takes the place of the part's stored blocks and indexes.
	inMemory *inMemoryRecords

	// The remaining fields are set while an attempt is opened.

	channel *contracts.Channel
	// rank orders the channels of all harnesses. A lower rank is more authoritative.
	rank int
	// agent is the subagent's name, if the whole session is a subagent.
	agent string
	// replacedBy is the part that counts in place of this one. It is set for a copy, and
	// for a part that was combined into a later generation, which also has combined set.
	replacedBy *openPart
	combined   bool
	authority
	// order is the part's index among the attempt's counted parts.
	order int
}

// inMemoryRecords holds the records of a part that reconciling has changed, or that is being moved.
type inMemoryRecords struct {
	records []record
}

// newOpenPart opens a part that is stored at a key.
func newOpenPart(view store.Reader, key string, stored part) *openPart {
	p := &openPart{part: stored, sessionID: key[:idLength], slot: key[idLength:], sessionHash: mapKey(key[:idLength])}
	p.sourceID = cmp.Or(stored.Source, p.slot)
	if stored.Retained == nil {
		p.source, _ = sources.Get(view, p.sourceID)
		return p
	}
	p.source = generationInfo(view, p.sourceID, stored.Retained.Generation)
	p.source.Chain.Tail.Labels = stored.Retained.Labels
	return p
}

func (p *openPart) key() string { return p.sessionID + p.slot }

func (p *openPart) generation() int { return p.source.Chain.Tail.Generation }

// rearranged reports whether the part's blocks may not be in the order of their arrival.
func (p *openPart) rearranged() bool { return p.inMemory != nil || p.Retained != nil }

// indexes yields the part's block indexes that lie after a position, with their keys. Records in memory always give one index of them all.
func (p *openPart) indexes(view store.Reader, after uint64) iter.Seq2[string, blockIndex] {
	if p.inMemory == nil {
		return blockIndexes.ScanFrom(view, p.key(), p.key()+store.Number(after+1))
	}
	return func(yield func(string, blockIndex) bool) {
		_, index := packRecords(p.inMemory.records)
		yield(p.key()+store.Number(p.FirstPosition), index)
	}
}

// restoreLocation fills in an event's position, source and generation. A block stores them only where they are not its own.
func (p *openPart) restoreLocation(e *contracts.Event, blockPosition uint64) {
	e.Position = cmp.Or(e.Position, blockPosition)
	e.Cite.Source = cmp.Or(e.Cite.Source, p.sourceID)
	e.Cite.Generation = cmp.Or(e.Cite.Generation, p.generation())
}
