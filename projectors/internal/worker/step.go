package worker

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

const (
	// A batch is committed when it has this size or age, or nothing more is waiting.
	batchSize = 1 << 20
	batchAge  = 20 * time.Millisecond
	// restFactor is how much longer a worker rests than it spent on attempts that it had computed
	// before. Without it, a growing attempt would be recomputed for every record. While a reader
	// waits it is hurriedFactor, and once a pass would answer that reader there is no rest.
	restFactor, hurriedFactor = 9, 2
)

// applyWaiting is a step of the first projector.
func (w *worker) applyWaiting(ctx context.Context, consumer *streams.Consumer, batch *store.Batch, at store.Checkpoint) (store.Checkpoint, error) {
	if w.limit != nil && at.Position >= *w.limit {
		<-ctx.Done()
		return at, ctx.Err()
	}
	w.pause(ctx, consumer.Pause(), anywhere)
	m, err := consumer.Next(ctx)
	if err != nil {
		return at, err
	}
	// The batch's age also ends the wait for a message that was counted as waiting, and has been erased.
	open, cancel := context.WithTimeout(ctx, batchAge)
	defer cancel()
	for {
		if err := w.Apply(ctx, batch, m); err != nil {
			return at, err
		}
		if m.IsFact() {
			at.LastFact = m.Position
		}
		if !consumer.Behind() || batch.Size() > batchSize || w.limit != nil && m.Position >= *w.limit {
			break
		}
		next, err := consumer.Next(open)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			break
		} else if err != nil {
			return at, err
		}
		m = next
	}
	at.Position, at.Hash = m.Position, m.Mark().Hash
	w.commits.Lock()
	defer w.commits.Unlock()
	return at, batch.Commit(at)
}

// recomputeChanged is a step of any other projector.
func (w *worker) recomputeChanged(ctx context.Context, facts *streams.Consumer, batch *store.Batch, at store.Checkpoint) (store.Checkpoint, error) {
	w.rest(ctx)
	// A pass costs as much as several small attempts, so a steady trickle of them is left to gather.
	w.pause(ctx, batchAge-time.Since(w.passed), anywhere)
	upstream, err := w.pipeline.await(ctx, func() []*worker { return w.upstream }, at.Position+1, patiently)
	if err != nil {
		return at, err
	}
	w.passed = time.Now()
	defer upstream.close()
	target := upstream.least()
	if target.Erasure = min(target.Erasure, facts.Erasure()); target.Erasure > at.Erasure {
		w.erasure = target.Erasure
		return at, errHoldsErased
	}
	for seen := at.LastFact; seen < target.LastFact; {
		m, err := facts.Next(ctx)
		if err == nil && w.Apply != nil {
			err = w.Apply(ctx, batch, m)
		}
		if err != nil {
			return at, err
		}
		seen = m.Position
	}
	changed := slices.Collect(store.Changed(upstream[w.upstream[len(w.upstream)-1].Name], at.Position))
	changed = slices.AppendSeq(changed, store.Changed(batch, at.Position))
	slices.Sort(changed)
	for _, attempt := range slices.Compact(changed) {
		// A long pass rests on its way, which leaves the processors to the live events.
		if w.repeated > batchAge {
			w.rest(ctx)
		}
		began := time.Now()
		if w.Recompute(batch, upstream, attempt); batch.Touch(attempt, target.Position) {
			w.repeated += time.Since(began)
		}
		if err = errors.Join(upstream.err(), ctx.Err()); err == nil && batch.Size() > batchSize {
			// The checkpoint stays, so a crash here only repeats some work.
			err = batch.Commit(at)
		}
		if err != nil {
			return at, err
		}
	}
	if err = upstream.err(); err == nil {
		err = batch.Commit(target)
	}
	return target, err
}

// rest makes up for the repeated work since the last rest.
func (w *worker) rest(ctx context.Context) {
	w.pause(ctx, hurriedFactor*w.repeated, func() uint64 { return w.upstream[len(w.upstream)-1].position })
	w.pause(ctx, (restFactor-hurriedFactor)*w.repeated, anywhere)
	w.repeated = 0
}

// pause waits for a while, or until a reader waits for a position no later than upTo gives.
func (w *worker) pause(ctx context.Context, while time.Duration, upTo func() uint64) {
	ctx, cancel := context.WithTimeout(ctx, while)
	defer cancel()
	_ = w.pipeline.until(ctx, func() bool { return w.awaited(upTo()) })
}

func anywhere() uint64 { return math.MaxUint64 }

// awaited reports whether a reader waits for the view to reach a position, no later than the given.
func (w *worker) awaited(upTo uint64) bool {
	for wanted := range w.pipeline.wanted {
		if w.position < *wanted && *wanted <= upTo {
			return true
		}
	}
	return false
}
