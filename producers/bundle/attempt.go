package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// folder is one attempt on its way into a bundle.
type folder struct {
	*exporter
	*export.Attempt
	s      *sanitizer
	dir    string
	events []*export.Event
	// cited holds the events that assertions cite, once they are written.
	cited map[string]*contracts.Event
}

func (x *exporter) attempt(d *export.Attempt) error {
	f := &folder{exporter: x, Attempt: d, s: x.root.child(), dir: attemptsDir + d.Row.ID, cited: map[string]*contracts.Event{}}
	f.readEvents()
	for _, step := range []func() error{f.writeEvents, f.writeSources, f.writeResults} {
		if err := step(); err != nil {
			return err
		}
	}
	x.totals.add(&d.Row)
	for i := range d.Assertions {
		x.report.Add(&d.Assertions[i], f.cited)
	}
	return nil
}

// exact reports whether the attempt goes with its own records.
func (f *folder) exact() bool { return len(f.Sources) > 0 }

// readEvents reads all of them before any is written, as a later one may show what an earlier one holds.
func (f *folder) readEvents() {
	whole := wholes{texts: map[export.Whole]string{}}
	for f.piece.Whole != nil {
		w := f.take().Whole
		if !whole.add(w) {
			f.s.Learn(w.Text) // no event will have it
		}
	}
	for f.piece.Event != nil {
		e := f.take().Event
		f.events = append(f.events, e)
		whole.restore(e)
		if f.s.class != contracts.ShareInternal {
			f.s.LearnEvent(&e.Event)
			f.s.withhold(&e.Event)
		}
	}
	if f.s.class != contracts.ShareInternal {
		f.s.ID(f.Row.Session)
		f.s.Count(unmappedRecord, f.Row.Records.Unmapped)
		f.s.Count(malformedRecord, f.Row.Records.Malformed)
	}
}

func (f *folder) writeEvents() error {
	for evidence := range evidenceOf(f.Attempt) {
		f.cited[evidence.Event] = nil
	}
	sum := sha256.New()
	err := f.Write(f.dir+eventsFile, func(out io.Writer) error {
		var offset int64
		for _, e := range f.events {
			native := e.Cite
			if !f.exact() {
				e.Cite = nil
			}
			f.s.clean(e)
			if !f.exact() {
				e.Truncated = isCut(e)
			}
			length, err := writeLine(io.MultiWriter(out, sum), e)
			if err != nil {
				return err
			}
			if e.Event.Cite = (contracts.Citation{Generation: 1, Offset: offset, Length: length}); f.exact() {
				e.Event.Cite = *native
			}
			if _, cited := f.cited[e.ID]; cited {
				f.cited[e.ID] = &e.Event
			}
			offset += length + 1
		}
		return nil
	})
	f.events = nil
	for _, e := range f.cited {
		if e != nil && !f.exact() {
			e.Cite.Source = f.storedAs(hex.EncodeToString(sum.Sum(nil)))
		}
	}
	return err
}

func isCut(e *export.Event) bool {
	cut := func(text string) bool { return strings.Contains(text, "\n…\n") }
	return cut(e.Text) || cut(e.Command) || slices.ContainsFunc(e.Changes, func(c contracts.Change) bool { return cut(c.Removed) || cut(c.Added) })
}

// storedAs returns the id that the attempt's file with this digest has as a source, once it is imported.
func (f *folder) storedAs(sha256 string) string {
	return contracts.SourceID(export.Subject(f.Row.ID, sha256))
}

// writeSources writes the exact bytes of an internal bundle, and otherwise the only source that is sent: the diff.
func (f *folder) writeSources() error {
	copyBytes := func(out io.Writer) (err error) {
		for f.piece.Bytes != nil && err == nil {
			_, err = out.Write(f.take().Bytes)
		}
		return err
	}
	var diff string
	for f.piece.Source != "" {
		if id := f.take().Source; f.exact() {
			if err := f.Write(sourcesDir+id, copyBytes); err != nil {
				return err
			}
			continue
		}
		var patch strings.Builder
		_ = copyBytes(&patch) // a builder takes all
		if diff = patch.String(); f.s.class != contracts.ShareInternal {
			f.s.Learn(diff)
			diff = f.s.Document(diff)
		}
	}
	if f.exact() || f.Run == nil || f.Run.Diff == nil {
		return nil
	}
	if f.Run.Diff.Source = ""; diff == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(diff))
	f.Run.Diff.Source = f.storedAs(hex.EncodeToString(sum[:]))
	return f.Write(f.dir+diffFile, func(out io.Writer) error { _, err := io.WriteString(out, diff); return err })
}

func (f *folder) writeResults() error {
	f.Row.Derived = nil
	if !f.exact() {
		for evidence := range evidenceOf(f.Attempt) {
			if evidence.Cite = (contracts.Citation{}); f.cited[evidence.Event] != nil {
				evidence.Cite = f.cited[evidence.Event].Cite
			}
		}
	}
	if f.s.class != contracts.ShareInternal {
		f.sanitizeResults()
	}
	return f.WriteJSON(f.dir+attemptFile, f.Attempt)
}

func (f *folder) sanitizeResults() {
	row := &f.Row
	for key, value := range row.Labels {
		if secrets.NamesSecret(key, value) {
			row.Labels[key] = f.s.Pseudonym("name", value)
			f.s.Count(scrub.Secret, 1)
		}
	}
	// The id of the claim that a judge rightly abstained is made of names, which may be about to change.
	var unflagged []string
	for i := range f.Judgments {
		unflagged = append(unflagged, contracts.UnflaggedID(row.ID, f.Judgments[i].Author()))
	}
	made := slices.Clone(f.Assertions)
	f.s.clean(f.Attempt)
	for i, d := range f.Decisions {
		if at := slices.Index(unflagged, d.Assertion); at >= 0 {
			f.Decisions[i].Assertion = contracts.UnflaggedID(row.ID, f.Judgments[at].Author())
		}
	}
	if f.Run != nil {
		row.Project = new(f.Run.Study + "/" + f.Run.Task)
	}
	for i, a := range f.Assertions {
		// A rule's rationale may quote a command. Its definition says the same without, and its alternative is the same for all.
		if at := slices.IndexFunc(f.totals.Rules, func(r contracts.Rule) bool { return r.ID == a.Rule }); at >= 0 && a.Rationale == "" {
			f.Assertions[i].Rationale, f.Assertions[i].Alternative = f.totals.Rules[at].Definition, f.s.Document(made[i].Alternative)
		}
	}
}

// evidenceOf yields all that an attempt's assertions and judgments cite.
func evidenceOf(d *export.Attempt) func(yield func(*contracts.Evidence) bool) {
	var lists [][]contracts.Evidence
	for i := range d.Assertions {
		lists = append(lists, d.Assertions[i].Evidence)
	}
	for i := range d.Judgments {
		lists = append(lists, d.Judgments[i].Evidence)
	}
	return func(yield func(*contracts.Evidence) bool) {
		for _, list := range lists {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}
