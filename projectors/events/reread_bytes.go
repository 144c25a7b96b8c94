package events

import (
	"context"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// maxCachedMessages is how many messages a record reader keeps. The sources of subagents that work at once are read in turns.
const maxCachedMessages = 4

// recordReader reads records from the log again. It is quickest in the order of their offsets, and not safe for concurrent use.
type recordReader struct {
	ctx  context.Context
	ev   *Events
	view store.Reader
	// messages holds the latest messages, and replays the latest replays. The one used last is first.
	messages []cachedMessage
	replays  []*replay
	// compressed is the buffer for a message as the log has it.
	compressed []byte
}

// cachedMessage holds the bytes of a generation from an offset on.
type cachedMessage struct {
	generation generationID
	offset     int64
	data       []byte
}

func (ev *Events) newRecordReader(ctx context.Context, view store.Reader) *recordReader {
	return &recordReader{ctx: ctx, ev: ev, view: view}
}

// bytesAt returns the cited bytes, which are valid until the reader's next use.
func (r *recordReader) bytesAt(cite contracts.Citation) ([]byte, error) {
	var joined []byte
	for int64(len(joined)) < cite.Length {
		piece, err := r.restOfMessage(citedGeneration(cite), cite.Offset+int64(len(joined)))
		if err != nil {
			return nil, err
		}
		if joined == nil && int64(len(piece)) >= cite.Length {
			return piece[:cite.Length:cite.Length], nil
		}
		missing := int(cite.Length) - len(joined)
		joined = append(slices.Grow(joined, missing), piece[:min(missing, len(piece))]...)
	}
	return joined, nil
}

// restOfMessage returns a generation's bytes from an offset to the end of their message. They are valid until the reader's next use.
func (r *recordReader) restOfMessage(g generationID, offset int64) ([]byte, error) {
	// A generation has one entry, so that its buffer is used again while the processor still has it in its cache.
	i := slices.IndexFunc(r.messages, func(m cachedMessage) bool { return m.generation == g })
	if i < 0 && len(r.messages) < maxCachedMessages {
		r.messages = append(r.messages, cachedMessage{})
	}
	if i < 0 {
		i = len(r.messages) - 1
	}
	m := moveToFront(r.messages, i)
	if m.generation == g && m.offset <= offset && offset < m.offset+int64(len(m.data)) {
		return m.data[offset-m.offset:], nil
	}
	m.generation = generationID{}
	prefix := generationKey(g.sourceID, g.number)
	for key, c := range chunks.ScanFrom(r.view, prefix, prefix+store.Number(offset+1)) {
		message, err := r.ev.log.Reread(r.ctx, c.Position, &r.compressed)
		if err != nil {
			return nil, err
		}
		data, err := c.bytesOf(message, int64(store.NumberIn(key)), m.data[:0])
		if err != nil {
			return nil, err
		}
		*m = cachedMessage{g, c.Offset, data}
		return data[offset-c.Offset:], nil
	}
	return nil, errEndsBefore(r.view, g, offset+1)
}

// moveToFront makes an element the first, and returns it.
func moveToFront[T any](all []T, i int) *T {
	moved := all[i]
	copy(all[1:], all[:i])
	all[0] = moved
	return &all[0]
}
