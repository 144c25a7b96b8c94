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

// Following says what to follow, and whom to tell.
type Following struct {
	// Paths are files and folders, which need not exist yet.
	Paths []string
	// Listening, unless nil, is called once the paths have been searched and are watched.
	Listening func()
	// Besides, unless nil, is another import to make at the start and as often as a rescan.
	Besides func(context.Context) (Result, error)
	// Report, unless nil, is told what was added and what has newly failed, at most
	// once a second. Skipped files are left out, as every new file starts as one.
	Report func(Result)

	// pace is changed by tests.
	pace *pace
}

// pace is how often a follower looks for itself, since watches get lost and some
// file systems have none.
type pace struct {
	// poll is for the roots and what has changed of late, and rescan for everything.
	poll, rescan time.Duration
	// settle is how long a file that grew from a cursor stays unchanged until all of it is checked.
	settle  time.Duration
	watches int
}

// rescanShare keeps the rescans of a very large tree to a fiftieth of the time.
const rescanShare = 50

// follower is the state of one call of Follow. Only its loop touches it.
type follower struct {
	*Importer
	pace pace
	tree
	queue

	result Result
	// grown holds the paths that the result counts, and failures what was last reported of each.
	grown    map[string]bool
	failures map[string]string
}

// Follow imports the paths, and then whatever appears or grows under them. It returns
// when the context ends or the log fails, and another call goes on from there.
func (im *Importer) Follow(ctx context.Context, what Following) error {
	usual := pace{poll: time.Second, rescan: 30 * time.Second, settle: 10 * time.Minute, watches: watchLimit()}
	f := &follower{Importer: im, pace: *cmp.Or(what.pace, &usual), queue: newQueue(), grown: map[string]bool{}, failures: map[string]string{}}
	f.tree = newTree(f.pace.watches)
	defer f.watches.close()
	for _, path := range what.Paths {
		root, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		f.roots = append(f.roots, root)
	}
	// Whoever is told may be slow, and must not hold up the files.
	reports := make(chan Result)
	var others sync.WaitGroup
	others.Go(func() {
		for result := range reports {
			if what.Report != nil {
				what.Report(result)
			}
		}
	})
	ctx, cancel := context.WithCancel(ctx)
	besides := make(chan Result)
	if what.Besides != nil {
		others.Go(func() { f.repeat(ctx, what.Besides, besides) })
	}
	err := f.loop(ctx, what.Listening, besides, reports)
	for cancel(); f.running > 0; {
		_ = f.finish(ctx, <-f.finished)
	}
	if f.hasNews() {
		reports <- f.result
	}
	close(reports)
	others.Wait()
	return err
}

// repeat passes on the results of an import. It leaves a failure of the log for the loop to find.
func (f *follower) repeat(ctx context.Context, run func(context.Context) (Result, error), results chan<- Result) {
	for wait := time.Duration(0); clock.Pause(ctx, wait); wait = f.pace.rescan {
		result, _ := run(ctx)
		select {
		case results <- result:
		case <-ctx.Done():
		}
	}
}

func (f *follower) loop(ctx context.Context, listening func(), besides <-chan Result, reports chan<- Result) error {
	poll, rescan := time.NewTicker(f.pace.poll), time.NewTimer(f.rescan(ctx))
	defer poll.Stop()
	if listening != nil {
		listening()
	}
	for {
		// Each new watch calls for another look, at what came just before it.
		for len(f.touched) > 0 {
			f.look(ctx)
		}
		f.dispatch(ctx)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case event := <-f.watches.events:
			f.hear(event)
		case <-f.watches.errors: //nolint:errcheck // whichever it is, a rescan mends it
			rescan.Reset(0) // events were lost
		case <-rescan.C:
			rescan.Reset(f.rescan(ctx))
		case result := <-besides:
			f.note(result)
		case job := <-f.rested:
			f.release(job)
		case done := <-f.finished:
			if err := f.finish(ctx, done); err != nil {
				return err
			}
		case <-poll.C:
			f.poll()
			if f.offer(reports); f.Log.Conn().IsClosed() {
				return streams.ErrUnavailable
			}
		}
	}
}

// hear takes an event, and those that wait behind it.
func (f *follower) hear(event fsnotify.Event) {
	for more := cap(f.watches.events); ; more-- {
		// The watch has gone with what it was on, and something else may be there by now.
		if event.Has(fsnotify.Remove | fsnotify.Rename) {
			f.unwatch(event.Name)
		}
		if f.touched[event.Name] = true; more == 0 || len(f.watches.events) == 0 {
			return
		}
		event = <-f.watches.events
	}
}

// note adds to what is to be reported.
func (f *follower) note(result Result) {
	for _, failed := range result.Failed {
		f.fail(failed)
	}
	f.result.Add(Result{Sources: result.Sources, Bytes: result.Bytes, Positions: result.Positions})
}

// fail notes a failure, unless it is the one that the path last had.
func (f *follower) fail(failed Skip) {
	if f.failures[failed.Path] != failed.Reason {
		f.failures[failed.Path], f.result.Failed = failed.Reason, append(f.result.Failed, failed)
	}
}

func (f *follower) hasNews() bool { return f.result.Bytes > 0 || len(f.result.Failed) > 0 }

func (f *follower) offer(reports chan<- Result) {
	if !f.hasNews() {
		return
	}
	select {
	case reports <- f.result:
		f.result = Result{}
		clear(f.grown)
	default:
	}
}
