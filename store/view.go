package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/moby/sys/atomicwriter"
)

// View is one projector's database.
type View struct {
	store              *Store
	name, version, dir string
	db                 *pebble.DB
	keyFilter          *keyFilter
	users              atomic.Int64
	dropped            atomic.Bool
	broken             context.Context
	setBroken          context.CancelCauseFunc
}

// Promote makes this the view that [Store.Live] opens.
func (v *View) Promote() error {
	return atomicwriter.WriteFile(v.store.pointer(v.name), []byte(filepath.Base(v.dir)+"\n"+v.version), 0o600)
}

// Batch starts a batch, which must be closed.
func (v *View) Batch() *Batch {
	v.users.Add(1)
	batch := v.db.NewIndexedBatch()
	return &Batch{reader: reader{view: v, pebble: batch}, batch: batch}
}

// Snapshot takes a snapshot, which must be closed. It stays readable when the
// view is closed or dropped.
func (v *View) Snapshot() *Snapshot {
	v.users.Add(1)
	s := &Snapshot{reader: reader{view: v, pebble: v.db.NewSnapshot()}}
	s.Checkpoint, _ = checkpoints.Get(s, "")
	return s
}

// Err returns [ErrBroken] once the view's files have failed. It does no I/O.
func (v *View) Err() error { return context.Cause(v.broken) }

// CheckFolder marks the view as broken if its folder has been deleted. Pebble would not notice while it has the files open.
func (v *View) CheckFolder() {
	if _, err := os.Stat(v.dir); errors.Is(err, fs.ErrNotExist) {
		_ = v.fail(errors.New("its folder was deleted"))
	}
}

func (v *View) fail(err error) error {
	v.setBroken(fmt.Errorf("%w (%s: %w)", ErrBroken, v.name, err))
	return context.Cause(v.broken)
}

// Close saves the view, and closes it once its last snapshot is closed.
func (v *View) Close() {
	if flushed, err := v.db.AsyncFlush(); err == nil {
		// Pebble retries a failing flush for ever.
		select {
		case <-flushed:
		case <-v.broken.Done():
		}
	}
	v.release()
}

// Drop deletes the view once its last snapshot is closed.
func (v *View) Drop() {
	v.dropped.Store(true)
	v.release()
}

func (v *View) release() {
	if v.users.Add(-1) > 0 {
		return
	}
	if err := v.db.Close(); err != nil || v.dropped.Load() || v.broken.Err() != nil {
		_ = os.RemoveAll(v.dir)
	}
}
