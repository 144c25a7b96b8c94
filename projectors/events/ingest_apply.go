package events

import (
	"context"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// apply updates the view for a message that holds no native bytes.
func (ev *Events) apply(ctx context.Context, b *store.Batch, m *streams.Message) error {
	if commands, ok := streams.Fact(m, contracts.FactChecks); ok {
		checkCommands.Set(b, "", commands)
		b.TouchAll(m.Position)
	}
	ev.applyPrices(b, m)
	if imported, ok := streams.Fact(m, export.FactResults); ok {
		return ev.applyImported(ctx, b, m, &imported)
	}
	if erasure, ok := streams.Fact(m, contracts.FactErasure); ok {
		applyErasure(b, erasure.Sessions, m.Position)
	}
	return nil
}

// ingester applies one message of one source to the view.
type ingester struct {
	ev       *Events
	batch    *store.Batch
	position uint64

	sourceID string
	*storedSource
	harness *contracts.Harness
	receipt query.Receipt

	// updates holds what the message adds to each session, by the session's native id.
	updates map[string]*partUpdate
	// changedSessions holds the ids of the sessions whose attempts must be marked as changed.
	changedSessions map[string]bool
	// newSessions holds the sessions whose first record is in the JSON value that is being read.
	// It stays empty in a source's first generation.
	newSessions []*partUpdate
}

// Apply implements [worker.Prepared].
func (p *parsedMessage) Apply(b *store.Batch) error {
	defer p.release()
	in := &ingester{
		ev: p.ev, batch: b, position: p.position, sourceID: p.sourceID, storedSource: p.stored, harness: p.harness,
		updates: map[string]*partUpdate{}, changedSessions: map[string]bool{},
	}
	before := in.source
	if p.startsGeneration {
		*in.storedSource = storedSource{source: sourceInfo{Harness: p.harnessName}}
	}
	in.source.Chain, in.source.NormalizerError = p.state.chain, p.state.normalizerError
	in.parser.Splitter, in.parser.Normalizer = p.state.splitter, p.state.normalizer
	if p.startsGeneration && before.Chain.Tail.Position != 0 {
		in.endGeneration(before)
	}
	tail := &in.source.Chain.Tail
	if p.length > 0 {
		key := generationKey(in.sourceID, tail.Generation) + store.Number(tail.Size)
		chunks.Set(b, key, chunk{Position: p.position, Offset: tail.Size - int64(p.length)})
	}
	in.addValues(p.values)
	// A source's faults and labels concern all of its sessions.
	if in.source.brokenReason() != before.brokenReason() || !maps.Equal(tail.Labels, before.Chain.Tail.Labels) {
		for key := range sourceSessions.Keys(b, in.sourceID) {
			in.changedSessions[key[idLength:]] = true
		}
	}
	in.save()
	return nil
}

// save stores what the message gave, and marks each attempt that the message may have changed.
func (in *ingester) save() {
	b := in.batch
	for _, u := range in.updates {
		u.save(b, in.sourceID, in.position)
		if u.inherited != nil {
			u.inherited.part.Session = u.part.Session
			u.inherited.save(b, inheritedSlot(in.sourceID), in.position)
			u.inherited.release()
		}
		in.changedSessions[u.sessionID] = true
		if u.part.Parent != u.previousParent {
			in.updateParent(u.sessionID)
		}
		u.release()
	}
	sources.Set(b, in.sourceID, in.source)
	parserStates.Set(b, in.sourceID, in.parser)
	in.receipt.Source = in.sourceID
	receipts.Set(b, store.Number(in.position), in.receipt)
	for _, sessionID := range withRelatives(b, slices.Collect(maps.Keys(in.changedSessions))...) {
		b.Touch(rootOf(b, sessionID), in.position)
	}
}
