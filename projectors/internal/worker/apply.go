package worker

import (
	"context"
	"errors"
	"time"

	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// A batch is committed when it has this size or age, or when no more messages are waiting.
const (
	batchSize = 1 << 20
	batchAge  = 20 * time.Millisecond
)

// applyMessages is the loop of the first projector, which reads every message. It returns only with an error.
func (w *worker) applyMessages(ctx context.Context, consumer *streams.Consumer, batch *store.Batch, at store.Checkpoint) (err error) {
	w.erasure = consumer.Erasure()
	if w.erasure != at.Erasure {
		return errHoldsErased
	}
	for err == nil {
		w.publish(progress{Checkpoint: at})
		at, err = w.applyBatch(ctx, consumer, batch, at)
	}
	return err
}

// applyBatch waits for a message, applies it with those that are waiting behind it, and commits them.
func (w *worker) applyBatch(ctx context.Context, consumer *streams.Consumer, batch *store.Batch, at store.Checkpoint) (store.Checkpoint, error) {
	if w.atLimit(at.Position) {
		<-ctx.Done()
		return at, ctx.Err()
	}
	w.delay(ctx, consumer.ImportDelay())
	m, err := consumer.Next(ctx)
	if err != nil {
		return at, err
	}
	// The timeout also ends the wait for a message that was counted as waiting, and has since been erased.
	open, cancel := context.WithTimeout(ctx, batchAge)
	defer cancel()
	for {
		if err := w.Apply(ctx, batch, m); err != nil {
			return at, err
		}
		if m.IsFact() {
			at.LastFact = m.Position
		}
		if !consumer.Behind() || batch.Size() > batchSize || w.atLimit(m.Position) {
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

func (w *worker) atLimit(position uint64) bool { return w.limit != nil && position >= *w.limit }

// delay waits for a duration, or until a read waits for this worker.
func (w *worker) delay(ctx context.Context, duration time.Duration) {
	if duration <= 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	_ = w.pipeline.until(ctx, func() bool {
		for n := range w.pipeline.reads {
			if !w.progress.satisfies(*n) {
				return true
			}
		}
		return false
	})
}
