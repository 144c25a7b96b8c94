package events

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

type messageBuffer [streams.ChunkSize + 4096]byte

var messageBuffers = sync.Pool{New: func() any { return new(messageBuffer) }}

// apply updates the view for one message of the log.
func (ev *Events) apply(ctx context.Context, b *store.Batch, m *streams.Message) error {
	if commands, ok := streams.Fact(m, contracts.FactChecks); ok {
		checkCommands.Set(b, "", commands)
		b.TouchAll(m.Position)
	}
	applyPrices(b, m)
	if imported, ok := streams.Fact(m, export.FactResults); ok {
		return ev.applyImported(ctx, b, m, &imported)
	}
	if erasure, ok := streams.Fact(m, contracts.FactErasure); ok {
		applyErasure(b, erasure.Sessions, m.Position)
	}
	if tokens, isNative := strings.CutPrefix(m.Subject, contracts.NativeSubjects); isNative {
		harness, _, _ := strings.Cut(tokens, ".")
		return ev.applyNative(ctx, b, m, harness)
	}
	return nil
}

// ingester applies one message of one source to the view.
type ingester struct {
	ctx      context.Context
	ev       *Events
	batch    *store.Batch
	position uint64

	sourceID string
	source   sourceInfo
	parser   parserState
	receipt  query.Receipt

	harness    *contracts.Harness
	normalizer contracts.Normalizer
	output     *contracts.Output

	// updates holds what the message adds to each session, by the session's native id.
	updates map[string]*partUpdate
	// changedSessions holds the ids of the sessions whose attempts must be marked as changed.
	changedSessions map[string]bool
	// newSessions holds the sessions whose first record is in the JSON value that is being read.
	// It stays empty in a source's first generation.
	newSessions []*partUpdate
}

// applyNative ingests a message that holds a range of a source's bytes.
func (ev *Events) applyNative(ctx context.Context, b *store.Batch, m *streams.Message, harness string) error {
	in := &ingester{
		ctx: ctx, ev: ev, batch: b, position: m.Position, sourceID: contracts.SourceID(m.Subject),
		updates: map[string]*partUpdate{}, changedSessions: map[string]bool{},
	}
	in.source, _ = sources.Get(b, in.sourceID)
	before := in.source
	buf := messageBuffers.Get().(*messageBuffer)
	defer messageBuffers.Put(buf)
	tail := &in.source.Chain.Tail
	data, startsGeneration, err := in.source.Chain.NextTrusted(m, buf[:0], func(write func([]byte) error) error {
		return ev.copyBytes(ctx, b, in.cite(0, int(tail.Size)), write)
	})
	if err != nil {
		return err
	}
	if startsGeneration {
		in.source = sourceInfo{Harness: harness, Chain: in.source.Chain}
		if before.Chain.Tail.Position != 0 {
			in.endGeneration(before)
		}
	} else {
		in.parser, _ = parserStates.Get(b, in.sourceID)
	}
	if len(data) > 0 {
		key := generationKey(in.sourceID, tail.Generation) + store.Number(tail.Size)
		chunks.Set(b, key, chunk{Position: m.Position, Offset: tail.Size - int64(len(data))})
	}
	if err := in.read(data, !m.Chained()); err != nil {
		return err
	}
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
