package importer

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/streams"
)

const (
	errErased     skipped = "it holds an attempt that was erased with 'ebo log forget'"
	errErasedText skipped = "it held a text that was erased with 'ebo log forget'; once that is out of it, import it under another name"
)

// erasures holds the ids of the sessions that an operator has erased, and of the sources that had none.
type erasures struct {
	mu    sync.Mutex
	asked time.Time
	ids   map[string]bool
	// sources says of each source that has lost messages when it last did, and screened which such loss its file has been screened since.
	sources, screened map[string]contracts.Time
}

// get asks the log, unless it has within the last second.
func (e *erasures) get(ctx context.Context, log *streams.Log) (map[string]bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.asked) < time.Second {
		return e.ids, nil
	}
	all, err := log.Erasures(ctx)
	if err != nil {
		return nil, err
	}
	e.ids, e.sources, e.asked = map[string]bool{}, map[string]contracts.Time{}, time.Now()
	for _, erasure := range all {
		for _, id := range erasure.Sources {
			e.sources[id] = erasure.Time
		}
		for _, generation := range erasure.Generations {
			e.sources[generation.Source] = erasure.Time
		}
		for _, id := range slices.Concat(erasure.Sessions, erasure.Refused) {
			e.ids[id] = true
		}
	}
	return e.ids, nil
}

func (e *erasures) expire() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.asked = time.Time{}
}

// unscreened returns when a source was last erased from, unless its file has been screened since. Otherwise it returns 0.
func (e *erasures) unscreened(id string) contracts.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sources[id] == e.screened[id] {
		return 0
	}
	return e.sources[id]
}

func (e *erasures) noteScreened(id string, erasedAt contracts.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.screened == nil {
		e.screened = map[string]contracts.Time{}
	}
	e.screened[id] = erasedAt
}

// refuseErasedSource skips a file whose source is being erased. Its messages stay for a while,
// and a follower would otherwise add to them as fast as they are removed.
func (t *transfer) refuseErasedSource(ctx context.Context, tail contracts.Tail) error {
	if tail.Position == 0 {
		return nil
	}
	if _, err := t.erased.get(ctx, t.Log); err != nil {
		return logError{err}
	}
	id := contracts.SourceID(tail.Subject)
	erasedAt := t.erased.unscreened(id)
	if erasedAt == 0 {
		return nil
	}
	c, err := open(t.file)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.from(0); err != nil {
		return err
	}
	f, _, err := t.recognise(c, make([]byte, 0, firstHead))
	if err != nil {
		return err
	}
	if _, err := t.refuseErased(ctx, c, f, tail.Subject); err != nil {
		return err
	}
	t.erased.noteScreened(id, erasedAt)
	return nil
}

// refuseErased skips a file that has records of an erased session, under whatever name.
// It reports whether it has read from c.
func (t *transfer) refuseErased(ctx context.Context, c *content, f format, subject string) (read bool, err error) {
	erased, err := t.erased.get(ctx, t.Log)
	switch {
	case err != nil:
		return false, logError{err}
	case erased[contracts.SessionID(t.binding.Harness, t.binding.Session)]:
		return false, errErased
	case erased[contracts.SourceID(subject)]:
		return false, errErasedText
	case len(erased) == 0 || f.framing == contracts.FramingBytes:
		return false, nil
	}
	for _, adapter := range t.Adapters {
		if harness := adapter.Harness(); harness.Name == f.harness {
			s := screen{harness: f.harness, erased: erased, normalizer: adapter.NewNormalizer(t.path), out: contracts.NewOutput(harness, contracts.Session{})}
			if err = c.from(0); err == nil {
				err = s.read(c, f.framing)
			}
		}
	}
	return true, err
}

// screen reads a file's records only to see whose they are.
type screen struct {
	harness    string
	erased     map[string]bool
	normalizer contracts.Normalizer
	out        *contracts.Output
	// unfinished holds the bytes of the record that the last chunk ended in.
	unfinished []byte
}

func (s *screen) read(r io.Reader, framing contracts.Framing) error {
	buf := chunks.Get().(*[streams.ChunkSize]byte)
	defer chunks.Put(buf)
	for splitter := (jsonl.Splitter{Document: framing == contracts.FramingDocument}); ; {
		n, ended, err := fill(r, buf[:])
		if err == nil {
			err = splitter.Feed(buf[:n], ended, s)
		}
		if ended || err != nil {
			return err
		}
		s.unfinished = append(s.unfinished, buf[:n]...)
		s.unfinished = s.unfinished[len(s.unfinished)-int(splitter.Size-splitter.Start):]
	}
}

// Record implements [jsonl.Sink].
func (s *screen) Record(value []byte, _ jsonl.Place) error {
	records, err := s.out.Read(s.normalizer, value)
	if errors.Is(err, jsonl.ErrSyntax) {
		return err
	}
	for i := range records {
		for _, id := range []string{records[i].Session.ID, records[i].Session.Parent, records[i].Session.Alias} {
			if id != "" && s.erased[contracts.SessionID(s.harness, id)] {
				return errErased
			}
		}
	}
	return nil
}

// Malformed implements [jsonl.Sink].
func (*screen) Malformed([]byte, jsonl.Place, string) {}

// Reread implements [jsonl.Sink].
func (s *screen) Reread(int64, int64) ([]byte, error) { return s.unfinished, nil }
