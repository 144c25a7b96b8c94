package events

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

var buffers = sync.Pool{New: func() any { return new([streams.ChunkSize + 4096]byte) }}

func (ev *Events) apply(ctx context.Context, b *store.Batch, m *streams.Message) error {
	if commands, ok := streams.Fact(m, contracts.FactChecks); ok {
		checkCommands.Set(b, "", commands)
		b.TouchAll(m.Position)
	}
	if d, ok := streams.Fact(m, export.FactResults); ok {
		return ev.applyDerived(ctx, b, m, &d)
	}
	if e, ok := streams.Fact(m, contracts.FactErasure); ok {
		applyErasure(b, e.Sessions, m.Position)
	}
	tokens, native := strings.CutPrefix(m.Subject, contracts.NativeSubjects)
	if !native {
		return nil
	}
	in := &intake{ctx: ctx, ev: ev, b: b, position: m.Position, id: contracts.SourceID(m.Subject), changed: map[string]bool{}}
	in.source, _ = sources.Get(b, in.id)
	before := in.source
	buf := buffers.Get().(*[streams.ChunkSize + 4096]byte)
	defer buffers.Put(buf)
	tail := &in.source.Chain.Tail
	data, fresh, err := in.source.Chain.NextTrusted(m, buf[:0], func(write func([]byte) error) error {
		return ev.copyBytes(ctx, b, in.cite(0, int(tail.Size)), write)
	})
	if err != nil {
		return err
	}
	if fresh {
		harness, _, _ := strings.Cut(tokens, ".")
		in.source = source{Harness: harness, Chain: in.source.Chain}
		if before.Chain.Tail.Position != 0 {
			in.retain(before)
		}
	} else {
		in.reading, _ = readings.Get(b, in.id)
	}
	if len(data) > 0 {
		chunks.Set(b, generationKey(in.id, tail.Generation)+store.Number(tail.Size), chunk{Position: m.Position, Offset: tail.Size - int64(len(data))})
	}
	if err := in.read(data, !m.Chained()); err != nil {
		return err
	}
	if in.source.broken() != before.broken() || !maps.Equal(tail.Labels, before.Chain.Tail.Labels) {
		for key := range members.Keys(b, in.id) {
			in.changed[key[idLength:]] = true
		}
	}
	in.save()
	return nil
}

func generationKey(source string, generation int) string { return source + store.Number(generation) }

// save stores what the message gave, and touches the attempts that it may change.
func (in *intake) save() {
	b := in.b
	for _, g := range in.gathered {
		g.save(b, in.id, in.position)
		if g.inherited != nil {
			g.inherited.part.Session = g.part.Session
			g.inherited.save(b, inheritedSlot(in.id), in.position)
			g.inherited.release()
		}
		if in.changed[g.id] = true; g.part.Parent != g.parentBefore {
			in.adopt(g.id)
		}
		g.release()
	}
	sources.Set(b, in.id, in.source)
	readings.Set(b, in.id, in.reading)
	in.receipt.Source = in.id
	receipts.Set(b, store.Number(in.position), in.receipt)
	for _, id := range related(b, slices.Collect(maps.Keys(in.changed))...) {
		b.Touch(rootOf(b, id), in.position)
	}
}
