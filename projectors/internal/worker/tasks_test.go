package worker

import (
	"context"
	"slices"
	"testing"

	"github.com/ebo/ebo/store"
)

func newBatch(t *testing.T) *store.Batch {
	folder := store.Open(t.TempDir())
	t.Cleanup(folder.Close)
	view, err := folder.Build("toy", "1")
	check(t, err)
	t.Cleanup(view.Drop)
	batch := view.Batch()
	t.Cleanup(batch.Close)
	return batch
}

func TestTasksComputeTogetherAndWriteInOrder(t *testing.T) {
	const n = 4
	q := startTasks(t.Context(), newBatch(t), n, n)
	defer q.close()
	var written []int
	tasks := make([]task, n)
	for i := range tasks {
		tasks[i].write = func(*store.Batch) error {
			written = append(written, i)
			return nil
		}
	}
	// Each task waits for the next, so they end in reverse.
	added := make(chan struct{})
	for i := range tasks {
		tasks[i].compute = func(context.Context, int) error {
			<-added
			if i+1 < n {
				<-tasks[i+1].computed
			}
			return nil
		}
		q.add(&tasks[i])
	}
	close(added)
	for !q.empty() {
		check(t, q.writeFirst())
	}
	if !slices.Equal(written, []int{0, 1, 2, 3}) {
		t.Errorf("they wrote in the order %v", written)
	}
}

func TestAReadInOrderSeesAllEarlierWrites(t *testing.T) {
	const n = 20
	batch := newBatch(t)
	q := startTasks(t.Context(), batch, 3, n)
	defer q.close()
	for range n {
		var seen int
		next := &task{write: func(b *store.Batch) error {
			counts.Set(b, "all", seen+1)
			return nil
		}}
		next.compute = func(context.Context, int) error {
			next.ReadInOrder(func(view store.Reader) { seen, _ = counts.Get(view, "all") })
			return nil
		}
		q.add(next)
	}
	// The rest are still waiting when the queue is closed.
	for range n / 2 {
		check(t, q.writeFirst())
	}
	q.pending[0].Read(func(view store.Reader) {
		if got, _ := counts.Get(view, "all"); got != n/2 {
			t.Errorf("the count is %d, want %d", got, n/2)
		}
	})
}
