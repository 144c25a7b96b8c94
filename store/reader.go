package store

import "github.com/cockroachdb/pebble/v2"

// Reader is a [Snapshot] or a [Batch].
//
// Reads return no errors. One that fails finds nothing, and is remembered: check
// Err before using what was read. A batch does so when it commits.
type Reader interface {
	Err() error
	source() *reader
}

type reader struct {
	view   *View
	pebble pebble.Reader
	err    error
	// idle holds iterators for reuse, as a new one has to open every file that it looks in.
	idle []*pebble.Iterator
	// epoch counts the times that the iterators were dropped, and uses counts the requests for one.
	epoch, uses int
}

type iterator struct {
	*pebble.Iterator
	epoch int
}

func (r *reader) source() *reader { return r }

// Err returns the first failure to read.
func (r *reader) Err() error { return r.err }

func (r *reader) fail(err error) {
	if err != nil && r.err == nil {
		r.err = r.view.fail(err)
	}
}

// iterate returns an iterator over a range of keys, which is empty after a failure.
func (r *reader) iterate(from, before []byte) iterator {
	// An iterator pins the memtables that existed when it was made, and they take up the cache. So it is not reused for ever.
	const maxUses = 2000
	r.uses++
	if r.uses%maxUses == 0 {
		r.dropIterators()
	}
	options := pebble.IterOptions{LowerBound: from, UpperBound: before, UseL6Filters: true}
	if n := len(r.idle); n > 0 {
		it := r.idle[n-1]
		r.idle = r.idle[:n-1]
		it.SetOptions(&options) // which also shows it a batch's latest writes
		return iterator{it, r.epoch}
	}
	it, err := r.pebble.NewIter(&options)
	r.fail(err)
	return iterator{it, r.epoch}
}

func (r *reader) finish(it iterator) {
	if it.Error() == nil && it.epoch == r.epoch {
		r.idle = append(r.idle, it.Iterator)
	} else {
		r.fail(it.Close())
	}
}

// dropIterators must precede a commit and a close.
func (r *reader) dropIterators() {
	for _, it := range r.idle {
		r.fail(it.Close())
	}
	r.idle = r.idle[:0]
	r.epoch++
}
