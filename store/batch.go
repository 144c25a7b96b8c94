package store

import (
	"iter"

	"github.com/cockroachdb/pebble/v2"
)

// The store's own tables sort before the letters. They record how a view was built and
// not what it holds, so [Difference] and [Snapshot.Digest] leave them out.
const (
	checkpoints Table[Checkpoint] = 1
	feed        Table[struct{}]   = 2 // position, then id
	changedAt   Table[uint64]     = 3 // id
	firstTable                    = 4
)

// Checkpoint says how much of the log a view reflects.
type Checkpoint struct {
	// Position and Hash identify the last message.
	Position, Hash uint64
	// LastFact is the position of the last fact up to there.
	LastFact uint64
	// Erasure is the position of the latest erasure whose messages the view does not hold.
	Erasure uint64
	// DeferredFrom, unless zero, is the position of the first change that was read but is not yet reflected.
	DeferredFrom uint64
}

// Complete returns the position up to which the view reflects every change.
func (c Checkpoint) Complete() uint64 {
	if c.DeferredFrom == 0 {
		return c.Position
	}
	return min(c.Position, c.DeferredFrom-1)
}

// Batch is writes that commit together. Its reads see them.
type Batch struct {
	reader
	batch *pebble.Batch
	buf   []byte
}

// Size is about how many bytes the batch holds.
func (b *Batch) Size() int { return b.batch.Len() }

// Touch notes in the view's feed that the thing with this id changed at a position.
func (b *Batch) Touch(id string, position uint64) {
	if before, touched := changedAt.Get(b, id); touched {
		if before >= position {
			return
		}
		feed.Delete(b, Number(before)+id)
	}
	changedAt.Set(b, id, position)
	feed.Set(b, Number(position)+id, struct{}{})
}

// TouchAll touches everything that was ever touched.
func (b *Batch) TouchAll(position uint64) {
	for id := range changedAt.Keys(b, "") {
		b.Touch(id, position)
	}
}

// ChangedAt returns the position at which an id was last touched, or zero.
func ChangedAt(r Reader, id string) uint64 {
	position, _ := changedAt.Get(r, id)
	return position
}

// Changed yields, once each, the ids that were touched after a position, in the
// order of their last change.
func Changed(r Reader, after uint64) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range feed.Raw(r, "", Number(after+1)) {
			if !yield(key[8:]) {
				return
			}
		}
	}
}

// Commit writes the batch and the checkpoint, both or neither, and leaves the
// batch empty for more.
func (b *Batch) Commit(at Checkpoint) error {
	b.dropIterators()
	checkpoints.Set(b, "", at)
	if b.err != nil {
		return b.err
	}
	b.view.CheckFolder()
	if err := b.view.Err(); err != nil {
		return err
	}
	b.fail(b.batch.Commit(pebble.NoSync))
	b.batch.Reset()
	return b.err
}

// Close drops what was not committed.
func (b *Batch) Close() {
	b.dropIterators()
	_ = b.batch.Close()
	b.view.release()
}
