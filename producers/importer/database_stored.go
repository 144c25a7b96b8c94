package importer

import (
	"bytes"
	"context"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// storedRows is what the log has of a session in a database.
type storedRows struct {
	writer *streams.Writer
	// hashes holds the hash of each line, and torn the start of a last line that has no end.
	hashes map[uint64]bool
	torn   []byte
}

// newStoredRows begins the generation after that of tail.
func newStoredRows(log *streams.Log, tail contracts.Tail) *storedRows {
	tail.Framing = contracts.FramingLines
	return &storedRows{writer: log.Begin(tail), hashes: map[uint64]bool{}}
}

// readStoredRows reads the last generation of the source that has the subject and path of known.
func readStoredRows(ctx context.Context, log *streams.Log, known contracts.Tail) (*storedRows, error) {
	stored := newStoredRows(log, contracts.Tail{Subject: known.Subject, Path: known.Path})
	generation := 0
	for g, err := range log.Generations(ctx, known.Subject) {
		if err != nil {
			return nil, err
		}
		if g.Tail.Generation <= generation {
			break // another importer has just added to it, and the next append will find that out
		}
		generation = g.Tail.Generation
		stored = &storedRows{hashes: map[uint64]bool{}}
		if stored.writer, err = g.Continue(stored); err != nil {
			return nil, err
		}
		if stored.writer == nil {
			stored = newStoredRows(log, g.Tail)
		}
	}
	return stored, nil
}

// Write notes more of the source's bytes.
func (s *storedRows) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		s.torn = append(s.torn, line...)
		if whole {
			s.hashes[xxhash.Sum64(s.torn)] = true
			s.torn = s.torn[:0]
		}
	}
	return len(data), nil
}
