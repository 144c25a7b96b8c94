package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
)

// Replay rebuilds the named views, or all, and those downstream of them. The live
// views go on answering until the new ones have caught up. With check, the new ones
// are only compared with them.
func (p *Pipeline) Replay(ctx context.Context, views []string, check bool) ([]query.Replayed, error) {
	from := 0
	for n, view := range views {
		i, err := p.index(view)
		if err != nil {
			return nil, err
		}
		if n == 0 || i < from {
			from = i
		}
	}
	if !p.replaying.TryLock() {
		return nil, errors.New("another replay is under way; try again when it has ended")
	}
	defer p.replaying.Unlock()
	defer p.update(func() { p.rebuilding = nil })
	state, err := p.log.State(ctx)
	if err := errors.Join(err, p.log.Damage()); err != nil {
		return nil, err
	}
	if check {
		return p.check(ctx, from, state.Position)
	}
	return p.swap(ctx, from, state.Position)
}

// swap builds new views from the one at an index on, and makes them the live ones once they have reached end.
func (p *Pipeline) swap(ctx context.Context, from int, end uint64) (replayed []query.Replayed, err error) {
	workers, err := p.extend(p.workers[:from], p.store.Build, nil)
	if err != nil {
		return nil, err
	}
	p.update(func() { p.rebuilding = workers[from:] })
	built, err := p.await(ctx, func() []*worker { return workers }, needAll(end))
	if err != nil {
		stopAll(workers[from:], (*store.View).Drop)
		return nil, err
	}
	built.close()
	old := slices.Clone(p.workers[from:])
	p.update(func() {
		for _, w := range old {
			w.live = false
		}
		for _, w := range workers[from:] {
			w.live = true
			err = errors.Join(err, w.view.Promote())
			replayed = append(replayed, query.Replayed{View: w.Name, Position: w.progress.Complete()})
		}
		p.workers = workers
	})
	stopAll(old, (*store.View).Drop)
	return replayed, err
}

// check builds new views, and compares those from an index on with the live ones.
func (p *Pipeline) check(ctx context.Context, from int, end uint64) (replayed []query.Replayed, err error) {
	live, err := p.aligned(ctx, end)
	if err != nil {
		return nil, err
	}
	defer live.close()
	position := live[p.chain[0].Name].Checkpoint.Position
	// The live views go on past that position, so the upstream views are built again too.
	workers, err := p.extend(nil, p.store.Build, &position)
	if err != nil {
		return nil, err
	}
	defer stopAll(workers, (*store.View).Drop)
	p.update(func() { p.rebuilding = workers })
	built, err := p.await(ctx, func() []*worker { return workers }, needAll(position))
	if err != nil {
		return nil, err
	}
	defer built.close()
	for _, w := range workers[from:] {
		r := query.Replayed{View: w.Name, Position: position}
		if r.Differences, r.FirstKey, err = store.Difference(live[w.Name], built[w.Name]); err != nil {
			return nil, err
		}
		replayed = append(replayed, r)
	}
	return replayed, nil
}

// aligned returns the live views at one position, at or after end.
func (p *Pipeline) aligned(ctx context.Context, end uint64) (Views, error) {
	// The pause has a timeout, because the first view cannot be rebuilt during it if it breaks.
	for limit := time.Second; ; limit *= 2 {
		views, err := p.await(ctx, func() []*worker { return p.workers }, needAll(end))
		if err != nil {
			return nil, err
		}
		views.close()
		views, err = p.pauseFirst(ctx, end, limit)
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return views, err
		}
	}
}

// pauseFirst stops the first view's commits until the others have caught up with it.
func (p *Pipeline) pauseFirst(ctx context.Context, end uint64, limit time.Duration) (Views, error) {
	p.workers[0].commits.Lock()
	defer p.workers[0].commits.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	first, err := p.await(ctx, func() []*worker { return p.workers[:1] }, needAll(end))
	if err != nil {
		return nil, err
	}
	defer first.close()
	return p.await(ctx, func() []*worker { return p.workers }, needAll(first[p.chain[0].Name].Checkpoint.Position))
}
