package bundle

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"

	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/streams"
)

const (
	// batchSize is how many events are sanitized, or compressed, together.
	batchSize = 2000
	// plainBatches is how many batches of an attempt are not compressed. Few attempts have more.
	plainBatches = 10
)

// eventBuffer holds an attempt's events until all have been read. They are not sanitized yet, so they must not go into a file.
// Of a long attempt it holds most as compressed JSON, in a fraction of the memory.
type eventBuffer struct {
	plain      [][]*export.Event
	compressed [][]byte
	last       []*export.Event
}

func (b *eventBuffer) add(e *export.Event) error {
	b.last = append(b.last, e)
	if len(b.last) < batchSize {
		return nil
	}
	batch := b.last
	b.last = nil
	if len(b.plain) < plainBatches {
		b.plain = append(b.plain, batch)
		return nil
	}
	data, err := streams.Encode(batch)
	//nolint:staticcheck // The log needs S2 anyway, so its successor would be one more library.
	b.compressed = append(b.compressed, bytes.Clone(s2.Encode(nil, data)))
	return err
}

// batches yields the events in order.
func (b *eventBuffer) batches() iter.Seq2[[]*export.Event, error] {
	return func(yield func([]*export.Event, error) bool) {
		for _, batch := range b.plain {
			if !yield(batch, nil) {
				return
			}
		}
		for _, compressed := range b.compressed {
			var batch []*export.Event
			data, err := s2.Decode(nil, compressed)
			if err == nil {
				err = json.Unmarshal(data, &batch)
			}
			if !yield(batch, err) {
				return
			}
		}
		yield(b.last, nil)
	}
}
