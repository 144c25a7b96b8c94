package events

import (
	"bytes"
	"errors"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	// maxSessionsToReread is how many sessions a source may have to be normalized
	// from its start. That would be done once for each of those sessions.
	maxSessionsToReread = 64
	// maxReplays is how many replays a record reader keeps.
	maxReplays = 16
)

// wholeEvent returns a stored event with its texts neither cut nor masked, or nil if its record does not give that event again.
// Most records can be normalized by themselves. The others need the records before them, or the document around them.
func (r *recordReader) wholeEvent(e *contracts.Event) (*contracts.Event, error) {
	data, err := r.bytesAt(e.Cite)
	if err != nil {
		return nil, err
	}
	alone, _ := r.newReplay(citedGeneration(e.Cite)).normalize(data)
	for i := range alone {
		if whole := wholeIn(&alone[i], e); whole != nil {
			return whole, nil
		}
	}
	record, err := r.replayTo(citedGeneration(e.Cite), e.Cite.Offset)
	return wholeIn(&record, e), err
}

// wholeIn returns the whole form of the record's event that keeps the same texts as a stored one.
func wholeIn(record *contracts.Record, stored *contracts.Event) *contracts.Event {
	for i := range record.Events {
		if e := &record.Events[i]; e.Kind == stored.Kind && e.Origin.Part == stored.Origin.Part && slices.Equal(textsOf(e), textsOf(stored)) {
			return &record.Whole[i]
		}
	}
	return nil
}

// replay normalizes one generation of a source again, one message at a time. It implements [jsonl.Sink].
type replay struct {
	reader     *recordReader
	generation generationID
	source     sourceInfo
	splitter   jsonl.Splitter
	normalizer contracts.Normalizer
	output     *contracts.Output
	// records holds, by their offsets, those that were completed by the messages since the one with the offset from.
	records map[int64]contracts.Record
	from    int64
}

func (r *recordReader) newReplay(g generationID) *replay {
	p := &replay{reader: r, generation: g, source: generationInfo(r.view, g.sourceID, g.number), records: map[int64]contracts.Record{}}
	adapter, _ := r.ev.adapter(p.source.Harness)
	p.splitter.Document = p.source.Chain.Tail.Framing == contracts.FramingDocument
	p.normalizer = adapter.NewNormalizer(p.source.Chain.Tail.Path)
	p.output = contracts.NewOutput(adapter.Harness(), contracts.Session{})
	p.output.KeepWhole = true
	return p
}

// replayTo returns the record at an offset, with its Whole events. The record is empty if there is none.
func (r *recordReader) replayTo(g generationID, offset int64) (contracts.Record, error) {
	p, err := r.replayBefore(g, offset)
	if err != nil {
		return contracts.Record{}, err
	}
	if p.splitter.Start <= offset {
		clear(p.records)
		p.from = offset
	}
	for p.splitter.Start <= offset && p.splitter.Size < p.source.Chain.Tail.Size {
		piece, err := r.restOfMessage(g, p.splitter.Size)
		if err == nil {
			// The records may point into the bytes, and the reader uses its buffer again.
			err = p.splitter.Feed(bytes.Clone(piece), p.source.Chain.Unchained, p)
		}
		if err != nil {
			return contracts.Record{}, err
		}
	}
	return p.records[offset], nil
}

// replayBefore returns a replay that has, or will come to, the record at an offset.
func (r *recordReader) replayBefore(g generationID, offset int64) (*replay, error) {
	i := slices.IndexFunc(r.replays, func(p *replay) bool { return p.generation == g })
	if i >= 0 {
		p := *moveToFront(r.replays, i)
		if p.from <= offset && (p.source.SessionCount <= maxSessionsToReread || offset < p.splitter.Start) {
			return p, nil
		}
		r.replays = r.replays[1:]
	}
	p := r.newReplay(g)
	r.replays = slices.Insert(r.replays[:min(len(r.replays), maxReplays-1)], 0, p)
	if p.source.SessionCount <= maxSessionsToReread {
		return p, nil
	}
	start, err := sectionStart(func(from, to int64, write func([]byte) error) error {
		data, err := p.Reread(from, to)
		return errors.Join(err, write(data))
	}, offset)
	if errors.Is(err, errSectionTooLong) {
		return p, nil
	}
	p.splitter.Start, p.splitter.Size, p.from = start, start, start
	return p, err
}

// normalize reads one JSON value. The records are valid until the next call.
func (p *replay) normalize(value []byte) ([]contracts.Record, error) {
	if p.source.Harness != export.Harness {
		return p.output.Read(p.normalizer, value)
	}
	// The source is a bundle's file of events.
	var line export.Event
	err := jsonl.Decode(value, &line)
	stored := line.Event
	stored.Bound()
	return []contracts.Record{{Events: []contracts.Event{stored}, Whole: []contracts.Event{line.Event}}}, err
}

// Record implements [jsonl.Sink].
func (p *replay) Record(value []byte, at jsonl.Place) error {
	records, err := p.normalize(value)
	if errors.Is(err, jsonl.ErrSyntax) {
		return err
	}
	if at.Offset+int64(len(value)) <= p.from {
		return nil
	}
	p.from = min(p.from, at.Offset)
	for _, record := range records {
		record.Events = slices.Clone(record.Events)
		p.records[at.Offset+int64(record.Offset)] = record
	}
	return nil
}

// Malformed implements [jsonl.Sink].
func (*replay) Malformed([]byte, jsonl.Place, string) {}

// Reread implements [jsonl.Sink].
func (p *replay) Reread(from, to int64) ([]byte, error) {
	cite := contracts.Citation{Source: p.generation.sourceID, Generation: p.generation.number, Offset: from, Length: to - from}
	data, err := p.reader.bytesAt(cite)
	return bytes.Clone(data), err
}
