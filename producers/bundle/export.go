package bundle

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// ExportResult is what an export made.
type ExportResult struct {
	seal.Result `json:",inline"`
	Attempts    int `json:"attempts"`
}

// ErrNoAttempts is the error of an export that would be empty.
var ErrNoAttempts = errors.New("there is no attempt to export")

// exporter writes a stream of pieces as files. It holds one attempt in memory at a time, and a few megabytes of the next.
type exporter struct {
	*seal.Writer
	root   *sanitizer
	report Report
	totals totals

	next func() (export.Piece, error)
	// piece is the next piece to handle. It is empty at the end of the stream, and after a read has failed.
	piece   export.Piece
	readErr error
}

// Export writes a stream of pieces as a bundle. If it fails, it leaves no file behind.
func Export(ctx context.Context, pieces iter.Seq2[export.Piece, error], report Report, o seal.Options) (*ExportResult, error) {
	o.Kind = Kind
	w, err := seal.Create(o)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	x := &exporter{Writer: w, root: newSanitizer(w.Scrubber, o.Policy.Class), report: report, next: readAhead(ctx, pieces)}
	err = x.writeAll(ctx)
	// A failed read makes a piece seem to be missing, so the read's error is the real cause.
	if x.readErr != nil {
		return nil, x.readErr
	}
	if err != nil {
		return nil, err
	}
	sealed, err := w.Finish()
	if err != nil {
		return nil, err
	}
	return &ExportResult{*sealed, x.totals.Attempts}, nil
}

// take returns the next piece, and reads the one after it.
func (x *exporter) take() (taken export.Piece) {
	taken = x.piece
	if x.readErr == nil {
		x.piece, x.readErr = x.next()
	}
	return taken
}

func (x *exporter) writeAll(ctx context.Context) error {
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
		if err := x.writeAttempt(x.take().Attempt); err != nil {
			return err
		}
	}
	for _, step := range []func() error{x.writeStudies, x.writeSamples, x.writeErasures, x.writeSummary} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) writeStudies() error {
	if x.piece.Study == nil {
		return nil
	}
	return x.Write(studiesFile, func(out io.Writer) (err error) {
		for x.piece.Study != nil && err == nil {
			s := x.take().Study
			x.root.sanitize(s)
			_, err = writeLine(out, s)
		}
		return err
	})
}

// writeSamples writes the samples whose cases are all in the bundle. A part of a sample would not be a random draw.
func (x *exporter) writeSamples() error {
	if x.piece.Sample == nil {
		return nil
	}
	return x.Write(samplesFile, func(out io.Writer) (err error) {
		for x.piece.Sample != nil && err == nil {
			s := x.take().Sample
			if slices.ContainsFunc(s.Cases, func(c contracts.Case) bool { return !x.hasWritten(c.Attempt) }) {
				x.root.Count(partialSample, 1)
				continue
			}
			if x.Policy.Class != contracts.ShareInternal {
				s.Filter.Where = nil // The filter may name a session or a project, and no figure needs it.
			}
			x.root.sanitize(s)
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

func (x *exporter) hasWritten(attempt string) bool {
	_, err := fs.Stat(x.Written(), attemptsDir+attempt)
	return err == nil
}

func (x *exporter) writeSummary() error {
	if err := x.WriteJSON(totalsFile, x.totals); err != nil {
		return err
	}
	return x.Write(reportFile, func(out io.Writer) error { return x.report.Write(out, Sanitizer{x.root}) })
}
