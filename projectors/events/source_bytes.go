package events

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// copyBytes reads the cited bytes from the log, and passes them to write in pieces.
func (ev *Events) copyBytes(ctx context.Context, view store.Reader, cite contracts.Citation, write func([]byte) error) error {
	var buf []byte
	prefix := generationKey(cite.Source, cite.Generation)
	offset, end := cite.Offset, cite.Offset+cite.Length
	for key, c := range chunks.ScanFrom(view, prefix, prefix+store.Number(offset+1)) {
		if offset >= end {
			break
		}
		chunkEnd := int64(store.NumberIn(key))
		piece := ev.tornRecords.take(c.Position, chunkEnd-offset)
		if piece == nil {
			m, err := ev.log.Get(ctx, c.Position)
			if err != nil {
				return err
			}
			if buf, err = c.bytesOf(m, chunkEnd, buf[:0]); err != nil {
				return err
			}
			piece = buf[offset-c.Offset:]
		}
		piece = piece[:min(end, chunkEnd)-offset]
		if err := write(piece); err != nil {
			return err
		}
		offset += int64(len(piece))
	}
	if offset < end {
		return errEndsBefore(view, citedGeneration(cite), end)
	}
	return view.Err()
}

// bytesOf decompresses the message of a chunk that ends at an offset into an empty buffer.
func (c chunk) bytesOf(m *streams.Message, end int64, buf []byte) ([]byte, error) {
	buf, err := m.Bytes(buf)
	if err != nil || c.Offset+int64(len(buf)) != end {
		return nil, fmt.Errorf("the message at position %d is not as it was read; run 'ebo verify'", c.Position)
	}
	return buf, nil
}

// errEndsBefore says why the view has no chunk for a byte.
func errEndsBefore(view store.Reader, g generationID, end int64) error {
	return cmp.Or(view.Err(), fmt.Errorf("generation %d of the source %s ends before byte %d", g.number, g.sourceID, end))
}

// appendBytes reads the cited bytes from the log, and appends them to data.
func (ev *Events) appendBytes(ctx context.Context, view store.Reader, cite contracts.Citation, data []byte) ([]byte, error) {
	err := ev.copyBytes(ctx, view, cite, func(piece []byte) error {
		data = append(data, piece...)
		return nil
	})
	return data, err
}

// tornRecordCache holds the ends of the latest messages that ended inside a record, from where that record began.
// The next message of such a source needs those bytes again, and the cache saves reading them from the log.
type tornRecordCache struct {
	mu      sync.Mutex
	entries [32]tornRecord
	next    int
}

type tornRecord struct {
	position uint64
	data     []byte
}

func (c *tornRecordCache) put(position uint64, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[c.next] = tornRecord{position, bytes.Clone(data)}
	c.next = (c.next + 1) % len(c.entries)
}

// take removes and returns the last n bytes of the message at a position. It returns nil unless exactly those are cached.
func (c *tornRecordCache) take(position uint64, n int64) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range c.entries {
		if entry.position == position && int64(len(entry.data)) == n {
			c.entries[i] = tornRecord{}
			return entry.data
		}
	}
	return nil
}
