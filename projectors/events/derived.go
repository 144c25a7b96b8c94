package events

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// An attempt that came in a bundle has results in the place of records. Its file of events is stored
// as a source that no normalizer reads, and a fact then makes that the attempt's. It counts only while
// the log has no records of the attempt's own.
const (
	derived store.Table[export.Imported]     = 'd' // attempt
	counted store.Table[map[string][]string] = 'e' // attempt: the events behind each observation
)

const derivedBlock = 500

func eventsSource(d *export.Imported) string {
	return contracts.SourceID(export.Subject(d.Row.ID, d.Events))
}

// applyDerived passes over a fact that is not whole, as any publisher can append one.
func (ev *Events) applyDerived(ctx context.Context, b *store.Batch, m *streams.Message, d *export.Imported) error {
	id, source := d.Row.ID, eventsSource(d)
	stored, _ := sources.Get(b, source)
	tail := stored.Chain.Tail
	if len(id) != idLength || m.Subject != contracts.FactSubject(export.FactResults, id) || d.Row.Derived == nil ||
		tail.Position == 0 || tail.SHA256 != d.Events || stored.broken() != "" || tail.Framing != contracts.FramingBytes {
		return nil
	}
	if whole, err := ev.completeDerived(ctx, b, d); !whole {
		return err
	}
	if before, known := derived.Get(b, id); known {
		heldPart.deleteBlocks(b, id+eventsSource(&before))
	}
	if _, known := sessions.Get(b, id); !known {
		sessions.Set(b, id, session{Harness: d.Row.Harness, NativeID: d.Row.Session, Derived: true})
	}
	r := &derivedReader{b: b, row: &d.Row, counted: map[string][]string{}, next: contracts.Citation{Source: source, Generation: tail.Generation}}
	if err := ev.copyBytes(ctx, b, contracts.Citation{Source: source, Generation: tail.Generation, Length: tail.Size}, r.read); err != nil {
		return err
	}
	r.flush()
	derived.Set(b, id, *d)
	counted.Set(b, id, r.counted)
	hold(b, id, source)
	if d.Diff != "" {
		hold(b, id, contracts.SourceID(export.Subject(id, d.Diff)))
	}
	touchForks(b, []string{id}, m.Position)
	b.Touch(id, m.Position)
	return nil
}

// completeDerived reads the lines and assertions that were too many for the fact, and reports whether it has all.
func (ev *Events) completeDerived(ctx context.Context, b *store.Batch, d *export.Imported) (whole bool, err error) {
	if d.File == "" {
		return true, nil
	}
	source := contracts.SourceID(export.Subject(d.Row.ID, d.File))
	stored, _ := sources.Get(b, source)
	tail := stored.Chain.Tail
	if tail.SHA256 != d.File || stored.broken() != "" {
		return false, nil
	}
	var data []byte
	err = ev.copyBytes(ctx, b, contracts.Citation{Source: source, Generation: tail.Generation, Length: tail.Size}, func(piece []byte) error {
		data = append(data, piece...)
		return nil
	})
	var results export.Results
	if err != nil || json.Unmarshal(data, &results) != nil {
		return false, err
	}
	d.Lines, d.Assertions = results.Lines, results.Assertions
	hold(b, d.Row.ID, source)
	return true, nil
}

// heldPart is the part of a source that no normalizer reads.
var heldPart part

// hold lists a source among an attempt's, without any records.
func hold(b *store.Batch, attempt, source string) {
	if _, known := sources.Get(b, source); known {
		members.Set(b, source+attempt, struct{}{})
		parts.Set(b, attempt+source, heldPart)
	}
}

// derivedReader stores a file of events in blocks, where a search finds them as it does any others.
type derivedReader struct {
	b       *store.Batch
	row     *contracts.Attempt
	counted map[string][]string
	// next is where the next line starts, and torn what has been read of it.
	next  contracts.Citation
	torn  []byte
	block block
}

func (r *derivedReader) read(piece []byte) error {
	for line := range bytes.Lines(piece) {
		if r.torn = append(r.torn, line...); line[len(line)-1] == '\n' {
			r.add(r.torn[:len(r.torn)-1])
			r.next.Offset, r.torn = r.next.Offset+int64(len(r.torn)), r.torn[:0]
		}
	}
	return nil
}

func (r *derivedReader) add(line []byte) {
	var read export.Event
	if json.Unmarshal(line, &read) != nil || len(read.ID) != idLength {
		return
	}
	e := read.Event
	e.Bound()
	e.Attempt, e.Harness, e.Cite, e.Cite.Length = r.row.ID, r.row.Harness, r.next, int64(len(line))
	e.Family, e.Phase = e.Kind.Class()
	for _, name := range read.Counts {
		r.counted[name] = append(r.counted[name], e.ID)
	}
	// An event is found by the start of its id, which for a subagent's is not the attempt's.
	if stem := e.ID[:contracts.EventIDStem] + r.row.ID[contracts.EventIDStem:]; stem != r.row.ID {
		if _, known := sessions.Get(r.b, stem); !known {
			sessions.Set(r.b, stem, session{Parent: r.row.ID, Derived: true})
		}
	}
	if r.block = append(r.block, e); len(r.block) == derivedBlock {
		r.flush()
	}
}

func (r *derivedReader) flush() {
	if len(r.block) > 0 {
		heldPart.setBlock(r.b, r.row.ID+r.next.Source+store.Number(r.block[0].Cite.Offset), r.block)
		r.block = r.block[:0]
	}
}

// openDerived makes the attempt the one that a bundle gave, and returns nil if none did.
func (a *Attempt) openDerived() *Attempt {
	d, known := derived.Get(a.view, a.Row.ID)
	if !known {
		return nil
	}
	a.Imported, a.Row, a.Capabilities, a.events = &d, d.Row, d.Capabilities, a.derivedEvents
	return a
}

func (a *Attempt) derivedEvents(yield func(*contracts.Event) bool) {
	for _, events := range blocks.Scan(a.view, heldPart.blockKey(a.Row.ID+eventsSource(a.Imported))) {
		for i := range events {
			if !yield(&events[i]) {
				return
			}
		}
	}
}

// ImportedEvidence returns the ids of the events behind each observation of a derived attempt.
func (a *Attempt) ImportedEvidence() map[string][]string {
	all, _ := counted.Get(a.view, a.Row.ID)
	return all
}
