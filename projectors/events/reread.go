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
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

const (
	// maxWhole is the most of one text that is read again.
	maxWhole = 1 << 20
	// maxRereads is how many sessions a source may have. It would be read from its start for each of them.
	maxRereads = 64
)

// ExportSources returns the generations that count for the attempt, copies included, and any others of
// its sources that the citations name. One that is broken is not among them.
func (a *Attempt) ExportSources(cited []contracts.Citation) (all []export.Source) {
	wanted := a.generations()
	for _, cite := range cited {
		_, ended := generations.Get(a.view, generationKey(cite.Source, cite.Generation))
		if ended && slices.ContainsFunc(a.all, func(s *strand) bool { return s.holds(cite) }) {
			wanted = append(wanted, generation{cite.Source, cite.Generation})
		}
	}
	slices.SortFunc(wanted, generation.compare)
	for _, g := range slices.Compact(wanted) {
		s := generationOf(a.view, g.source, g.number)
		if s.Harness == export.Harness || s.Chain.Broken != "" {
			continue
		}
		t := s.Chain.Tail
		_, earlier := generations.Get(a.view, generationKey(g.source, g.number))
		all = append(all, export.Source{
			Subject: t.Subject, Path: t.Path, Framing: t.Framing, Generation: t.Generation, Earlier: earlier, Labels: t.Labels, Binding: t.Binding,
		})
	}
	return all
}

// holds reports whether the cited generation is one that the part was retained from.
func (s *strand) holds(cite contracts.Citation) bool {
	return s.source == cite.Source && s.Retained != nil && slices.Contains(s.Retained.Generations, cite.Generation)
}

// CopySource passes on the bytes of one generation of a source, in pieces. Zero stands for the newest.
func (ev *Events) CopySource(ctx context.Context, views worker.Views, source string, generation int, write func([]byte) error) error {
	tail := generationOf(views[Name], source, generation).Chain.Tail
	return ev.answerBytes(ctx, views, contracts.Citation{Source: source, Generation: tail.Generation, Length: tail.Size}, write)
}

// FullTexts reads an attempt's records again, for the texts that its events have cut or masked. Whoever
// sanitizes needs them whole: a cut can leave half of what a pattern would have known.
func (ev *Events) FullTexts(ctx context.Context, a *Attempt, add func(export.Whole) error) error {
	wanted := map[generation]map[int64]bool{}
	for e := range a.Events() {
		masked := slices.ContainsFunc(textsOf(e), func(text string) bool { return strings.Contains(text, "[secret:") })
		if (e.Truncated || masked) && e.Kind != contracts.KindInjection {
			g := generation{e.Cite.Source, e.Cite.Generation}
			if wanted[g] == nil {
				wanted[g] = map[int64]bool{}
			}
			wanted[g][e.Cite.Offset] = true
		}
	}
	for _, g := range slices.SortedFunc(maps.Keys(wanted), generation.compare) {
		s := generationOf(a.view, g.source, g.number)
		if s.Sessions > maxRereads {
			continue
		}
		r := &rereader{ctx: ctx, ev: ev, view: a.view, wanted: wanted[g], add: add, derived: a.Imported != nil}
		if err := r.read(g.source, &s); err != nil {
			return err
		}
	}
	return nil
}

func textsOf(e *contracts.Event) []string {
	texts := []string{e.Text, e.Command, e.Path}
	for _, c := range e.Changes {
		texts = append(texts, c.Path, c.Removed, c.Added)
	}
	return texts
}

// rereader reads one source until it has passed the records at the wanted offsets.
type rereader struct {
	ctx     context.Context
	ev      *Events
	view    store.Reader
	wanted  map[int64]bool
	add     func(export.Whole) error
	derived bool

	all        contracts.Citation
	normalizer contracts.Normalizer
	out        *contracts.Output
}

var errAllRead = errors.New("all wanted records have been read")

func (r *rereader) read(id string, s *source) error {
	tail := s.Chain.Tail
	adapter, _ := r.ev.adapter(s.Harness)
	r.all = contracts.Citation{Source: id, Generation: tail.Generation, Length: tail.Size}
	r.normalizer, r.out = adapter.NewNormalizer(tail.Path), contracts.NewOutput(adapter.Harness(), contracts.Session{})
	r.out.KeepWhole = true
	splitter := jsonl.Splitter{Document: tail.Framing == contracts.FramingDocument}
	err := r.ev.copyBytes(r.ctx, r.view, r.all, func(piece []byte) error { return splitter.Feed(piece, s.Chain.Unchained, r) })
	if errors.Is(err, errAllRead) {
		return nil
	}
	return err
}

// Record implements [jsonl.Sink].
func (r *rereader) Record(value []byte, at jsonl.Place) error {
	records, err := r.records(value)
	if errors.Is(err, jsonl.ErrSyntax) {
		return err
	}
	for _, record := range records {
		offset := at.Offset + int64(record.Offset)
		for i := 0; i < len(record.Events) && r.wanted[offset]; i++ {
			if err := r.compare(&record.Events[i], &record.Whole[i], offset); err != nil {
				return err
			}
		}
		delete(r.wanted, offset)
	}
	if len(r.wanted) == 0 {
		return errAllRead
	}
	return nil
}

func (r *rereader) records(value []byte) ([]contracts.Record, error) {
	if !r.derived {
		return r.out.Read(r.normalizer, value)
	}
	var line export.Event
	err := jsonl.Decode(value, &line)
	kept := line.Event
	kept.Bound()
	return []contracts.Record{{Events: []contracts.Event{kept}, Whole: []contracts.Event{line.Event}}}, err
}

func (r *rereader) compare(kept, whole *contracts.Event, offset int64) error {
	if kept.Kind == contracts.KindReasoning || kept.Kind == contracts.KindInjection {
		return nil
	}
	wholes := textsOf(whole)
	for i, text := range textsOf(kept) {
		if text != wholes[i] {
			if err := r.add(export.Whole{Kept: export.Key(text), Source: r.all.Source, Offset: offset, Text: contracts.ClipMiddle(wholes[i], maxWhole)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Malformed implements [jsonl.Sink].
func (*rereader) Malformed([]byte, jsonl.Place, string) {}

// Reread implements [jsonl.Sink].
func (r *rereader) Reread(from, to int64) (data []byte, err error) {
	cite := r.all
	cite.Offset, cite.Length = from, to-from
	err = r.ev.copyBytes(r.ctx, r.view, cite, func(piece []byte) error {
		data = append(data, piece...)
		return nil
	})
	return data, err
}
