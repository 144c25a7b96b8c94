package importer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/streams"
)

const (
	errErased     skipError = "it holds an attempt that was erased with 'ebo log forget'"
	errErasedText skipError = "it held a text that was erased with 'ebo log forget'; once that is out of it, import it under another name"
)

// erasures caches what an operator has erased from the log.
type erasures struct {
	mu       sync.Mutex
	loadedAt time.Time
	// ids holds the erased sessions, and the erased sources that had no session.
	ids map[string]bool
	// sources holds the time of the last erasure from each source. checked holds the time of the last erasure that each
	// source's file has been checked against.
	sources, checked map[string]contracts.Time
}

// get returns the erased ids. It reads them from the log at most once a second.
func (e *erasures) get(ctx context.Context, log *streams.Log) (map[string]bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.loadedAt) < time.Second {
		return e.ids, nil
	}
	all, err := log.Erasures(ctx)
	if err != nil {
		return nil, err
	}
	e.ids = map[string]bool{}
	e.sources = map[string]contracts.Time{}
	e.loadedAt = time.Now()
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
	e.loadedAt = time.Time{}
}

// uncheckedErasure returns the time of the last erasure from a source, or 0 if the source's file has been checked since then.
func (e *erasures) uncheckedErasure(id string) contracts.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sources[id] == e.checked[id] {
		return 0
	}
	return e.sources[id]
}

func (e *erasures) markChecked(id string, erasedAt contracts.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.checked == nil {
		e.checked = map[string]contracts.Time{}
	}
	e.checked[id] = erasedAt
}

// refuseErasedSource skips a file whose source is being erased. The source's messages stay in the log for a while, and a
// follower would otherwise add new ones as fast as they are removed.
func (t *transfer) refuseErasedSource(ctx context.Context, tail contracts.Tail) error {
	if tail.Position == 0 {
		return nil
	}
	if _, err := t.erased.get(ctx, t.Log); err != nil {
		return logError{err}
	}
	id := contracts.SourceID(tail.Subject)
	erasedAt := t.erased.uncheckedErasure(id)
	if erasedAt == 0 {
		return nil
	}
	c, err := openContent(t.file)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.seek(0); err != nil {
		return err
	}
	f, _, err := t.recognise(c, make([]byte, 0, initialHeadBytes))
	if err != nil {
		return err
	}
	if _, err := t.refuseErased(ctx, c, f, tail.Subject); err != nil {
		return err
	}
	t.erased.markChecked(id, erasedAt)
	return nil
}

// refuseErased skips a file that has records of an erased session, whatever the file's name. It reports whether it has read from c.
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
			s := erasureScanner{harness: f.harness, erased: erased, normalizer: adapter.NewNormalizer(t.path), out: contracts.NewOutput(harness, contracts.Session{})}
			err = c.seek(0)
			if err == nil {
				err = s.scan(c, f.framing)
			}
		}
	}
	return true, err
}

// erasureScanner normalizes a file's records only to find out whether any belongs to an erased session.
type erasureScanner struct {
	harness    string
	erased     map[string]bool
	normalizer contracts.Normalizer
	out        *contracts.Output
	// unfinished holds the bytes of the record that the last chunk ended in.
	unfinished []byte
}

func (s *erasureScanner) scan(c *content, framing contracts.Framing) error {
	buf, release := chunkBuffer(c.maxSize())
	defer release()
	splitter := jsonl.Splitter{Document: framing == contracts.FramingDocument}
	for {
		n, ended, err := fill(c, buf)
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
func (s *erasureScanner) Record(value []byte, _ jsonl.Place) error {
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
func (*erasureScanner) Malformed([]byte, jsonl.Place, string) {}

// Reread implements [jsonl.Sink].
func (s *erasureScanner) Reread(int64, int64) ([]byte, error) { return s.unfinished, nil }
