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

// For each core, the first projector reads this far ahead of what it has applied.
const (
	messagesAhead = 16
	bytesAhead    = 2 * streams.ChunkSize
)

// applier is the state of the first projector, which reads every message. It prepares
// the messages of different subjects in parallel, and applies all in the order of the log.
type applier struct {
	*worker
	consumer *streams.Consumer
	tasks    *taskQueue
	// read is the position of the last message that was read, and applied the checkpoint of the last that was applied.
	read    uint64
	applied store.Checkpoint
	// latest holds the last pending message of each subject.
	latest map[string]*pendingMessage
	// spareBytes is how many more bytes of messages may be pending.
	spareBytes int
}

// pendingMessage is a message that has been read, and not yet applied.
type pendingMessage struct {
	task
	prepared Prepared
}

// applyMessages applies batches, and returns only with an error.
func (w *worker) applyMessages(ctx context.Context, consumer *streams.Consumer, batch *store.Batch, at store.Checkpoint) (err error) {
	w.erasure = consumer.Erasure()
	if w.erasure != at.Erasure {
		return errHoldsErased
	}
	cores := parallelism()
	a := &applier{worker: w, consumer: consumer, read: at.Position, applied: at, latest: map[string]*pendingMessage{}, spareBytes: cores * bytesAhead}
	// A goroutine may have to wait for an earlier message of its subject, so there are more of them than cores.
	a.tasks = startTasks(ctx, batch, 4*cores, cores*messagesAhead)
	defer a.tasks.close()
	backlog := false
	for err == nil {
		caughtUp := !consumer.Behind() && a.tasks.empty()
		backlog = !caughtUp && (backlog || consumer.HasBacklog())
		w.publish(progress{Checkpoint: a.applied, backlog: backlog})
		err = a.applyBatch(ctx)
	}
	return err
}

// applyBatch waits for a message, applies it with those that are waiting behind it, and commits them.
func (a *applier) applyBatch(ctx context.Context) error {
	if a.atLimit(a.applied.Position) {
		<-ctx.Done()
		return ctx.Err()
	}
	a.delay(ctx, a.consumer.ImportDelay())
	if a.tasks.empty() {
		m, err := a.consumer.Next(ctx)
		if err != nil {
			return err
		}
		a.add(ctx, m)
	}
	// The timeout also ends the wait for a message that was counted as waiting, and has since been erased.
	open, cancel := context.WithTimeout(ctx, batchAge)
	defer cancel()
	for {
		if err := a.readAhead(ctx, open); err != nil {
			return err
		}
		if a.tasks.empty() {
			break
		}
		if err := a.tasks.writeFirst(); err != nil {
			return err
		}
		if open.Err() != nil || a.tasks.batch.Size() > batchSize {
			break
		}
	}
	a.commits.Lock()
	defer a.commits.Unlock()
	return a.tasks.commit(a.applied)
}

// readAhead adds the messages that are waiting, as long as there is room for them and the batch is open.
func (a *applier) readAhead(ctx, open context.Context) error {
	for a.consumer.Behind() && !a.tasks.full() && a.spareBytes > 0 && !a.atLimit(a.read) {
		m, err := a.consumer.Next(open)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return nil
		}
		if err != nil {
			return err
		}
		a.add(ctx, m)
	}
	return nil
}

// add queues a message.
func (a *applier) add(ctx context.Context, m *streams.Message) {
	pending, previous := &pendingMessage{}, a.latest[m.Subject]
	var mark streams.Mark
	pending.compute = func(ctx context.Context, _ int) (err error) {
		mark = m.Mark()
		pending.prepared, err = a.prepare(ctx, pending, m, previous)
		previous = nil // or a busy subject's messages would all stay in memory
		return err
	}
	pending.write = func(b *store.Batch) error {
		a.applied.Position, a.applied.Hash = mark.Position, mark.Hash
		if m.IsFact() {
			a.applied.LastFact = m.Position
		}
		a.spareBytes += m.Size()
		if a.latest[m.Subject] == pending {
			delete(a.latest, m.Subject)
		}
		if pending.prepared != nil {
			return pending.prepared.Apply(b)
		}
		return a.Apply(ctx, b, m)
	}
	a.read = m.Position
	a.spareBytes -= m.Size()
	a.latest[m.Subject] = pending
	a.tasks.add(&pending.task)
}

// prepare prepares a message, after the previous one of its subject if that is pending.
func (w *worker) prepare(ctx context.Context, own OwnView, m *streams.Message, previous *pendingMessage) (Prepared, error) {
	if w.Prepare == nil {
		return nil, nil
	}
	if previous == nil {
		return w.Prepare(ctx, own, m, nil)
	}
	<-previous.computed
	if previous.err != nil {
		return nil, previous.err
	}
	return w.Prepare(ctx, own, m, previous.prepared)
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
