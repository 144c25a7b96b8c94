package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/moby/sys/atomicwriter"
)

const (
	// Memtables come out of the cache, and without room beside them every look-up decompresses
	// a block. A view that is being written has three and one at rest two: 60 MB during a replay.
	cacheSize    = 80 << 20
	memTableSize = 3 << 20
)

// ErrBroken says that a view's files cannot be read or written. Build another.
var ErrBroken = errors.New("a view is unusable")

// Store is a folder of views. For each name, a file says which subfolder holds
// the live one, so that swapping in another is one rename.
type Store struct {
	dir   string
	cache *pebble.Cache
}

// Open opens a folder of views. The caller must hold a lock on it.
func Open(dir string) *Store { return &Store{dir: dir, cache: pebble.NewCache(cacheSize)} }

// Close releases the store, whose views must be closed or dropped apart.
func (s *Store) Close() { s.cache.Unref() }

// Live opens the live view of a name. If there is none of this version that can
// be opened, an empty one takes its place.
func (s *Store) Live(name, version string) (*View, error) {
	pointer, _ := os.ReadFile(s.pointer(name))
	folder, stored, _ := strings.Cut(string(pointer), "\n")
	entries, _ := os.ReadDir(s.dir)
	found := false
	for _, entry := range entries {
		// The pointer may be damaged, and one view's name may start with another's.
		switch suffix, ok := strings.CutPrefix(entry.Name(), name+"-"); {
		case !ok || !entry.IsDir() || strings.Contains(suffix, "-"):
		case entry.Name() == folder && stored == version:
			found = true
		default:
			_ = os.RemoveAll(filepath.Join(s.dir, entry.Name()))
		}
	}
	if found {
		v, err := s.open(name, version, filepath.Join(s.dir, folder), true)
		if err == nil {
			return v, nil
		}
		slog.Warn("a view cannot be opened, and is rebuilt", "view", name, "error", err.Error())
	}
	v, err := s.Build(name, version)
	if err != nil {
		return nil, err
	}
	if err := v.Promote(); err != nil {
		v.Drop()
		return nil, err
	}
	return v, nil
}

// Build opens an empty view beside the live one.
func (s *Store) Build(name, version string) (*View, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.dir, name+"-")
	if err != nil {
		return nil, err
	}
	return s.open(name, version, dir, false)
}

func (s *Store) pointer(name string) string { return filepath.Join(s.dir, name+".live") }

func (s *Store) open(name, version, dir string, exists bool) (v *View, err error) {
	v = &View{store: s, name: name, version: version, dir: dir, pacer: &pacer{FS: vfs.Default}}
	v.broken, v.setBroken = context.WithCancelCause(context.Background())
	if v.users.Store(1); !exists {
		v.written = new(written)
	}
	options := &pebble.Options{
		FS: v.pacer, Cache: s.cache, MemTableSize: memTableSize, DisableWAL: true, ErrorIfNotExists: exists,
		FormatMajorVersion: pebble.FormatNewest, Comparer: comparer(), Logger: quiet{v},
		L0CompactionThreshold: compactAt, L0StopWritesThreshold: 4 * compactAt,
		EventListener: &pebble.EventListener{
			FlushEnd:        v.pacer.flushed,
			CompactionEnd:   v.pacer.compacted,
			BackgroundError: func(err error) { _ = v.fail(err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { _ = v.fail(info.Details) },
		},
	}
	options.Experimental.SpanPolicyFunc = span
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.Levels[0].BlockSize = 16 << 10
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	// Value separation would spare compactions the blocks of events, but Pebble 2.1 panics on a damaged blob file.
	if v.db, err = openPebble(dir, options); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return v, nil
}

// span says how to write a file that starts at a key, and where it must end.
func span(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	if start[0] < Ascending {
		end = []byte{Ascending}
	}
	// Keys that share an id are no versions of one another, so the later ones' values are read as often.
	return pebble.SpanPolicy{DisableValueSeparationBySuffix: true}, end, nil
}

// openPebble returns as an error what Pebble takes for fatal, such as a full disk.
func openPebble(dir string, options *pebble.Options) (db *pebble.DB, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return pebble.Open(dir, options)
}

// FreeSpace returns how many more bytes the disk of a folder takes.
func FreeSpace(dir string) (uint64, error) {
	usage, err := vfs.Default.GetDiskUsage(dir)
	return usage.AvailBytes, err
}

// View is one projector's database.
type View struct {
	store              *Store
	name, version, dir string
	db                 *pebble.DB
	written            *written
	pacer              *pacer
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

// Err returns [ErrBroken] once the view's files have failed or been deleted.
func (v *View) Err() error {
	if _, err := os.Stat(v.dir); errors.Is(err, fs.ErrNotExist) {
		return v.fail(errors.New("its folder was deleted"))
	}
	return context.Cause(v.broken)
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
	v.pacer.closing.Store(true)
	if err := v.db.Close(); err != nil || v.dropped.Load() || v.broken.Err() != nil {
		_ = os.RemoveAll(v.dir)
	}
}

// quiet keeps Pebble's chatter out of the node's log.
type quiet struct{ view *View }

func (quiet) Infof(string, ...any) {}

func (q quiet) Errorf(format string, v ...any) {
	slog.Debug(fmt.Sprintf(format, v...), "view", q.view.name)
}

// Fatalf may not return. The next start finds no view, and rebuilds it.
func (q quiet) Fatalf(format string, v ...any) {
	_ = os.RemoveAll(q.view.dir)
	panic(fmt.Sprintf("the %s view failed: ", q.view.name) + fmt.Sprintf(format, v...))
}
