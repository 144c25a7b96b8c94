package events

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/dossier"
	"github.com/ebo/ebo/contracts/jsonl"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/store"
)

const (
	// maxWhole is the most of one text that is read again.
	maxWhole = 1 << 20
	// maxRereads is how many sessions a source may have. It would be read from its start for each of them.
	maxRereads = 64
)

// Tails returns where each of the attempt's own sources stands, copies included. One that is broken is not among them.
func (a *Attempt) Tails() (tails []contracts.Tail) {
	seen := map[string]bool{}
	for _, s := range a.all {
		if !seen[s.source] && s.from.Harness != dossier.Harness && s.from.Chain.Broken == "" {
			seen[s.source], tails = true, append(tails, s.from.Chain.Tail)
		}
	}
	return tails
}

// Copy passes on the bytes of a source's newest generation, in pieces.
func (ev *Events) Copy(ctx context.Context, views projectors.Views, source string, write func([]byte) error) error {
	s, _ := sources.Get(views[Name], source)
	return ev.answerBytes(ctx, views[Name], contracts.Citation{Source: source, Generation: s.Chain.Tail.Generation, Length: s.Chain.Tail.Size}, write)
}

// Wholes reads an attempt's records again, for the texts that its events have cut or masked. Whoever
// sanitizes needs them whole: a cut can leave half of what a pattern would have known.
func (ev *Events) Wholes(ctx context.Context, a *Attempt, add func(dossier.Whole) error) error {
	wanted := map[string]map[int64]bool{}
	for e := range a.Events() {
		masked := slices.ContainsFunc(textsOf(e), func(text string) bool { return strings.Contains(text, "[secret:") })
		if (e.Truncated || masked) && e.Kind != contracts.KindInjection {
			if wanted[e.Cite.Source] == nil {
				wanted[e.Cite.Source] = map[int64]bool{}
			}
			wanted[e.Cite.Source][e.Cite.Offset] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		if len(slices.Collect(members.Keys(a.view, id))) > maxRereads {
			continue
		}
		s, _ := sources.Get(a.view, id)
		r := &rereader{ctx: ctx, ev: ev, view: a.view, wanted: wanted[id], add: add, derived: a.Derived != nil}
		if err := r.read(id, &s); err != nil {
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
	add     func(dossier.Whole) error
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
	var line dossier.Event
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
			if err := r.add(dossier.Whole{Kept: dossier.Key(text), Source: r.all.Source, Offset: offset, Text: contracts.ClipMiddle(wholes[i], maxWhole)}); err != nil {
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
