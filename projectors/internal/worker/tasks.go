package worker

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/ebo/ebo/store"
)

// maxParallelism bounds the memory that a projector takes on a machine with many cores.
const maxParallelism = 8

// parallelism is how many cores one projector may keep busy. One thread is left to the log's server.
func parallelism() int { return min(max(runtime.GOMAXPROCS(0)-1, 1), maxParallelism) }

// OwnView lets work that runs in parallel read its projector's view. The reader is valid only during the call.
type OwnView interface {
	// Read may or may not see what earlier tasks write, so read must take nothing that they change.
	Read(read func(store.Reader))
	// ReadInOrder first waits until all earlier tasks have written.
	ReadInOrder(read func(store.Reader))
}

// taskQueue runs tasks in parallel, and then has them write to one batch in the order in which they were added.
// So the view is the same however many goroutines there are. Only one goroutine may call its methods.
type taskQueue struct {
	// mu guards the batch.
	mu    sync.Mutex
	batch *store.Batch

	// pending holds the tasks that have not written yet, oldest first.
	pending   []*task
	unstarted chan *task
	cancel    context.CancelFunc
	running   sync.WaitGroup
}

// task is some work in two steps.
type task struct {
	// compute runs in parallel, on the goroutine with the given number. It may wait for earlier tasks.
	compute func(ctx context.Context, goroutine int) error
	write   func(*store.Batch) error

	queue *taskQueue
	// first is closed when no earlier task is pending, and computed when err is set.
	first, computed chan struct{}
	err             error
}

// startTasks starts a queue that holds up to limit tasks. It must be closed before the batch is.
func startTasks(ctx context.Context, batch *store.Batch, goroutines, limit int) *taskQueue {
	ctx, cancel := context.WithCancel(ctx)
	q := &taskQueue{batch: batch, unstarted: make(chan *task, limit), cancel: cancel}
	for goroutine := range goroutines {
		q.running.Go(func() {
			for t := range q.unstarted {
				t.run(ctx, goroutine)
			}
		})
	}
	return q
}

func (q *taskQueue) empty() bool { return len(q.pending) == 0 }

func (q *taskQueue) full() bool { return len(q.pending) == cap(q.unstarted) }

// add adds a task to a queue that is not full.
func (q *taskQueue) add(t *task) {
	t.queue, t.first, t.computed = q, make(chan struct{}), make(chan struct{})
	q.pending = append(q.pending, t)
	q.unstarted <- t
}

// writeFirst waits for the oldest task, and has it write.
func (q *taskQueue) writeFirst() error {
	t := q.takeFirst()
	if t.err != nil {
		return t.err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return t.write(q.batch)
}

func (q *taskQueue) takeFirst() *task {
	t := q.pending[0]
	q.pending[0] = nil
	q.pending = q.pending[1:]
	close(t.first)
	<-t.computed
	return t
}

func (q *taskQueue) commit(at store.Checkpoint) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.batch.Commit(at)
}

// close drops the pending tasks, and returns once none runs.
func (q *taskQueue) close() {
	q.cancel()
	close(q.unstarted)
	for !q.empty() {
		q.takeFirst()
	}
	q.running.Wait()
}

func (t *task) run(ctx context.Context, goroutine int) {
	defer close(t.computed)
	defer recoverInto(&t.err)
	t.err = ctx.Err()
	if t.err == nil {
		t.err = t.compute(ctx, goroutine)
	}
}

// Read implements [OwnView].
func (t *task) Read(read func(store.Reader)) {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	read(t.queue.batch)
}

// ReadInOrder implements [OwnView].
func (t *task) ReadInOrder(read func(store.Reader)) {
	<-t.first
	t.Read(read)
}

// recoverInto, when deferred, turns a panic into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("a projector panicked", "stack", string(debug.Stack()))
		*err = fmt.Errorf("a fault in ebo: %v", cause)
	}
}
