package otlp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

const (
	maxOpenSources = 1024
	// maxRecentDigests is how many exports each source remembers, in order to deduplicate retries.
	maxRecentDigests = 64
	// maxAtomicSize is the size of the largest export that goes into one message. Such an export is stored atomically, so it
	// cannot leave a torn record in front of the exports that follow.
	maxAtomicSize = streams.MaxMessage / 2
)

// sourceCache holds the sources that exports are being appended to. After a source has been evicted, or the receiver has
// restarted, the next export starts a new source.
type sourceCache struct {
	log    *streams.Log
	origin string

	// mu is held while an export is stored. One lock is enough, because all exports wait for the same disk.
	mu         sync.Mutex
	open       map[sourceKey]*source
	useCounter uint64
}

type source struct {
	writer        *streams.Writer
	recentDigests []string
	lastUsed      uint64
}

// sourceKey is a source's harness and path.
type sourceKey struct{ harness, path string }

func newSourceCache(log *streams.Log, origin string) *sourceCache {
	return &sourceCache{log: log, origin: origin, open: map[sourceKey]*source{}}
}

// store returns once the export is on disk.
func (s *sourceCache) store(ctx context.Context, to destination, e *export) error {
	// Store the export even if the sender has stopped waiting: it may be exiting, and would never retry.
	ctx = context.WithoutCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	path := "otlp:" + cmp.Or(to.session, "-") + "/" + to.signal
	if e.protobuf != nil {
		// The conversion to JSON loses the fields that this build does not know, so the protobuf is stored too. Each
		// export is prefixed with its length.
		if err := s.add(ctx, sourceKey{to.harness, path + ".pb"}, contracts.FramingBytes, e.digest, protowire.AppendBytes(nil, e.protobuf)); err != nil {
			return err
		}
	}
	return s.add(ctx, sourceKey{to.harness, path}, contracts.FramingDocument, e.digest, append(slices.Clip(e.json), '\n'))
}

func (s *sourceCache) add(ctx context.Context, n sourceKey, framing contracts.Framing, digest string, data []byte) (err error) {
	open := s.open[n]
	switch {
	case open != nil && slices.Contains(open.recentDigests, digest):
		return nil
	case open != nil && len(data) <= maxAtomicSize:
		if err = open.writer.Append(ctx, data); err != nil {
			delete(s.open, n)
			return err
		}
	default:
		writer, err := s.begin(ctx, n, framing, digest, data)
		if writer == nil || err != nil {
			return err
		}
		if open == nil {
			s.evict()
			open = &source{}
		}
		open.writer = writer
		s.open[n] = open
	}
	s.useCounter++
	open.lastUsed = s.useCounter
	open.recentDigests = append(open.recentDigests[max(len(open.recentDigests)+1-maxRecentDigests, 0):], digest)
	return nil
}

// begin stores an export as the first one of a new source. The source is named after the export, so that a retry finds
// the bytes that are already stored. The returned writer is nil if other exports have been appended since.
func (s *sourceCache) begin(ctx context.Context, n sourceKey, framing contracts.Framing, digest string, data []byte) (*streams.Writer, error) {
	tail, err := s.log.Tail(ctx, contracts.NativeSubject(n.harness, s.origin, contracts.DeriveID(s.origin, n.path, digest)))
	if err != nil || tail.Size > int64(len(data)) {
		return nil, err
	}
	tail.Path, tail.Framing = n.path, framing
	writer := s.log.Begin(tail)
	rest := bytes.NewReader(data)
	if tail.Position != 0 {
		if writer, err = s.log.Resume(tail, rest); writer == nil {
			return nil, errors.Join(err, errors.New("its source holds other bytes"))
		}
	}
	for piece := range slices.Chunk(data[len(data)-rest.Len():], maxAtomicSize) {
		if err := writer.Append(ctx, piece); err != nil {
			return nil, err
		}
	}
	return writer, nil
}

// evict drops the least recently used source if the cache is full.
func (s *sourceCache) evict() {
	if len(s.open) >= maxOpenSources {
		byLastUse := func(x, y sourceKey) int { return cmp.Compare(s.open[x].lastUsed, s.open[y].lastUsed) }
		delete(s.open, slices.MinFunc(slices.Collect(maps.Keys(s.open)), byLastUse))
	}
}
