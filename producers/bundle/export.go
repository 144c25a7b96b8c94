package bundle

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/producers/bundle/internal/fields"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// Report is the page for people, which the caller lays out.
type Report interface {
	// Add offers a sanitized assertion, with the events that it cites.
	Add(a *contracts.Assertion, cited map[string]*contracts.Event)
	// Write writes the page. Whatever else it shows must first pass through the sanitizer.
	Write(out io.Writer, s Sanitizer) error
}

// Sanitizer makes a report's own figures fit for the bundle.
type Sanitizer struct{ s *sanitizer }

// Name returns what the bundle has for the name of a group, such as a condition or a tool.
func (s Sanitizer) Name(name string) string {
	if s.s.class == contracts.ShareInternal {
		return name
	}
	return s.s.name(name)
}

// Figures sanitizes, under a pointer, the reasons and remarks that go with numbers.
func (s Sanitizer) Figures(pointer any) {
	if s.s.class == contracts.ShareInternal {
		return
	}
	fields.Rewrite(pointer, func(class fields.Class, _, text string) string {
		if class == fields.Unlisted || class == fields.Own {
			if class = fields.Own; strings.Contains(text, " ") {
				class = fields.Remark
			}
		}
		return s.s.field(class, text)
	})
}

// Exported is what an export made.
type Exported struct {
	seal.Sealed `json:",inline"`
	Attempts    int `json:"attempts"`
}

// ErrNoAttempts is the error of an export that would be empty.
var ErrNoAttempts = errors.New("there is no attempt to export")

// exporter turns the pieces of dossiers into files. It holds one attempt at a time.
type exporter struct {
	*seal.Writer
	root   *sanitizer
	report Report
	totals totals

	next func() (export.Piece, error, bool)
	// piece is the next one, and empty at the end or once reading has failed.
	piece  export.Piece
	failed error
}

// Export writes the dossiers as a bundle. If it fails, nothing is left.
func Export(ctx context.Context, pieces iter.Seq2[export.Piece, error], report Report, o seal.Options) (*Exported, error) {
	o.Kind = Kind
	w, err := seal.Create(o)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	next, stop := iter.Pull2(pieces)
	defer stop()
	x := &exporter{Writer: w, root: newSanitizer(w.Scrubber, o.Policy.Class), report: report, next: next}
	// A failure to read makes a piece seem to be missing, so it is the one to tell.
	if err := x.all(ctx); x.failed != nil {
		return nil, x.failed
	} else if err != nil {
		return nil, err
	}
	sealed, err := w.Finish()
	if err != nil {
		return nil, err
	}
	return &Exported{*sealed, x.totals.Attempts}, nil
}

// take returns the next piece, and reads the one after it.
func (x *exporter) take() (taken export.Piece) {
	if taken = x.piece; x.failed == nil {
		x.piece, x.failed, _ = x.next()
	}
	return taken
}

func (x *exporter) takeAttempt() (*export.Attempt, error) {
	var data []byte
	for more := true; more && x.piece.Attempt != nil; {
		part := x.take().Attempt
		data, more = append(data, part.JSON...), part.More
	}
	d := &export.Attempt{}
	return d, json.Unmarshal(data, d)
}

func (x *exporter) all(ctx context.Context) error {
	x.take()
	survey := x.take().Survey
	if survey == nil || survey.Attempts == 0 {
		return ErrNoAttempts
	}
	maps.Copy(x.Extractors, survey.Extractors)
	for _, project := range survey.Projects {
		x.root.Learn(project)
	}
	x.totals = totals{Observations: map[string]contracts.Observation{}, Definitions: survey.Observations, Rules: survey.Rules}
	for x.piece.Attempt != nil {
		streams.Report(ctx, streams.Progress{Task: "exporting", Done: uint64(x.totals.Attempts), Total: uint64(survey.Attempts)})
		d, err := x.takeAttempt()
		if err != nil {
			return err
		}
		if err := x.attempt(d); err != nil {
			return err
		}
	}
	for _, step := range []func() error{x.studies, x.samples, x.erasures, x.summary} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) studies() error {
	if x.piece.Study == nil {
		return nil
	}
	return x.Write(studiesFile, func(out io.Writer) (err error) {
		for x.piece.Study != nil && err == nil {
			s := x.take().Study
			x.root.clean(s)
			_, err = writeLine(out, s)
		}
		return err
	})
}

// samples writes those whose every case is in the bundle. Of any other, the rest would be no random draw.
func (x *exporter) samples() error {
	if x.piece.Sample == nil {
		return nil
	}
	return x.Write(samplesFile, func(out io.Writer) (err error) {
		for x.piece.Sample != nil && err == nil {
			s := x.take().Sample
			if slices.ContainsFunc(s.Cases, func(c contracts.Case) bool { _, err := fs.Stat(x.Written(), attemptsDir+c.Attempt); return err != nil }) {
				x.root.Count(partialSample, 1)
				continue
			}
			if x.Policy.Class != contracts.ShareInternal {
				s.Filter.Where = nil // it may name a session or a project, and no figure needs it
			}
			x.root.clean(s)
			for i, c := range s.Cases {
				if stratum := s.Strata[c.Stratum]; stratum.Assessment == contracts.Unflagged {
					s.Cases[i].Assertions = []string{contracts.UnflaggedID(c.Attempt, stratum.Author)}
				}
			}
			_, err = writeLine(out, s)
		}
		return err
	})
}

func (x *exporter) summary() error {
	if err := x.WriteJSON(totalsFile, x.totals); err != nil {
		return err
	}
	return x.Write(reportFile, func(out io.Writer) error { return x.report.Write(out, Sanitizer{x.root}) })
}
