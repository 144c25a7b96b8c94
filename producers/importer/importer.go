// Package importer appends files to the log, byte for byte.
//
// An unchanged file costs a stat, a grown one adds its new bytes, and one whose
// stored bytes are no longer its start begins a new generation. Any number of
// importers may work on the same files, or be killed: each byte is stored once.
// [Importer.Follow] goes on importing files as they appear and grow.
package importer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// concurrency is how many files are in flight. Each waits for a sync per message.
const concurrency = 6

// Importer imports files on behalf of one origin.
type Importer struct {
	Log *streams.Log
	// Adapters recognise the files. The earlier outrank the later.
	Adapters []contracts.Adapter
	// Origin tells this machine's paths from another's.
	Origin string
	// Labels are added to those that each file's source has.
	Labels map[string]string
	// Exclude is a folder that is never entered, such as ebo's own.
	Exclude string
	// ImportExports, unless nil, is given the [Result.Exports] before any file is read, as they may say what was erased.
	ImportExports func(*Result) error

	erased erasures
	mu     sync.Mutex
	// tails holds where sources stood when last seen, by path. It only saves work:
	// the log refuses an append that follows a stale one.
	tails map[string][]contracts.Tail
}

// Result is what one import did.
type Result struct {
	// Sources and Bytes count what it added, and Positions lists its messages.
	Sources   int
	Bytes     int64
	Positions []uint64
	// Unchanged counts the recognised files that had nothing new.
	Unchanged int
	// Skipped lists what is no agent's record, and Failed what could not be read.
	Skipped, Failed []Skip
	// Exports lists the folders and archives that ebo exported. They are not entered.
	Exports []string
}

// Skip is a file that was not imported, or not to its end.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// skipped is the error of a file that is passed over on purpose.
type skipped string

func (s skipped) Error() string { return string(s) }

// Remember tells the importer where a source stands, which saves it asking.
func (im *Importer) Remember(tail contracts.Tail) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.tails == nil {
		im.tails = map[string][]contracts.Tail{}
	}
	others := slices.DeleteFunc(im.tails[tail.Path], func(t contracts.Tail) bool { return t.Subject == tail.Subject })
	im.tails[tail.Path] = append(others, tail)
}

func (im *Importer) known(path string) []contracts.Tail {
	im.mu.Lock()
	defer im.mu.Unlock()
	return slices.Clone(im.tails[path])
}

// Import appends what is new in files and folders, and in standard input for the
// path "-". A file that cannot be read stops no other; an error is the log's.
func (im *Importer) Import(ctx context.Context, paths ...string) (Result, error) {
	w := im.walker()
	defer w.cleanUp()
	for _, path := range paths {
		w.root(ctx, path)
	}
	result := w.result
	if im.ImportExports != nil && len(result.Exports) > 0 {
		if err := im.ImportExports(&result); err != nil {
			return result, err
		}
		im.erased.expire()
	}
	var done, total uint64
	changed := slices.DeleteFunc(w.files, func(f *file) bool {
		unchanged := im.current(f)
		if unchanged {
			result.Unchanged++
		} else {
			total += uint64(f.size)
		}
		return unchanged
	})
	// A session's files are of about one age, and an attempt that arrives at once is computed once.
	slices.SortStableFunc(changed, func(x, y *file) int { return x.modified.Compare(y.modified) })
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, f := range changed {
		group.Go(func() error {
			t := transfer{Importer: im, file: f}
			err := t.run(ctx)
			mu.Lock()
			defer mu.Unlock()
			done += uint64(f.size)
			streams.Report(ctx, streams.Progress{Task: "importing", Done: done, Total: total})
			return result.add(&t, err)
		})
	}
	err := group.Wait()
	for _, list := range [][]Skip{result.Skipped, result.Failed} {
		slices.SortFunc(list, func(x, y Skip) int { return strings.Compare(x.Path, y.Path) })
	}
	return result, err
}

// latest returns the tail of the source that was appended to last.
func latest(known []contracts.Tail) (last contracts.Tail) {
	for _, tail := range known {
		if tail.Position > last.Position {
			last = tail
		}
	}
	return last
}

// current reports whether the log already has all that the file would give it.
func (im *Importer) current(f *file) bool {
	tail := latest(im.known(f.path))
	return f.stat != "" && tail.Stat == f.stat && maps.Equal(tail.Labels, im.labelsAfter(tail)) && cmp.Or(f.binding, tail.Binding) == tail.Binding
}

func (im *Importer) labelsAfter(tail contracts.Tail) map[string]string {
	if len(im.Labels) == 0 {
		return tail.Labels
	}
	labels := map[string]string{}
	maps.Copy(labels, tail.Labels)
	maps.Copy(labels, im.Labels)
	return labels
}

// add notes how a transfer went, and returns its error if that is the log's.
func (r *Result) add(t *transfer, err error) error {
	r.Positions, r.Bytes = append(r.Positions, t.positions...), r.Bytes+t.bytes
	if t.bytes > 0 {
		r.Sources++
	} else if err == nil {
		r.Unchanged++
	}
	if fatal, ok := errors.AsType[logError](err); ok {
		return fatal.error
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errGone
	}
	r.note(t.path, err)
	return nil
}

func (r *Result) note(path string, err error) {
	if reason, ok := errors.AsType[skipped](err); ok {
		r.Skipped = append(r.Skipped, Skip{path, string(reason)})
	} else if err != nil {
		r.Failed = append(r.Failed, Skip{path, cause(err)})
	}
}
