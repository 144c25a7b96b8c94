package server

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/streams"
)

// maxIndexedBlocks is for how many blocks a block reader remembers where the messages lie.
const maxIndexedBlocks = 64

// blockReader reads single messages from the files of a running server. Asking the server takes ten times the work, as that
// loads a whole block and answers in base64. What the reader remembers of the files is only a hint: it checks each record.
type blockReader struct {
	dir string

	mu sync.Mutex
	// starts holds the first message of each block, in order, and messages holds all those of some blocks.
	starts   []recordPlace
	messages map[int][]recordPlace
}

// recordPlace says where a message's record lies.
type recordPlace struct {
	position              uint64
	block, offset, length int
}

// read returns nil unless the files have the message intact. The message lies in the buffer.
func (b *blockReader) read(position uint64, buffer *[]byte) *jetstream.RawStreamMsg {
	place, found := b.locate(position)
	if !found {
		return nil
	}
	file, err := os.Open(blockPath(b.dir, place.block))
	if err != nil {
		b.forget()
		return nil
	}
	defer func() { _ = file.Close() }()
	*buffer = slices.Grow((*buffer)[:0], place.length)
	r := record{raw: (*buffer)[:place.length:place.length]}
	_, err = file.ReadAt(r.raw, int64(place.offset))
	if err != nil || r.sequence() != position || !r.intact(block{index: place.block}.digest()) {
		b.forget()
		return nil
	}
	return r.message()
}

// forget drops the hints, as after an erasure has moved records.
func (b *blockReader) forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.starts, b.messages = nil, nil
}

func (b *blockReader) locate(position uint64) (recordPlace, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if place, found := b.locateInKnownBlocks(position); found {
		return place, true
	}
	b.addNewBlocks()
	return b.locateInKnownBlocks(position)
}

func byPosition(place recordPlace, position uint64) int { return cmp.Compare(place.position, position) }

func (b *blockReader) locateInKnownBlocks(position uint64) (recordPlace, bool) {
	after, _ := slices.BinarySearchFunc(b.starts, position+1, byPosition)
	if after == 0 {
		return recordPlace{}, false
	}
	start := b.starts[after-1]
	places := b.messages[start.block]
	if places == nil {
		places = []recordPlace{start}
	}
	if last := places[len(places)-1]; last.position < position {
		places = append(places, b.walk(last.block, last.offset+last.length, position)...)
	}
	if b.messages == nil || len(b.messages) > maxIndexedBlocks {
		b.messages = map[int][]recordPlace{}
	}
	b.messages[start.block] = places
	i, found := slices.BinarySearchFunc(places, position, byPosition)
	if !found {
		return recordPlace{}, false
	}
	return places[i], true
}

func (b *blockReader) addNewBlocks() {
	files, _ := listBlocks(b.dir)
	for _, index := range slices.Sorted(maps.Keys(files)) {
		if len(b.starts) == 0 || index > b.starts[len(b.starts)-1].block {
			b.starts = append(b.starts, b.walk(index, 0, 1)...)
		}
	}
}

// walk lists a block's messages from an offset on, until it has reached a position. It reads only the head of each record.
func (b *blockReader) walk(index, offset int, until uint64) (places []recordPlace) {
	file, err := os.Open(blockPath(b.dir, index))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head := record{raw: make([]byte, recordHeadSize)}
	for len(places) == 0 || places[len(places)-1].position < until {
		_, err := file.ReadAt(head.raw, int64(offset))
		if err != nil || head.length() < recordHeadSize || head.length() > 2*streams.MaxMessage {
			break
		}
		if head.isMessage() {
			places = append(places, recordPlace{head.position(), index, offset, head.length()})
		}
		offset += head.length()
	}
	return places
}
