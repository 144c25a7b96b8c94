package store

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"
)

// The store's own tables sort before the letters. They say how a view was built
// and not what it holds, so they are no part of a comparison.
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
	// Erasure is the position of the latest erasure that the view was built without.
	Erasure uint64
}

// Batch is writes that commit together. Its reads see them.
type Batch struct {
	reader
	batch *pebble.Batch
	buf   []byte
}

// Size is about how many bytes the batch holds.
func (b *Batch) Size() int { return b.batch.Len() }

// Touch notes in the view's feed that the thing with this id changed at a
// position. It reports whether that has been touched before.
func (b *Batch) Touch(id string, position uint64) (again bool) {
	before, again := changedAt.Get(b, id)
	if again {
		if before >= position {
			return true
		}
		feed.Delete(b, Number(before)+id)
	}
	changedAt.Set(b, id, position)
	feed.Set(b, Number(position)+id, struct{}{})
	return again
}

// TouchAll touches everything that was ever touched.
func (b *Batch) TouchAll(position uint64) {
	for id := range changedAt.Keys(b, "") {
		b.Touch(id, position)
	}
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
	if checkpoints.Set(b, "", at); b.err != nil {
		return b.err
	}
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

// Snapshot is a view as it was at one moment. One goroutine may use it at a time.
type Snapshot struct {
	reader
	// Checkpoint is the least that the snapshot reflects.
	Checkpoint Checkpoint
}

// Close releases the snapshot.
func (s *Snapshot) Close() {
	s.dropIterators()
	_ = s.pebble.Close()
	s.view.release()
}

// Digest returns a hash of what [Difference] compares.
func (s *Snapshot) Digest() (uint64, error) {
	it, err := s.pebble.NewIter(&pebble.IterOptions{LowerBound: []byte{firstTable}})
	if err != nil {
		return 0, err
	}
	digest := xxhash.New()
	for it.First(); it.Valid(); it.Next() {
		_, _ = fmt.Fprintf(digest, "%d %s %d %s", len(it.Key()), it.Key(), len(it.Value()), it.Value())
	}
	return digest.Sum64(), it.Close()
}

// Difference compares what two snapshots hold. It returns how many keys differ,
// and describes the first.
func Difference(a, b *Snapshot) (count int, first string, err error) {
	var iterators [2]*pebble.Iterator
	for i, s := range []*Snapshot{a, b} {
		if iterators[i], err = s.pebble.NewIter(&pebble.IterOptions{LowerBound: []byte{firstTable}}); err != nil {
			return 0, "", err
		}
		defer func() {
			if s.fail(iterators[i].Close()); err == nil {
				err = s.Err()
			}
		}()
		iterators[i].First()
	}
	differ := func(key []byte) {
		if count++; count == 1 {
			first = fmt.Sprintf("%q", key)
		}
	}
	for left, right := iterators[0], iterators[1]; left.Valid() || right.Valid(); {
		switch {
		case !right.Valid() || left.Valid() && bytes.Compare(left.Key(), right.Key()) < 0:
			differ(left.Key())
			left.Next()
		case !left.Valid() || !bytes.Equal(left.Key(), right.Key()):
			differ(right.Key())
			right.Next()
		default:
			if !bytes.Equal(left.Value(), right.Value()) {
				differ(left.Key())
			}
			left.Next()
			right.Next()
		}
	}
	return count, first, nil
}
