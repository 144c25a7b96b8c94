package streams

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ebo/ebo/contracts"
)

// PutBlob stores content under its SHA-256, given in hex, unless the log has it already. It resumes the write of a writer
// that was killed, and concurrent writers are safe. It refuses content that held a text which an operator has erased.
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
	// ErrHoldsErasedText says that content is refused because it holds a text that an operator has erased.
	ErrHoldsErasedText = errors.New("it holds a text that was erased with 'ebo log forget'; take that out of it")
	// ErrNoBlob says that the log does not have a blob.
	ErrNoBlob = errors.New("the log lacks it, as after 'ebo log forget'")
)

// Put is like [Log.PutBlob] for any subject. Want gives the subject, the source's path, framing and binding, and the SHA-256 of the content.
func (l *Log) Put(ctx context.Context, want contracts.Tail, content io.ReadSeeker) error {
	for {
		tail, err := l.Tail(ctx, want.Subject)
		if err != nil || tail.SHA256 == want.SHA256 {
			return err
		}
		tail.Path, tail.Framing, tail.Binding = want.Path, want.Framing, want.Binding
		if err := l.appendRest(ctx, tail, want.SHA256, content); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// appendRest appends the content that follows tail, or all of it as a new generation if it does not start with the stored bytes.
func (l *Log) appendRest(ctx context.Context, tail contracts.Tail, digest string, content io.ReadSeeker) error {
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	w, err := l.Resume(tail, content)
	if w == nil && err == nil {
		w = l.Begin(tail)
		_, err = content.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	chunk := make([]byte, ChunkSize)
	for {
		n, err := io.ReadFull(content, chunk)
		atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !atEnd {
			return err
		}
		if err := w.Append(ctx, chunk[:n]); err != nil {
			return err
		}
		if w.Tail.SHA256 == digest {
			return nil
		}
		if atEnd {
			return fmt.Errorf("the content of %s has changed while it was stored", tail.Subject)
		}
	}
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
		data, _ = chain.Next(m, data[:0])
		if chain.Tail.Generation == tail.Generation {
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
