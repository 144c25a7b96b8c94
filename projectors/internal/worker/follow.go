package worker

import (
	"context"
	"errors"
	"time"

	"github.com/ebo/ebo/store"
)

// maxFollowDelay is how long deferred attempts may keep a follower from the changes of the others.
const maxFollowDelay = time.Second

// follow calls read once the named view is complete up to a position, and then each time that it has
// moved on, with the position up to which it was complete at the previous call. It hurries no deferred
// attempt, so while there is one, that position may be the same in several calls.
// It ends with the context, or with read's error.
func (p *Pipeline) follow(ctx context.Context, view string, after uint64, read func(views Views, after uint64) error) error {
	next := after
	readOnce := func(views Views) error {
		if err := errors.Join(read(views, after), views.err()); err != nil {
			return err
		}
		after = max(after, views[view].Checkpoint.Complete())
		return nil
	}
	for {
		err := p.readWhen(view, readOnce, func(workers func() []*worker) (Views, error) {
			return p.awaitChange(ctx, workers, after, next)
		})
		if err != nil && !errors.Is(err, store.ErrBroken) {
			return err
		}
		next = after + 1
	}
}

// awaitChange returns snapshots once the workers are complete up to one position, and have read up to a next one.
// It gives them [maxFollowDelay] to become complete up to that too.
func (p *Pipeline) awaitChange(ctx context.Context, workers func() []*worker, after, next uint64) (views Views, err error) {
	// A view that is being rebuilt must be complete first, or old items would be taken for new ones.
	moved := func() bool {
		return firstBehind(workers(), needAll(after)) == nil && firstBehind(workers(), need{position: next}) == nil
	}
	if err := p.until(ctx, moved); err != nil {
		return nil, err
	}
	grace, cancel := context.WithTimeout(ctx, maxFollowDelay)
	defer cancel()
	_ = p.until(grace, func() bool { return firstBehind(workers(), needAll(next)) == nil })
	err = p.until(ctx, func() bool {
		if moved() {
			views = snapshots(workers())
		}
		return views != nil
	})
	return views, err
}
