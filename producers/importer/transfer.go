package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

var (
	headPool  = sync.Pool{New: func() any { return new([initialHeadBytes]byte) }}
	chunkPool = sync.Pool{New: func() any { return new([streams.ChunkSize]byte) }}
)

// chunkBuffer returns a buffer for reading up to maxSize bytes in chunks. Many small files are in flight at once, so each gets a small one.
func chunkBuffer(maxSize int64) (buf []byte, release func()) {
	if maxSize <= streams.SmallMessage {
		return make([]byte, maxSize+1), func() {}
	}
	chunk := chunkPool.Get().(*[streams.ChunkSize]byte)
	return chunk[:], func() { chunkPool.Put(chunk) }
}

// transfer brings one file's source up to date.
type transfer struct {
	*Importer
	*file
	// following makes the transfer leave a cursor for the next one.
	following bool
	cursor    *cursor
	batcher   *streams.Batcher

	bytes     int64
	positions []uint64
	// superseded is set if the transfer began a new generation.
	superseded bool
	// isDatabase is set if an adapter has read the file as a database. sessionsSent then lists the paths of the sources that have grown.
	isDatabase      bool
	sessionsSent    []string
	sessionsSkipped []Skip
}

// grownSources returns the paths of the sources that the transfer has added bytes to.
func (t *transfer) grownSources() []string {
	if t.isDatabase || t.bytes == 0 {
		return t.sessionsSent
	}
	return []string{t.path}
}

// logError is a failure of the log, as opposed to one file's.
type logError struct{ error }

// conflictError names a subject that another importer has appended to.
type conflictError string

func (c conflictError) Error() string { return "another importer appended to " + string(c) }

func (t *transfer) run(ctx context.Context) error {
	for {
		// Get the source's tail before opening the file. A file that was opened earlier could be shorter than what another
		// importer has stored since, and would look rewritten.
		tails := t.cachedTails(t.path)
		err := t.runOnce(ctx, tails)
		subject, raced := errors.AsType[conflictError](err)
		if !raced {
			return err
		}
		tail, err := t.Log.Tail(ctx, string(subject))
		if err != nil {
			return logError{err}
		}
		if tail.Position < latestTail(tails).Position {
			t.erased.expire() // only an erasure moves a subject's position back
		}
		tail.Path = t.path
		t.Remember(tail)
	}
}

func (t *transfer) runOnce(ctx context.Context, known []contracts.Tail) error {
	if err := ctx.Err(); err != nil {
		return logError{err}
	}
	if err := t.refuseErasedSource(ctx, latestTail(known)); err != nil {
		return err
	}
	c, err := openContent(t.file)
	if err != nil {
		return err
	}
	defer c.close()
	if c.isDatabase {
		if done, err := t.sendDatabase(ctx); done {
			return err
		}
	}
	if done, err := t.sendFromCursor(ctx, c, latestTail(known)); done {
		return err
	}
	t.cursor = nil
	nextCursor := t.newCursor(c)
	w, err := t.sendFromStart(ctx, c, known)
	if err == nil && !t.mayYetBeRecognised(w.Tail) {
		t.cursor = nextCursor.complete(c, w, &cursor{writer: t.Log.Begin(w.Tail)})
	}
	return err
}

// mayYetBeRecognised reports whether a file was stored unread only because what it has so far shows no format.
func (t *transfer) mayYetBeRecognised(stored contracts.Tail) bool {
	return t.role == contracts.FileNative && stored.Framing == contracts.FramingBytes && stored.Size < maxPreamble
}

// sendFromStart compares the file with the log from its start, and sends what is new. It returns the writer, which is then
// at the file's end.
func (t *transfer) sendFromStart(ctx context.Context, c *content, known []contracts.Tail) (*streams.Writer, error) {
	if err := c.seek(0); err != nil {
		return nil, err
	}
	buf := headPool.Get().(*[initialHeadBytes]byte)
	defer headPool.Put(buf)
	format, head, err := t.recognise(c, buf[:0])
	if err != nil {
		return nil, err
	}
	source := contracts.DeriveID(t.Origin, t.identity)
	tail := contracts.Tail{Subject: contracts.NativeSubject(format.harness, t.Origin, source)}
	var others []contracts.Tail
	for _, k := range known {
		if k.Subject == tail.Subject {
			tail = k
		} else if strings.HasSuffix(k.Subject, source) {
			others = append(others, k)
		}
	}
	// A file keeps its binding if it is later imported without the rest of its attempt's folder.
	next := tail
	next.Path = t.path
	next.Framing = format.framing
	next.Binding = cmp.Or(t.binding, tail.Binding)
	next.Labels = t.mergedLabels(tail)
	rest := io.MultiReader(bytes.NewReader(head), c)
	var w *streams.Writer
	if tail.Position != 0 && next.Framing == tail.Framing && next.Binding == tail.Binding {
		if w, err = t.Log.Resume(next, rest); err != nil {
			return nil, err
		}
	}
	t.superseded = w == nil && tail.Position != 0
	if t.superseded {
		if err := requireCompleteRecord(c, format.framing); err != nil {
			return nil, err
		}
		// The file may now hold another session, so it gets only this import's labels. The previous session keeps its labels
		// in the views.
		next.Labels = t.Labels
		rest = c
	}
	if w == nil {
		read, err := t.refuseErased(ctx, c, format, next.Subject)
		if read && err == nil {
			rest = c
			err = c.seek(0)
		}
		if err != nil {
			return nil, err
		}
		w = t.Log.Begin(next)
	}
	// Even without new bytes, a message is needed to record a new generation, stat or labels, or that this source is again the path's latest.
	sendEmpty := t.superseded || tail.Position <= latestTail(others).Position || c.stat != tail.Stat || !maps.Equal(next.Labels, tail.Labels)
	return w, t.send(ctx, w, rest, c.maxSize(), c.stat, sendEmpty)
}

// requireCompleteRecord skips a file that is in the middle of being rewritten: a new generation is not begun until the file
// has one complete record. Otherwise it leaves c at its start.
func requireCompleteRecord(c *content, framing contracts.Framing) error {
	if err := c.seek(0); err != nil || framing == contracts.FramingBytes {
		return err
	}
	text := transform.NewReader(c, unicode.BOMOverride(transform.Nop))
	dec := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if errors.Is(dec.SkipValue(), io.ErrUnexpectedEOF) {
		return skipError("still being rewritten; what was imported before counts until it is whole")
	}
	return c.seek(0)
}

func (t *transfer) append(ctx context.Context, w *streams.Writer, data []byte) error {
	if err := w.Append(ctx, data); errors.Is(err, streams.ErrConflict) {
		return conflictError(w.Tail.Subject)
	} else if err != nil {
		return logError{err}
	}
	t.bytes += int64(len(data))
	t.positions = append(t.positions, w.Tail.Position)
	t.Remember(w.Tail)
	return nil
}

// send appends the rest of r, which has at most maxSize bytes, in chunks. The last message carries the file's stat. It is sent
// even without bytes if sendEmpty is set, or if a chunk came before it.
func (t *transfer) send(ctx context.Context, w *streams.Writer, r io.Reader, maxSize int64, stat string, sendEmpty bool) error {
	buf, release := chunkBuffer(maxSize)
	defer release()
	w.Batcher = t.batcher
	for carried := 0; ; sendEmpty = true {
		n, ended, readErr := fill(r, buf[carried:])
		data := buf[:carried+n]
		w.Tail.Stat = ""
		if ended {
			w.Tail.Stat = stat
		} else if end := bytes.LastIndexByte(data, '\n'); end >= 0 && readErr == nil {
			// End the message at a newline, because a record that spans two messages has to be read from the log a second time.
			data = data[:end+1]
		}
		if len(data) > 0 || ended && sendEmpty {
			if err := t.append(ctx, w, data); err != nil {
				return err
			}
		}
		if ended || readErr != nil {
			return readErr
		}
		carried = copy(buf, buf[len(data):])
	}
}
