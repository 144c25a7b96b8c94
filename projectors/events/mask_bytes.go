package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Native bytes are masked a whole section at a time, and only then cut to the requested range, so that no choice of a range
// reveals more. A section runs up to the next line that starts with a brace, and so is a record, a document, or a plain text.
var sectionBoundary = []byte("\n{")

// maxSection bounds the length of a section, which is held in memory.
const maxSection = 128 << 20

var errSectionTooLong = fmt.Errorf(
	"the source has a record or text of over %d MiB, which is too long to mask for an analyst; a publisher can read it", maxSection>>20)

// copyVisibleBytes is like copyBytes, for bytes that go into an answer. For an analyst, it replaces credentials with asterisks.
func (ev *Events) copyVisibleBytes(ctx context.Context, views worker.Views, cite contracts.Citation, write func([]byte) error) error {
	view := views[Name]
	if !streams.Masked(ctx) || cite.Length == 0 {
		return ev.copyBytes(ctx, view, cite, write)
	}
	// A range that goes past the source's end must fail as it does without masking.
	size := max(generationSize(view, cite.Source, cite.Generation), cite.Offset+cite.Length)
	read := func(from, to int64, write func([]byte) error) error {
		return ev.copyBytes(ctx, view, contracts.Citation{Source: cite.Source, Generation: cite.Generation, Offset: from, Length: to - from}, write)
	}
	if err := read(0, min(size, contracts.ImageHeadSize), refuseImage); err != nil {
		return err
	}
	sessionIDs := sessionsByGeneration(view, cite.Source)[cite.Generation]
	attemptsOf := ev.attemptFinder(views)
	masker, err := ev.buildMasker(ctx, views, attemptsOf(sessionIDs)...)
	if err != nil {
		return err
	}
	return copyMasked(masker, read, size, cite.Offset, cite.Offset+cite.Length, write)
}

// refuseImage fails for the first bytes of an image. Masking would damage it, and hide nothing that it shows.
func refuseImage(head []byte) error {
	if contracts.ImageType(head) != "" {
		return errors.New("the source is an image, in which a credential cannot be masked for an analyst; a publisher can read it")
	}
	return nil
}

// rangeReader passes the bytes between two offsets to write, in pieces.
type rangeReader func(from, to int64, write func([]byte) error) error

// copyMasked passes the masked bytes between two offsets of a source to write. The source has size bytes.
func copyMasked(masker *secrets.Masker, read rangeReader, size, from, to int64, write func([]byte) error) error {
	start, err := sectionStart(read, from)
	if err != nil {
		return err
	}
	var section []byte
	errDone := errors.New("the range is written")
	flush := func() error {
		masked := masker.Native(section)
		end := start + int64(len(section))
		if err := write(masked[max(from-start, 0) : min(to, end)-start]); err != nil {
			return err
		}
		start = end
		section = section[:0]
		if end >= to {
			return errDone
		}
		return nil
	}
	err = read(start, size, func(piece []byte) error {
		for len(piece) > 0 {
			if piece[0] == '{' && bytes.HasSuffix(section, []byte("\n")) {
				if err := flush(); err != nil {
					return err
				}
			}
			n := len(piece)
			if i := bytes.Index(piece, sectionBoundary); i >= 0 {
				n = i + 1
			}
			section = append(section, piece[:n]...)
			piece = piece[n:]
			if len(section) > maxSection {
				return errSectionTooLong
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if errors.Is(err, errDone) {
		return nil
	}
	return err
}

// sectionStart returns the start of the section that holds the byte at an offset. It searches backwards, one window at a time.
func sectionStart(read rangeReader, offset int64) (int64, error) {
	for to := offset + 1; offset-to < maxSection; {
		from := max(to-streams.ChunkSize, 0)
		var window []byte
		err := read(from, to, func(piece []byte) error {
			window = append(window, piece...)
			return nil
		})
		if i := bytes.LastIndex(window, sectionBoundary); i >= 0 {
			return from + int64(i) + 1, err
		}
		if from == 0 || err != nil {
			return 0, err
		}
		// The windows overlap by one byte, because a boundary has two.
		to = from + 1
	}
	return 0, errSectionTooLong
}
