package bundle

import (
	"io"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/streams"
)

// erasuresFile is only in an internal bundle. Each line is an erasure, or a part of a large one.
const erasuresFile = "erasures.jsonl"

func (x *exporter) writeErasures() error {
	if x.piece.Erasure == nil {
		return nil
	}
	return x.Write(erasuresFile, func(out io.Writer) (err error) {
		for x.piece.Erasure != nil && err == nil {
			_, err = writeLine(out, x.take().Erasure)
		}
		return err
	})
}

// importErasures finds out what must not be imported. It also records what the sender has erased, so that no later import brings
// that back. A bundle removes nothing from the log, and does not stop an attempt that the log has from growing.
func (in *bundleImport) importErasures() error {
	own, err := in.Log.Erasures(in.ctx)
	if err != nil {
		return err
	}
	in.screen = streams.NewErasureFilter(own)
	for _, e := range own {
		for _, id := range e.Sources {
			in.erased[id] = true
		}
	}
	var sent []contracts.Erasure
	for l, err := range readLines[contracts.Erasure](in.bundle, erasuresFile) {
		if err != nil {
			return err
		}
		e := l.value.Portable()
		known := slices.ContainsFunc(own, func(o contracts.Erasure) bool { return o.Time == e.Time })
		if e.ByText && !known && len(in.Rows) > 0 {
			in.SenderErasedText = true
		}
		// If the bundle has bytes of a source that the sender erased, they were written after the erasure.
		for _, source := range e.Sources {
			delete(in.erased, source)
		}
		if !slices.ContainsFunc(e.Sessions, in.logHas) {
			sent = append(sent, e)
			continue
		}
		for _, id := range e.Sessions {
			if in.logHas(id) && !slices.Contains(in.SenderErased, id) {
				in.SenderErased = append(in.SenderErased, id)
			}
		}
		sent = append(sent, contracts.Erasure{
			Time: e.Time, ByText: e.ByText, Refused: e.Refused,
			Attempts: slices.DeleteFunc(e.Attempts, in.logHas), Sessions: slices.DeleteFunc(e.Sessions, in.logHas),
		})
	}
	for _, e := range own {
		for _, id := range e.Sessions {
			in.erased[id] = true
		}
	}
	// The log may be the sender's own.
	sent = slices.DeleteFunc(sent, func(e contracts.Erasure) bool {
		return slices.ContainsFunc(own, func(o contracts.Erasure) bool { return o.Time == e.Time && len(o.Positions) > 0 })
	})
	return appendMissing(in, contracts.FactDerivedErasure, contracts.GlobalKey, sent, func(e contracts.Erasure) (any, contracts.Time) {
		encoded, _ := streams.Encode(e)
		return string(encoded), 0
	})
}

func (in *bundleImport) logHas(attempt string) bool { return in.Rows[attempt] != nil }

// isErased reports whether an attempt would bring back something that an operator has erased.
func (in *bundleImport) isErased(attempt *export.Attempt) bool {
	if in.erased[attempt.Row.ID] || in.screen.Refuses(contracts.FactSubject(export.FactResults, attempt.Row.ID)) {
		return true
	}
	return slices.ContainsFunc(attempt.Sources, func(s export.Source) bool { return in.erased[contracts.SourceID(s.Subject)] })
}
