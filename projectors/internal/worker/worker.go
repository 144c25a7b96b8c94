package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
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
	// commits is held to keep the view where it is.
	commits sync.Mutex
	stop    func()
	// repeated is the time spent, since the last rest, on attempts that were computed before.
	repeated time.Duration
	// passed is when the latest pass over changed attempts began.
	passed time.Time
	// erasure is the latest that the next view will be built without.
	erasure uint64

	// The rest is guarded by the pipeline's mutex.
	view      *store.View
	aside     bool // the view is not the live one
	position  uint64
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
		if cause := w.view.Err(); cause != nil || errors.Is(err, errOtherLog) || errors.Is(err, errHoldsErased) {
			slog.Warn("rebuilding a view", "view", w.Name, "cause", errors.Join(cause, err))
			again := time.Since(rebuilt) < retryAfter
			if err, rebuilt = w.reset(), time.Now(); err == nil && again {
				err = cause
			}
		} else if errors.Is(err, store.ErrBroken) || errors.Is(err, streams.ErrErased) {
			err = nil // the worker upstream rebuilds it, or the next consumer knows of the erasure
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
		w.view, w.position = view, 0
		if !w.aside {
			err = view.Promote()
		}
	})
	old.Drop()
	return err
}

func (w *worker) work(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a projector panicked", "view", w.Name, "stack", string(debug.Stack()))
			err = fmt.Errorf("a fault in ebo: %v", cause)
		}
	}()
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
	if holds, err := log.Holds(ctx, streams.Mark{Position: at.Position, Hash: at.Hash}); err != nil {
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
	step := w.recomputeChanged
	if w.Recompute == nil {
		if step, w.erasure = w.applyWaiting, consumer.Erasure(); w.erasure != at.Erasure {
			return errHoldsErased
		}
	}
	for err == nil {
		w.pipeline.update(func() { w.position, w.failure = at.Position, nil })
		at, err = step(ctx, consumer, batch, at)
	}
	return err
}
