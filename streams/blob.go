package streams

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ebo/ebo/contracts"
)

// PutBlob stores content under its SHA-256, given in hex, unless the log has it.
// It goes on where a writer that was killed left off, and any number may race.
// It refuses content that held a text which an operator has erased.
func (l *Log) PutBlob(ctx context.Context, digest string, content io.ReadSeeker) error {
	subject := contracts.BlobSubjects + digest
	tail, err := l.Tail(ctx, subject)
	if err != nil || tail.SHA256 == digest {
		return err
	}
	erasures, err := l.Erasures(ctx)
	if err != nil {
		return err
	}
	if NewErasureFilter(erasures).Refuses(subject) {
		return ErrHoldsErasedText
	}
	return l.Put(ctx, contracts.Tail{Subject: subject, Framing: contracts.FramingBytes, SHA256: digest}, content)
}

var (
	// ErrHoldsErasedText is why some content is not stored again.
	ErrHoldsErasedText = errors.New("it holds a text that was erased with 'ebo log forget'; take that out of it")
	// ErrNoBlob says that the log does not have a blob.
	ErrNoBlob = errors.New("the log lacks it, as after 'ebo log forget'")
)

// Put is like [Log.PutBlob] for any subject. Whole has the source's path, framing and
// binding, and the SHA-256 of the content.
func (l *Log) Put(ctx context.Context, whole contracts.Tail, content io.ReadSeeker) error {
	for {
		tail, err := l.Tail(ctx, whole.Subject)
		if err != nil || tail.SHA256 == whole.SHA256 {
			return err
		}
		tail.Path, tail.Framing, tail.Binding = whole.Path, whole.Framing, whole.Binding
		if err := l.finish(ctx, tail, whole.SHA256, content); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

func (l *Log) finish(ctx context.Context, tail contracts.Tail, digest string, content io.ReadSeeker) error {
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	w, err := l.Resume(tail, content)
	if w == nil && err == nil {
		w = l.Begin(tail)
		_, err = content.Seek(0, io.SeekStart)
	}
	for chunk := make([]byte, ChunkSize); err == nil; {
		n, unread := io.ReadFull(content, chunk)
		if unread != nil && !errors.Is(unread, io.EOF) && !errors.Is(unread, io.ErrUnexpectedEOF) {
			return unread
		}
		if err = w.Append(ctx, chunk[:n]); err == nil && w.Tail.SHA256 == digest {
			return nil
		}
		if err == nil && unread != nil {
			return fmt.Errorf("the content of %s has changed while it was stored", tail.Subject)
		}
	}
	return err
}

// CopyBlob writes a blob to w. It fails, after the last write, if the bytes do not have the digest.
// A publisher may use it.
func (l *Log) CopyBlob(ctx context.Context, w io.Writer, digest string) error {
	subject := contracts.BlobSubjects + digest
	tail, err := l.Tail(ctx, subject)
	if err != nil {
		return err
	}
	if tail.SHA256 != digest {
		return fmt.Errorf("the blob %.12s: %w", digest, ErrNoBlob)
	}
	var (
		chain Chain
		data  []byte
	)
	for m, err := range l.On(ctx, subject) {
		if err != nil {
			return err
		}
		if data, _ = chain.Next(m, data[:0]); chain.Tail.Generation == tail.Generation {
			if _, err := w.Write(data); err != nil {
				return err
			}
		}
	}
	if chain.Tail.SHA256 != digest {
		return fmt.Errorf("the blob %.12s does not match its digest; run 'ebo verify'", digest)
	}
	return nil
}
