package streams

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"

	"github.com/ebo/ebo/contracts"
)

// ChunkSize is the most that a writer should put into one message. Each message
// costs a sync, and larger ones gain no speed.
const ChunkSize = 512 << 10

var compressionBuffers = sync.Pool{New: func() any { return new([ChunkSize + 4096]byte) }}

// Tail returns the current end of a subject. For a subject without messages, Position is zero.
func (l *Log) Tail(ctx context.Context, subject string) (contracts.Tail, error) {
	m, err := l.last(ctx, subject)
	return tailOf(subject, m), err
}

func tailOf(subject string, last *Message) contracts.Tail {
	if last == nil {
		return contracts.Tail{Subject: subject}
	}
	tail, _, err := last.parseTail()
	if err != nil || !last.Chained() {
		// A chain cannot continue from a foreign message, so the next writer starts a generation. The position serves as the last
		// generation's number, because no earlier generation can have a higher one.
		return contracts.Tail{Subject: subject, Position: last.Position, Generation: int(last.Position)}
	}
	return tail
}

// Writer appends to one source, a message at a time. After an error its state is unchanged, though the message may have
// been stored: read the subject's [Log.Tail], and resume from that.
type Writer struct {
	// Tail is the current end of the source. The caller may set Stat and Labels, which are sent with the next message.
	Tail contracts.Tail
	// Batcher, unless nil, sends the small messages.
	Batcher *Batcher
	log     *Log
	digest  hash.Hash
}

// Begin returns a writer for the generation after that of tail. It takes the path, framing, labels and binding from tail.
func (l *Log) Begin(tail contracts.Tail) *Writer {
	tail.Generation++
	tail.Size, tail.Stat = 0, ""
	return &Writer{Tail: tail, log: l, digest: sha256.New()}
}

// Resume returns a writer that continues from tail if r starts with the stored bytes, and leaves r just after them. Otherwise it returns nil.
func (l *Log) Resume(tail contracts.Tail, r io.Reader) (*Writer, error) {
	return l.Begin(tail).Resume(tail, r)
}

// Resume is like [Log.Resume], for an r that starts after the bytes that w has written, which are not hashed again. It does not change w.
func (w *Writer) Resume(tail contracts.Tail, r io.Reader) (*Writer, error) {
	digest := w.cloneDigest()
	if _, err := io.CopyN(digest, r, max(tail.Size-w.Tail.Size, 0)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if hex.EncodeToString(digest.Sum(nil)) != tail.SHA256 {
		return nil, nil
	}
	return &Writer{Tail: tail, log: w.log, digest: digest}, nil
}

// On returns the same writer for another connection to its log.
func (w *Writer) On(log *Log) *Writer { return &Writer{Tail: w.Tail, log: log, digest: w.digest} }

func (w *Writer) cloneDigest() hash.Hash {
	clone, _ := w.digest.(hash.Cloner).Clone() // Cloning SHA-256 never fails.
	return clone
}

// Append returns once data is on disk, or with [ErrConflict] if another writer
// has appended to the source.
func (w *Writer) Append(ctx context.Context, data []byte) error {
	if len(data) > MaxMessage {
		// The server would accept it if it compresses well, but no reader would decompress it.
		return fmt.Errorf("%d bytes are more than a message holds", len(data))
	}
	var scratch []byte
	send := w.log.append
	if w.Batcher != nil && len(data) <= SmallMessage {
		// Hundreds of these wait at once, so each is compressed into a buffer of its own size.
		send = w.Batcher.append
	} else {
		buf := compressionBuffers.Get().(*[ChunkSize + 4096]byte)
		defer compressionBuffers.Put(buf)
		scratch = buf[:]
	}
	next := w.Tail
	digest := w.cloneDigest()
	extendTail(&next, digest, data)
	position, err := send(ctx, newChainedMessage(next, data, scratch), next.Position)
	if err != nil {
		return err
	}
	w.Tail = next
	w.Tail.Position = position
	w.digest = digest
	return nil
}
