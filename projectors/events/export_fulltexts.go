package events

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/store"
)

const (
	// maxFullText bounds the length of one full text.
	maxFullText = 1 << 20
	// maxSessionsToReread is how many sessions a source may have for its full texts to be
	// read. The source would be read from its start once for each of those sessions.
	maxSessionsToReread = 64
)

// FullTexts reads an attempt's records again, and passes to add the original of each text that an event has truncated or masked.
// Scrubbing and masking need the originals, because truncation can leave half of a credential, which no pattern recognises.
func (ev *Events) FullTexts(ctx context.Context, a *Attempt, add func(export.FullText) error) error {
	offsetsIn := map[generationID]map[int64]bool{}
	for e := range a.Events() {
		masked := slices.ContainsFunc(textsOf(e), func(text string) bool { return strings.Contains(text, "[secret:") })
		if (e.Truncated || masked) && e.Kind != contracts.KindInjection {
			g := citedGeneration(e.Cite)
			if offsetsIn[g] == nil {
				offsetsIn[g] = map[int64]bool{}
			}
			offsetsIn[g][e.Cite.Offset] = true
		}
	}
	for _, g := range slices.SortedFunc(maps.Keys(offsetsIn), generationID.compare) {
		source := generationInfo(a.view, g.sourceID, g.number)
		if source.SessionCount > maxSessionsToReread {
			continue
		}
		r := &fullTextReader{ctx: ctx, ev: ev, view: a.view, pending: offsetsIn[g], add: add, imported: a.Imported != nil}
		if err := r.read(g.sourceID, &source); err != nil {
			return err
		}
	}
	return nil
}

// textsOf returns the texts of an event that may have been truncated or masked.
func textsOf(e *contracts.Event) []string {
	texts := []string{e.Text, e.Command, e.Path, e.Reason}
	for _, c := range e.Changes {
		texts = append(texts, c.Path, c.Removed, c.Added)
	}
	return texts
}

// fullTextReader normalizes one generation of a source from its start, until it has passed the records at some offsets.
type fullTextReader struct {
	ctx  context.Context
	ev   *Events
	view store.Reader
	// pending holds the offsets of the records that are still to be read.
	pending map[int64]bool
	add     func(export.FullText) error
	// imported is set if the source is a bundle's file of events.
	imported bool

	allBytes   contracts.Citation
	normalizer contracts.Normalizer
	output     *contracts.Output
}

var errAllRead = errors.New("all wanted records have been read")

func (r *fullTextReader) read(sourceID string, source *sourceInfo) error {
	tail := source.Chain.Tail
	adapter, _ := r.ev.adapter(source.Harness)
	r.allBytes = source.citeAll(sourceID)
	r.normalizer = adapter.NewNormalizer(tail.Path)
	r.output = contracts.NewOutput(adapter.Harness(), contracts.Session{})
	r.output.KeepWhole = true
	splitter := jsonl.Splitter{Document: tail.Framing == contracts.FramingDocument}
	err := r.ev.copyBytes(r.ctx, r.view, r.allBytes, func(piece []byte) error { return splitter.Feed(piece, source.Chain.Unchained, r) })
	if errors.Is(err, errAllRead) {
		return nil
	}
	return err
}

// Record implements [jsonl.Sink].
func (r *fullTextReader) Record(value []byte, at jsonl.Place) error {
	records, err := r.normalize(value)
	if errors.Is(err, jsonl.ErrSyntax) {
		return err
	}
	for _, record := range records {
		offset := at.Offset + int64(record.Offset)
		if !r.pending[offset] {
			continue
		}
		for i := range record.Events {
			if err := r.addChangedTexts(&record.Events[i], &record.Whole[i], offset); err != nil {
				return err
			}
		}
		delete(r.pending, offset)
	}
	if len(r.pending) == 0 {
		return errAllRead
	}
	return nil
}

func (r *fullTextReader) normalize(value []byte) ([]contracts.Record, error) {
	if !r.imported {
		return r.output.Read(r.normalizer, value)
	}
	var line export.Event
	err := jsonl.Decode(value, &line)
	stored := line.Event
	stored.Bound()
	return []contracts.Record{{Events: []contracts.Event{stored}, Whole: []contracts.Event{line.Event}}}, err
}

// addChangedTexts adds each text of the full event that differs in the stored event.
func (r *fullTextReader) addChangedTexts(stored, full *contracts.Event, offset int64) error {
	if stored.Kind == contracts.KindReasoning || stored.Kind == contracts.KindInjection {
		return nil
	}
	fullTexts := textsOf(full)
	for i, text := range textsOf(stored) {
		if text == fullTexts[i] {
			continue
		}
		fullText := export.FullText{Kept: export.Key(text), Source: r.allBytes.Source, Offset: offset, Text: contracts.ClipMiddle(fullTexts[i], maxFullText)}
		if err := r.add(fullText); err != nil {
			return err
		}
	}
	return nil
}

// Malformed implements [jsonl.Sink].
func (*fullTextReader) Malformed([]byte, jsonl.Place, string) {}

// Reread implements [jsonl.Sink].
func (r *fullTextReader) Reread(from, to int64) ([]byte, error) {
	cite := r.allBytes
	cite.Offset, cite.Length = from, to-from
	return r.ev.appendBytes(r.ctx, r.view, cite, nil)
}
