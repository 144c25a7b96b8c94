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
	heads  = sync.Pool{New: func() any { return new([firstHead]byte) }}
	chunks = sync.Pool{New: func() any { return new([streams.ChunkSize]byte) }}
)

// transfer brings one file's source up to date.
type transfer struct {
	*Importer
	*file
	// following has the transfer leave a cursor for the next one.
	following bool
	cursor    *cursor

	bytes     int64
	positions []uint64
	// superseded is set if it started another generation.
	superseded bool
}

// logError is a failure of the log, as opposed to one file's.
type logError struct{ error }

// conflict names a subject that another importer has appended to.
type conflict string

func (c conflict) Error() string { return "another importer appended to " + string(c) }

func (t *transfer) run(ctx context.Context) error {
	for {
		// Where the source stands is learnt before the file is opened. A file read
		// earlier could be shorter than what a rival has stored, and seem rewritten.
		tails := t.known(t.path)
		err := t.try(ctx, tails)
		subject, raced := errors.AsType[conflict](err)
		if !raced {
			return err
		}
		tail, err := t.Log.Tail(ctx, string(subject))
		if err != nil {
			return logError{err}
		}
		if tail.Position < latest(tails).Position {
			t.erased.expire() // nothing else takes a subject back
		}
		tail.Path = t.path
		t.Remember(tail)
	}
}

func (t *transfer) try(ctx context.Context, known []contracts.Tail) error {
	if err := ctx.Err(); err != nil {
		return logError{err}
	}
	if err := t.refuseErasedSource(ctx, latest(known)); err != nil {
		return err
	}
	c, err := open(t.file)
	if err != nil {
		return err
	}
	defer c.close()
	if done, err := t.extend(ctx, c, latest(known)); done {
		return err
	}
	t.cursor = nil
	reached := t.mark(c)
	w, err := t.whole(ctx, c, known)
	if err == nil {
		t.cursor = reached.at(c, w, &cursor{writer: t.Log.Begin(w.Tail)})
	}
	return err
}

// whole reads the file from its start, and returns the writer that stands at its end.
func (t *transfer) whole(ctx context.Context, c *content, known []contracts.Tail) (*streams.Writer, error) {
	if err := c.from(0); err != nil {
		return nil, err
	}
	buf := heads.Get().(*[firstHead]byte)
	defer heads.Put(buf)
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
	// A file stays in its bundle when it is imported alone.
	next := tail
	next.Path, next.Framing, next.Binding, next.Labels = t.path, format.framing, cmp.Or(t.binding, tail.Binding), t.labelsAfter(tail)
	rest := io.MultiReader(bytes.NewReader(head), c)
	var w *streams.Writer
	if tail.Position != 0 && next.Framing == tail.Framing && next.Binding == tail.Binding {
		if w, err = t.Log.Resume(next, rest); err != nil {
			return nil, err
		}
	}
	if t.superseded = w == nil && tail.Position != 0; t.superseded {
		if err := awaitRecord(c, format.framing); err != nil {
			return nil, err
		}
		// The file may now hold another session. One that it held before keeps its labels in the views.
		next.Labels, rest = t.Labels, c
	}
	if w == nil {
		read, err := t.refuseErased(ctx, c, format, next.Subject)
		if read && err == nil {
			rest, err = c, c.from(0)
		}
		if err != nil {
			return nil, err
		}
		w = t.Log.Begin(next)
	}
	news := t.superseded || tail.Position <= latest(others).Position || c.stat != tail.Stat || !maps.Equal(next.Labels, tail.Labels)
	return w, t.send(ctx, w, rest, c.stat, news)
}

// awaitRecord skips a file that has been caught in the middle of being rewritten:
// until it has a whole record, it is not worth a generation. Otherwise it leaves
// c at its start.
func awaitRecord(c *content, framing contracts.Framing) error {
	if err := c.from(0); err != nil || framing == contracts.FramingBytes {
		return err
	}
	text := transform.NewReader(c, unicode.BOMOverride(transform.Nop))
	dec := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if errors.Is(dec.SkipValue(), io.ErrUnexpectedEOF) {
		return skipped("still being rewritten; what was imported before counts until it is whole")
	}
	return c.from(0)
}

func (t *transfer) append(ctx context.Context, w *streams.Writer, data []byte) error {
	if err := w.Append(ctx, data); errors.Is(err, streams.ErrConflict) {
		return conflict(w.Tail.Subject)
	} else if err != nil {
		return logError{err}
	}
	t.bytes, t.positions = t.bytes+int64(len(data)), append(t.positions, w.Tail.Position)
	t.Remember(w.Tail)
	return nil
}

// send appends the rest of r. The last message says which state of the file was
// read, and is sent even without bytes if there is news of that or of labels.
func (t *transfer) send(ctx context.Context, w *streams.Writer, r io.Reader, stat string, news bool) error {
	buf := chunks.Get().(*[streams.ChunkSize]byte)
	defer chunks.Put(buf)
	for held := 0; ; news = true {
		n, ended, unreadable := fill(r, buf[held:])
		data := buf[:held+n]
		if w.Tail.Stat = ""; ended {
			w.Tail.Stat = stat
		} else if end := bytes.LastIndexByte(data, '\n'); end >= 0 && unreadable == nil {
			// A record that is cut in two has to be read from the log again.
			data = data[:end+1]
		}
		if len(data) > 0 || ended && news {
			if err := t.append(ctx, w, data); err != nil {
				return err
			}
		}
		if ended || unreadable != nil {
			return unreadable
		}
		held = copy(buf[:], buf[len(data):])
	}
}
