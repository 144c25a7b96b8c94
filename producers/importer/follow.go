package importer

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

// FollowOptions says which paths to follow, and has the callbacks.
type FollowOptions struct {
	// Paths are files and folders, which need not exist yet.
	Paths []string
	// OnReady, unless nil, is called once the paths have been scanned and are watched.
	OnReady func()
	// ExtraImport, unless nil, is a further import that runs at the start, and then once in each rescan interval.
	ExtraImport func(context.Context) (Result, error)
	// Report, unless nil, is called at most once a second with the additions and the new failures. Skipped files are left
	// out, because every new file is at first skipped as empty.
	Report func(Result)

	// tuning is overridden by tests.
	tuning *tuning
}

// tuning holds a follower's intervals and its limit of watches. A follower polls and rescans in addition to watching,
// because watches get lost and some file systems have none.
type tuning struct {
	// poll is the interval for the roots and the recently changed paths, and rescan the interval for all paths.
	poll, rescan time.Duration
	// verifyAfter is how long a file that was read from a cursor must stay unchanged before all of it is compared with the log.
	verifyAfter time.Duration
	watches     int
}

// rescanBackoffFactor is how many times longer than a rescan took the follower waits for the next. It limits the cost of a
// very large tree.
const rescanBackoffFactor = 50

// follower is the state of one call of Follow. Only its loop touches it.
type follower struct {
	*Importer
	tuning tuning
	tree
	queue

	result Result
	// counted holds the paths that result.Sources already counts. failures holds the last failure that was reported for each path.
	counted  map[string]bool
	failures map[string]string
}

// Follow imports the paths, and then the files that appear or grow under them. It returns when the context ends or the log
// fails. Another call continues where this one stopped.
func (im *Importer) Follow(ctx context.Context, options FollowOptions) error {
	defaults := tuning{poll: time.Second, rescan: 30 * time.Second, verifyAfter: 10 * time.Minute, watches: watchLimit()}
	f := &follower{Importer: im, tuning: *cmp.Or(options.tuning, &defaults), queue: newQueue(), counted: map[string]bool{}, failures: map[string]string{}}
	f.tree = newTree(f.tuning.watches)
	defer f.watches.close()
	for _, path := range options.Paths {
		root, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		f.roots = append(f.roots, root)
	}
	// The Report callback may be slow, and must not block the transfers.
	reports := make(chan Result)
	var background sync.WaitGroup
	background.Go(func() {
		for result := range reports {
			if options.Report != nil {
				options.Report(result)
			}
		}
	})
	ctx, cancel := context.WithCancel(ctx)
	extraResults := make(chan Result)
	if options.ExtraImport != nil {
		background.Go(func() { f.repeat(ctx, options.ExtraImport, extraResults) })
	}
	err := f.loop(ctx, options.OnReady, extraResults, reports)
	cancel()
	for f.running > 0 {
		_ = f.finish(ctx, <-f.finished)
	}
	if f.hasPendingReport() {
		reports <- f.result
	}
	close(reports)
	background.Wait()
	return err
}

// repeat runs an import in each rescan interval, and sends its results. It ignores a failure of the log, which the main loop detects too.
func (f *follower) repeat(ctx context.Context, run func(context.Context) (Result, error), results chan<- Result) {
	for wait := time.Duration(0); clock.Pause(ctx, wait); wait = f.tuning.rescan {
		result, _ := run(ctx)
		select {
		case results <- result:
		case <-ctx.Done():
		}
	}
}

func (f *follower) loop(ctx context.Context, onReady func(), extraResults <-chan Result, reports chan<- Result) error {
	poll := time.NewTicker(f.tuning.poll)
	rescan := time.NewTimer(f.rescan(ctx))
	defer poll.Stop()
	if onReady != nil {
		onReady()
	}
	for {
		// Each new watch needs another scan, for the changes that happened just before the watch was set.
		for len(f.touched) > 0 {
			f.scanTouched(ctx)
		}
		f.dispatch(ctx)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case event := <-f.watches.events:
			f.handleEvents(event)
		case <-f.watches.errors: //nolint:errcheck // a rescan recovers from any error of the watcher
			rescan.Reset(0) // events were lost
		case <-rescan.C:
			rescan.Reset(f.rescan(ctx))
		case result := <-extraResults:
			f.addResult(result)
		case p := <-f.delayed:
			f.release(p)
		case done := <-f.finished:
			if err := f.finish(ctx, done); err != nil {
				return err
			}
		case <-poll.C:
			f.poll()
			f.tryReport(reports)
			if f.Log.Conn().IsClosed() {
				return streams.ErrUnavailable
			}
		}
	}
}

// handleEvents marks the path of an event as touched, and the paths of the events that are queued behind it.
func (f *follower) handleEvents(event fsnotify.Event) {
	for limit := cap(f.watches.events); ; limit-- {
		// The watch was removed with its file or folder, and another one may have that path by now.
		if event.Has(fsnotify.Remove | fsnotify.Rename) {
			f.unwatch(event.Name)
		}
		f.touched[event.Name] = true
		if limit == 0 || len(f.watches.events) == 0 {
			return
		}
		event = <-f.watches.events
	}
}

// addResult adds a result to the next report.
func (f *follower) addResult(result Result) {
	for _, failed := range result.Failed {
		f.addFailure(failed)
	}
	f.result.Add(Result{Sources: result.Sources, Sessions: result.Sessions, Bytes: result.Bytes, Positions: result.Positions})
}

// addFailure adds a failure to the next report, unless it repeats the path's last failure.
func (f *follower) addFailure(failed Skip) {
	if f.failures[failed.Path] != failed.Reason {
		f.failures[failed.Path] = failed.Reason
		f.result.Failed = append(f.result.Failed, failed)
	}
}

func (f *follower) hasPendingReport() bool { return f.result.Bytes > 0 || len(f.result.Failed) > 0 }

// tryReport sends the pending report, unless the previous one is still being handled.
func (f *follower) tryReport(reports chan<- Result) {
	if !f.hasPendingReport() {
		return
	}
	select {
	case reports <- f.result:
		f.result = Result{}
		clear(f.counted)
	default:
	}
}
