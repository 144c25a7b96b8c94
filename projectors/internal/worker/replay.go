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
	state, err := p.log.State(ctx)
	if err = errors.Join(err, p.log.Damage()); err != nil {
		return nil, err
	}
	if check {
		return p.check(ctx, from, state.Position)
	}
	return p.swap(ctx, from, state.Position)
}

func (p *Pipeline) swap(ctx context.Context, from int, end uint64) (replayed []query.Replayed, err error) {
	workers, err := p.extend(p.workers[:from], p.store.Build, nil)
	if err != nil {
		return nil, err
	}
	built, err := p.await(ctx, func() []*worker { return workers }, end, urgently)
	if err != nil {
		retire(workers[from:], (*store.View).Drop)
		return nil, err
	}
	built.close()
	old := slices.Clone(p.workers[from:])
	p.update(func() {
		for _, w := range old {
			w.aside = true
		}
		for _, w := range workers[from:] {
			w.aside, err = false, errors.Join(err, w.view.Promote())
			replayed = append(replayed, query.Replayed{View: w.Name, Position: w.position})
		}
		p.workers = workers
	})
	retire(old, (*store.View).Drop)
	return replayed, err
}

func (p *Pipeline) check(ctx context.Context, from int, end uint64) (replayed []query.Replayed, err error) {
	live, err := p.aligned(ctx, end)
	if err != nil {
		return nil, err
	}
	defer live.close()
	position := live.least().Position
	// The live views upstream have moved on, so all are built.
	workers, err := p.extend(nil, p.store.Build, &position)
	if err != nil {
		return nil, err
	}
	defer retire(workers, (*store.View).Drop)
	built, err := p.await(ctx, func() []*worker { return workers }, position, urgently)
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
	// The hold is limited, because a first view that breaks meanwhile cannot be rebuilt under it.
	for limit := time.Second; ; limit *= 2 {
		views, err := p.await(ctx, func() []*worker { return p.workers }, end, urgently)
		if err != nil {
			return nil, err
		}
		views.close()
		if views, err = p.holdFirst(ctx, end, limit); ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return views, err
		}
	}
}

// holdFirst keeps the first view still until the others have caught up with it.
func (p *Pipeline) holdFirst(ctx context.Context, end uint64, limit time.Duration) (Views, error) {
	p.workers[0].commits.Lock()
	defer p.workers[0].commits.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	first, err := p.await(ctx, func() []*worker { return p.workers[:1] }, end, urgently)
	if err != nil {
		return nil, err
	}
	defer first.close()
	return p.await(ctx, func() []*worker { return p.workers }, first.least().Position, urgently)
}
