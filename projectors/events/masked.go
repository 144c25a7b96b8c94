package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Bytes are masked a section at a time, and cut to the range afterwards, so that no choice of a range
// shows more. A section runs up to the next line that starts with a brace: it is a record, a document, or a text.
var sectionEnd = []byte("\n{")

// maxSection bounds what is held in memory.
const maxSection = 128 << 20

var errSectionTooLong = fmt.Errorf("the source has a record or text of over %d MiB, which is too long to mask for an analyst; a publisher can read it", maxSection>>20)

// answerBytes is like copyBytes, for bytes that go into an answer. For an analyst, credentials are asterisks.
func (ev *Events) answerBytes(ctx context.Context, views worker.Views, cite contracts.Citation, write func([]byte) error) error {
	view := views[Name]
	if !streams.Masked(ctx) || cite.Length == 0 {
		return ev.copyBytes(ctx, view, cite, write)
	}
	// A range past the end is left to fail as it would.
	size := max(generationSize(view, cite.Source, cite.Generation), cite.Offset+cite.Length)
	read := func(from, to int64, write func([]byte) error) error {
		return ev.copyBytes(ctx, view, contracts.Citation{Source: cite.Source, Generation: cite.Generation, Offset: from, Length: to - from}, write)
	}
	sessions := sessionsByGeneration(view, cite.Source)[cite.Generation]
	masker, err := ev.learn(ctx, views, ev.attemptFinder(views)(sessions)...)
	if err != nil {
		return err
	}
	return copyMasked(masker, read, size, cite.Offset, cite.Offset+cite.Length, write)
}

// rangeReader passes on the bytes between two offsets, in pieces.
type rangeReader func(from, to int64, write func([]byte) error) error

func copyMasked(masker *secrets.Masker, read rangeReader, size, from, to int64, write func([]byte) error) error {
	start, err := sectionStart(read, from)
	if err != nil {
		return err
	}
	var section []byte
	done := errors.New("the range is written")
	flush := func() error {
		masked, end := masker.Native(section), start+int64(len(section))
		if err := write(masked[max(from-start, 0) : min(to, end)-start]); err != nil {
			return err
		}
		start, section = end, section[:0]
		if end >= to {
			return done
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
			if i := bytes.Index(piece, sectionEnd); i >= 0 {
				n = i + 1
			}
			section, piece = append(section, piece[:n]...), piece[n:]
			if len(section) > maxSection {
				return errSectionTooLong
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if errors.Is(err, done) {
		return nil
	}
	return err
}

// sectionStart returns the offset of the section that holds a byte.
func sectionStart(read rangeReader, at int64) (int64, error) {
	for to := at + 1; at-to < maxSection; {
		from := max(to-streams.ChunkSize, 0)
		var window []byte
		err := read(from, to, func(piece []byte) error {
			window = append(window, piece...)
			return nil
		})
		if i := bytes.LastIndex(window, sectionEnd); i >= 0 {
			return from + int64(i) + 1, err
		}
		if from == 0 || err != nil {
			return 0, err
		}
		to = from + 1 // the two bytes may lie on either side
	}
	return 0, errSectionTooLong
}

// MaskEvent returns an event with its texts as an analyst gets them. Else a search would tell a credential, letter by letter.
func MaskEvent(masker *secrets.Masker, e *contracts.Event) *contracts.Event {
	masked := *e
	masked.Changes = slices.Clone(e.Changes)
	texts := []*string{&masked.Text, &masked.Command, &masked.Uncut}
	masked.Path = masker.Name(e.Path)
	for i := range masked.Changes {
		change := &masked.Changes[i]
		change.Path = masker.Name(change.Path)
		texts = append(texts, &change.Removed, &change.Added)
	}
	for _, text := range texts {
		*text = masker.Text(*text)
	}
	return &masked
}

// foundBy is like found, in what the one who asks may see.
func foundBy(ctx context.Context, maskerOf MaskerFunc, e *contracts.Event, lower string) *contracts.Event {
	hit := found(e, lower)
	if hit == nil || lower == "" || !streams.Masked(ctx) {
		return hit
	}
	masker, err := maskerOf()
	if err != nil {
		return nil
	}
	return found(MaskEvent(masker, e), lower)
}
