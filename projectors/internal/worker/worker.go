package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// retryAfter is how long a worker that has failed waits to try again.
const retryAfter = 5 * time.Second

// worker keeps one view up with the log.
type worker struct {
	Projector
	pipeline *Pipeline
	version  string
	upstream []*worker
	// limit, unless nil, is the position at which the first worker stops.
	limit *uint64
	// commits is held to pause the first view's commits.
	commits sync.Mutex
	stop    func()
	// erasure is the position of the latest erasure. A rebuilt view holds nothing that it names.
	erasure uint64

	// The rest is guarded by the pipeline's mutex.
	view      *store.View
	live      bool // false while a replay builds the view, and once it has been replaced
	progress  progress
	failure   error
	interrupt context.CancelFunc
}

func (w *worker) start() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	w.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		w.run(ctx)
	}()
}

// run works until the context ends, rebuilding a view that breaks.
func (w *worker) run(ctx context.Context) {
	var rebuilt time.Time
	for ctx.Err() == nil {
		err := w.work(ctx)
		if ctx.Err() != nil {
			return
		}
		w.view.CheckFolder()
		if cause := w.view.Err(); cause != nil || errors.Is(err, errOtherLog) || errors.Is(err, errHoldsErased) {
			slog.Warn("rebuilding a view", "view", w.Name, "cause", errors.Join(cause, err))
			rebuiltRecently := time.Since(rebuilt) < retryAfter
			err = w.reset()
			rebuilt = time.Now()
			if err == nil && rebuiltRecently {
				err = cause // back off, as the view keeps breaking
			}
		} else if errors.Is(err, store.ErrBroken) || errors.Is(err, streams.ErrErased) {
			err = nil // an upstream worker rebuilds its own view, and a new consumer knows of the erasure
		}
		if err != nil {
			slog.Error("a projector has stopped", "view", w.Name, "error", err)
			w.pipeline.update(func() { w.failure = fmt.Errorf("the %s view is stopped: %w", w.Name, err) })
			select {
			case <-ctx.Done():
			case <-time.After(retryAfter):
			}
		}
	}
}

var (
	errOtherLog = errors.New("it was built from another log")
	// Deleting keys would leave their bytes in Pebble's files.
	errHoldsErased = errors.New("it may hold what an operator has erased")
)

// reset replaces the view with an empty one.
func (w *worker) reset() error {
	view, err := w.pipeline.store.Build(w.Name, w.version)
	if err != nil {
		return err
	}
	batch := view.Batch()
	defer batch.Close()
	if err := batch.Commit(store.Checkpoint{Erasure: w.erasure}); err != nil {
		view.Drop()
		return err
	}
	old := w.view
	w.pipeline.update(func() {
		w.view, w.progress = view, progress{}
		if w.live {
			err = view.Promote()
		}
	})
	old.Drop()
	return err
}

// work goes on from the view's checkpoint, and returns only with an error.
func (w *worker) work(ctx context.Context) (err error) {
	defer recoverInto(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.pipeline.update(func() { w.interrupt = cancel })
	log := w.pipeline.log
	snapshot := w.view.Snapshot()
	at := snapshot.Checkpoint
	snapshot.Close()
	if err := errors.Join(w.view.Err(), log.Damage()); err != nil {
		return err
	}
	if holds, err := log.Contains(ctx, streams.Mark{Position: at.Position, Hash: at.Hash}); err != nil {
		return err
	} else if !holds {
		return errOtherLog
	}
	consumer, err := log.Consume(ctx, w.Name, at.Position, w.Recompute != nil)
	if err != nil {
		return err
	}
	defer consumer.Close()
	batch := w.view.Batch()
	defer batch.Close()
	if w.Recompute == nil {
		return w.applyMessages(ctx, consumer, batch, at)
	}
	return w.recomputeChanges(ctx, consumer, batch, at)
}
