// Package importer appends files to the log, byte for byte.
//
// An unchanged file costs one stat. A file that has grown adds only its new bytes. A file that no longer starts with its
// stored bytes begins a new generation. Any number of importers may work on the same files, or be killed: each byte is still
// stored once. [Importer.Follow] keeps importing files as they appear and grow.
//
// Of an SQLite database that an adapter reads, the new and changed rows are appended, to a source for each session.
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
	"golang.org/x/sync/semaphore"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

const (
	// concurrency is how many large files are in flight. Each waits for a sync per message.
	concurrency = 6
	// An import has more files in flight if they are small, and their messages then share batches. Each
	// counts as at least minWeight bytes, which keeps the number of open files below 256.
	bytesInFlight = concurrency * streams.ChunkSize
	minWeight     = 16 << 10
)

// Importer imports files on behalf of one origin.
type Importer struct {
	Log *streams.Log
	// Adapters recognise the files. The first one that recognises a file wins.
	Adapters []contracts.Adapter
	// Origin distinguishes this machine's paths from another's.
	Origin string
	// Labels are added to those that each file's source has.
	Labels map[string]string
	// Exclude is a folder that is never entered, such as ebo's own.
	Exclude string
	// ImportExports, unless nil, is called with the [Result.Exports] before any file is read, because an export may list erased sessions.
	ImportExports func(*Result) error

	erased erasures
	mu     sync.Mutex
	// tails caches the last known tail of each path's sources. A stale entry is harmless, because the log refuses an append
	// that expects an outdated position.
	tails map[string][]contracts.Tail
}

// Result is what one import did.
type Result struct {
	// Sources and Bytes count what was added, and Positions lists the appended messages.
	Sources   int
	Bytes     int64
	Positions []uint64
	// Sessions is how many of the Sources are sessions of a database, and not files.
	Sessions int
	// Unchanged counts the recognised files that had nothing new.
	Unchanged int
	// Skipped lists the files that are not an agent's records, and Failed those that could not be read.
	Skipped, Failed []Skip
	// Exports lists the folders and archives that ebo exported. They are not entered.
	Exports []string
}

// Skip is a file that was not imported, or not to its end.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// skipError is the reason why a file is deliberately not imported.
type skipError string

func (s skipError) Error() string { return string(s) }

// Remember caches a source's tail, so that the importer need not read it from the log.
func (im *Importer) Remember(tail contracts.Tail) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.tails == nil {
		im.tails = map[string][]contracts.Tail{}
	}
	others := slices.DeleteFunc(im.tails[tail.Path], func(t contracts.Tail) bool { return t.Subject == tail.Subject })
	im.tails[tail.Path] = append(others, tail)
}

func (im *Importer) cachedTails(path string) []contracts.Tail {
	im.mu.Lock()
	defer im.mu.Unlock()
	return slices.Clone(im.tails[path])
}

// Import appends the new bytes of files and folders, and of standard input for the path "-". A file that cannot be read is
// listed in the result, and does not stop the others. An error means that the log has failed.
func (im *Importer) Import(ctx context.Context, paths ...string) (Result, error) {
	w := im.newWalker()
	defer w.cleanUp()
	for _, path := range paths {
		w.visitArgument(ctx, path)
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
		unchanged := im.upToDate(f)
		if unchanged {
			result.Unchanged++
		} else {
			total += uint64(f.size)
		}
		return unchanged
	})
	// Sort by age, so that a session's files arrive together and its attempt is computed only once.
	slices.SortStableFunc(changed, func(x, y *file) int { return x.modified.Compare(y.modified) })
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	inFlight, batcher := semaphore.NewWeighted(bytesInFlight), im.Log.NewBatcher(ctx)
	for _, f := range changed {
		if err := inFlight.Acquire(ctx, f.weight()); err != nil {
			group.Go(func() error { return err }) // unless a transfer has failed first
			break
		}
		group.Go(func() error {
			defer inFlight.Release(f.weight())
			t := transfer{Importer: im, file: f, batcher: batcher}
			err := t.run(ctx)
			mu.Lock()
			defer mu.Unlock()
			done += uint64(f.size)
			streams.Report(ctx, streams.Progress{Task: "importing", Done: done, Total: total})
			return result.addTransfer(&t, err)
		})
	}
	err := group.Wait()
	for _, list := range [][]Skip{result.Skipped, result.Failed} {
		slices.SortFunc(list, func(x, y Skip) int { return strings.Compare(x.Path, y.Path) })
	}
	return result, err
}

// weight is how many of the bytes in flight a file takes. A file that is not plain JSON may expand.
func (f *file) weight() int64 {
	plain := strings.HasSuffix(f.path, ".jsonl") || strings.HasSuffix(f.path, ".json")
	if !plain || f.size > streams.SmallMessage {
		return streams.ChunkSize
	}
	return max(f.size, minWeight)
}

// latestTail returns the tail of the source that was appended to last.
func latestTail(known []contracts.Tail) (last contracts.Tail) {
	for _, tail := range known {
		if tail.Position > last.Position {
			last = tail
		}
	}
	return last
}

// upToDate reports whether the log already has the file's bytes, labels and binding.
func (im *Importer) upToDate(f *file) bool {
	tail := latestTail(im.cachedTails(f.path))
	return f.stat != "" && tail.Stat == f.stat && maps.Equal(tail.Labels, im.mergedLabels(tail)) && cmp.Or(f.binding, tail.Binding) == tail.Binding
}

func (im *Importer) mergedLabels(tail contracts.Tail) map[string]string {
	if len(im.Labels) == 0 {
		return tail.Labels
	}
	labels := map[string]string{}
	maps.Copy(labels, tail.Labels)
	maps.Copy(labels, im.Labels)
	return labels
}

// addTransfer records the outcome of a transfer. It returns the error only if the log has failed.
func (r *Result) addTransfer(t *transfer, err error) error {
	r.Positions = append(r.Positions, t.positions...)
	r.Bytes += t.bytes
	r.Sources += len(t.grownSources())
	r.Sessions += len(t.sessionsSent)
	r.Skipped = append(r.Skipped, t.sessionsSkipped...)
	if t.bytes == 0 && err == nil {
		r.Unchanged++
	}
	if fatal, ok := errors.AsType[logError](err); ok {
		return fatal.error
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errGone
	}
	r.addError(t.path, err)
	return nil
}

func (r *Result) addError(path string, err error) {
	if reason, ok := errors.AsType[skipError](err); ok {
		r.Skipped = append(r.Skipped, Skip{path, string(reason)})
	} else if err != nil {
		r.Failed = append(r.Failed, Skip{path, errorText(err)})
	}
}
