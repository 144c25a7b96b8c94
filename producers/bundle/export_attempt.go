package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// attemptWriter writes the folder of one attempt.
type attemptWriter struct {
	*exporter
	*export.Attempt
	sanitizer *sanitizer
	dir       string
	events    eventBuffer
	// offset is how many bytes of events have been written.
	offset int64
	// cited holds the events that assertions cite, once they are written.
	cited map[string]*contracts.Event
}

func (x *exporter) writeAttempt(attempt *export.Attempt) error {
	w := &attemptWriter{exporter: x, Attempt: attempt, sanitizer: x.root.child(), dir: attemptsDir + attempt.Row.ID, cited: map[string]*contracts.Event{}}
	for _, step := range []func() error{w.readEvents, w.writeEvents, w.writeSources, w.writeResults} {
		if err := step(); err != nil {
			return err
		}
	}
	x.totals.add(&attempt.Row)
	for i := range attempt.Assertions {
		x.report.Add(&attempt.Assertions[i], w.cited)
	}
	return nil
}

// hasSources reports whether the attempt is exported with its native records, as in an internal bundle.
func (w *attemptWriter) hasSources() bool { return len(w.Sources) > 0 }

// readEvents reads all events before any is written, as a later event may reveal that an earlier one holds a secret.
func (w *attemptWriter) readEvents() error {
	full := fullTexts{texts: map[export.FullText]string{}}
	for w.piece.FullText != nil {
		text := w.take().FullText
		if !full.add(text) {
			w.sanitizer.Learn(text.Text) // No event will have this text, but it may reveal a secret.
		}
	}
	for w.piece.Event != nil {
		e := w.take().Event
		full.restore(e)
		if w.sanitizer.class != contracts.ShareInternal {
			w.sanitizer.LearnEvent(&e.Event)
			w.sanitizer.withhold(&e.Event)
		}
		if err := w.events.add(e); err != nil {
			return err
		}
	}
	if w.sanitizer.class != contracts.ShareInternal {
		w.sanitizer.ID(w.Row.Session)
		w.sanitizer.Count(unmappedRecord, w.Row.Records.Unmapped)
		w.sanitizer.Count(malformedRecord, w.Row.Records.Malformed)
	}
	return nil
}

func (w *attemptWriter) writeEvents() error {
	for evidence := range evidenceOf(w.Attempt) {
		w.cited[evidence.Event] = nil
	}
	sum := sha256.New()
	err := w.Write(w.dir+eventsFile, func(out io.Writer) error {
		for batch, err := range w.events.batches() {
			if err == nil {
				err = w.writeBatch(io.MultiWriter(out, sum), batch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	w.events = eventBuffer{}
	for _, e := range w.cited {
		if e != nil && !w.hasSources() {
			e.Cite.Source = w.importedSourceID(hex.EncodeToString(sum.Sum(nil)))
		}
	}
	return err
}

func (w *attemptWriter) writeBatch(out io.Writer, events []*export.Event) error {
	if !w.hasSources() {
		for _, e := range events {
			e.Cite = nil
		}
	}
	w.sanitizer.sanitizeEvents(events)
	for _, e := range events {
		if !w.hasSources() {
			e.Truncated = isTruncated(e)
		}
		length, err := writeLine(out, e)
		if err != nil {
			return err
		}
		e.Event.Cite = contracts.Citation{Generation: 1, Offset: w.offset, Length: length}
		if w.hasSources() {
			e.Event.Cite = *e.Cite
		}
		if _, cited := w.cited[e.ID]; cited {
			w.cited[e.ID] = &e.Event
		}
		w.offset += length + 1
	}
	return nil
}

func isTruncated(e *export.Event) bool {
	hasEllipsis := func(text string) bool { return strings.Contains(text, "\n…\n") }
	return hasEllipsis(e.Text) || hasEllipsis(e.Command) ||
		slices.ContainsFunc(e.Changes, func(c contracts.Change) bool { return hasEllipsis(c.Removed) || hasEllipsis(c.Added) })
}

// importedSourceID returns the source id that the attempt's file with this digest will have once it is imported.
func (w *attemptWriter) importedSourceID(sha256 string) string {
	return contracts.SourceID(export.Subject(w.Row.ID, sha256))
}

// writeSources writes the native sources of an internal bundle. For any other bundle it writes only the diff.
func (w *attemptWriter) writeSources() error {
	copyBytes := func(out io.Writer) (err error) {
		for w.piece.Bytes != nil && err == nil {
			_, err = out.Write(w.take().Bytes)
		}
		return err
	}
	var diff string
	for w.piece.Source != "" {
		id := w.take().Source
		if w.hasSources() {
			if err := w.Write(sourcesDir+id, copyBytes); err != nil {
				return err
			}
			continue
		}
		var patch strings.Builder
		_ = copyBytes(&patch) // Writing to a builder cannot fail.
		diff = patch.String()
		if w.sanitizer.class != contracts.ShareInternal {
			w.sanitizer.Learn(diff)
			diff = w.sanitizer.Document(diff)
		}
	}
	if w.hasSources() || w.Run == nil || w.Run.Diff == nil {
		return nil
	}
	w.Run.Diff.Source = ""
	if diff == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(diff))
	w.Run.Diff.Source = w.importedSourceID(hex.EncodeToString(sum[:]))
	return w.Write(w.dir+diffFile, func(out io.Writer) error {
		_, err := io.WriteString(out, diff)
		return err
	})
}

func (w *attemptWriter) writeResults() error {
	w.Row.Derived = nil
	if !w.hasSources() {
		for evidence := range evidenceOf(w.Attempt) {
			evidence.Cite = contracts.Citation{}
			if w.cited[evidence.Event] != nil {
				evidence.Cite = w.cited[evidence.Event].Cite
			}
		}
	}
	if w.sanitizer.class != contracts.ShareInternal {
		w.sanitizeResults()
	}
	return w.WriteJSON(w.dir+attemptFile, w.Attempt)
}

func (w *attemptWriter) sanitizeResults() {
	row := &w.Row
	for key, value := range row.Labels {
		if secrets.NamesSecret(key, value) {
			row.Labels[key] = w.sanitizer.Pseudonym("name", value)
			w.sanitizer.Count(scrub.Secret, 1)
		}
	}
	// A decision on an abstention refers to an id that is derived from the judge's names. Sanitizing may change those names, and so the id.
	var unflagged []string
	for i := range w.Judgments {
		unflagged = append(unflagged, contracts.UnflaggedID(row.ID, w.Judgments[i].Author()))
	}
	original := slices.Clone(w.Assertions)
	w.sanitizer.sanitize(w.Attempt)
	for i, d := range w.Decisions {
		if at := slices.Index(unflagged, d.Assertion); at >= 0 {
			w.Decisions[i].Assertion = contracts.UnflaggedID(row.ID, w.Judgments[at].Author())
		}
	}
	if w.Run != nil {
		row.Project = new(w.Run.Study + "/" + w.Run.Task)
	}
	for i, a := range w.Assertions {
		// A public bundle drops a finding's rationale, which may quote a command, so the rule's definition takes its place.
		// The alternative can be restored, as it is the same for all findings of a rule.
		at := slices.IndexFunc(w.totals.Rules, func(r contracts.Rule) bool { return r.ID == a.Rule })
		if at >= 0 && a.Rationale == "" {
			w.Assertions[i].Rationale = w.totals.Rules[at].Definition
			w.Assertions[i].Alternative = w.sanitizer.Document(original[i].Alternative)
		}
	}
}

// evidenceOf yields the evidence of an attempt's assertions and judgments.
func evidenceOf(attempt *export.Attempt) iter.Seq[*contracts.Evidence] {
	var lists [][]contracts.Evidence
	for i := range attempt.Assertions {
		lists = append(lists, attempt.Assertions[i].Evidence)
	}
	for i := range attempt.Judgments {
		lists = append(lists, attempt.Judgments[i].Evidence)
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
