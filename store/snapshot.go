package store

import (
	"bytes"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"
)

// Snapshot is a view as it was at one moment. One goroutine may use it at a time.
type Snapshot struct {
	reader
	// Checkpoint is the view's at the time. The snapshot may also hold some later changes.
	Checkpoint Checkpoint
	// shared is set if another snapshot owns the content.
	shared bool
}

// Share returns the same snapshot for another goroutine to read. It must be closed before s is.
func (s *Snapshot) Share() *Snapshot {
	return &Snapshot{reader: reader{view: s.view, pebble: s.pebble}, Checkpoint: s.Checkpoint, shared: true}
}

// Close releases the snapshot.
func (s *Snapshot) Close() {
	s.dropIterators()
	if s.shared {
		return
	}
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
			s.fail(iterators[i].Close())
			if err == nil {
				err = s.Err()
			}
		}()
		iterators[i].First()
	}
	differ := func(key []byte) {
		count++
		if count == 1 {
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
