package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// Pebble takes its memtables out of the cache. Without room beside them, every look-up decompresses a block.
	// A view has three memtables while it is written, and two while idle: 60 MB in all during a replay.
	cacheSize    = 80 << 20
	memTableSize = 3 << 20
	// compactAt is how many flushes start a compaction. At four times as many, writes wait for it.
	compactAt = 16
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

// Close releases the store, whose views must be closed or dropped separately.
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
		suffix, ok := strings.CutPrefix(entry.Name(), name+"-")
		switch {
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
	v = &View{store: s, name: name, version: version, dir: dir}
	v.broken, v.setBroken = context.WithCancelCause(context.Background())
	v.users.Store(1)
	if !exists {
		v.keyFilter = new(keyFilter)
	}
	options := &pebble.Options{
		Cache: s.cache, MemTableSize: memTableSize, DisableWAL: true, ErrorIfNotExists: exists,
		FormatMajorVersion: pebble.FormatNewest, Comparer: comparer(), Logger: pebbleLogger{v},
		L0CompactionThreshold: compactAt, L0StopWritesThreshold: 4 * compactAt,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { _ = v.fail(err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { _ = v.fail(info.Details) },
		},
	}
	options.Experimental.SpanPolicyFunc = spanPolicy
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

// spanPolicy tells Pebble how to write a file that starts at a key, and where the file must end.
func spanPolicy(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	if start[0] < Ascending {
		end = []byte{Ascending}
	}
	// Pebble takes keys with one prefix for versions of one key, and would store the later values apart. Ours are all read.
	return pebble.SpanPolicy{DisableValueSeparationBySuffix: true}, end, nil
}

// openPebble turns a fatal error of Pebble, such as a full disk, into an ordinary one.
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

// pebbleLogger keeps Pebble's informational messages out of the node's log.
type pebbleLogger struct{ view *View }

func (pebbleLogger) Infof(string, ...any) {}

func (q pebbleLogger) Errorf(format string, v ...any) {
	slog.Debug(fmt.Sprintf(format, v...), "view", q.view.name)
}

// Fatalf may not return. The next start finds no view, and rebuilds it.
func (q pebbleLogger) Fatalf(format string, v ...any) {
	_ = os.RemoveAll(q.view.dir)
	panic(fmt.Sprintf("the %s view failed: ", q.view.name) + fmt.Sprintf(format, v...))
}
