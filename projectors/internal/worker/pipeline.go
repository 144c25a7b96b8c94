package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Pipeline is a running chain of projectors.
type Pipeline struct {
	log   *streams.Log
	store *store.Store
	chain []Projector
	// replaying is held during a replay.
	replaying sync.Mutex

	mu      sync.Mutex
	workers []*worker
	// wanted holds the positions that readers wait for.
	wanted map[*uint64]bool
	// changed is closed and replaced whenever something that mu guards changes.
	changed chan struct{}
}

// Start opens the views in a folder, on which the caller holds a lock, and keeps
// them up with the log. Views that are missing or of another version are rebuilt.
func Start(log *streams.Log, dir string, chain []Projector) (*Pipeline, error) {
	p := &Pipeline{log: log, store: store.Open(dir), chain: chain, wanted: map[*uint64]bool{}, changed: make(chan struct{})}
	workers, err := p.extend(nil, p.store.Live, nil)
	if err != nil {
		p.store.Close()
		return nil, fmt.Errorf("open the views: %w", err)
	}
	p.update(func() {
		for _, w := range workers {
			w.aside = false
		}
		p.workers = workers
	})
	return p, nil
}

// extend starts the workers that follow those given.
func (p *Pipeline) extend(workers []*worker, open func(name, version string) (*store.View, error), limit *uint64) ([]*worker, error) {
	kept, versions := len(workers), Versions(p.chain)
	workers = slices.Clone(workers)
	for i := kept; i < len(p.chain); i++ {
		view, err := open(p.chain[i].Name, versions[i])
		if err != nil {
			retire(workers[kept:], (*store.View).Drop)
			return nil, err
		}
		w := &worker{Projector: p.chain[i], pipeline: p, version: versions[i], upstream: workers[:i:i], limit: limit, view: view, aside: true}
		workers = append(workers, w)
		w.start()
	}
	return workers, nil
}

// retire stops workers, and then lets go of their views.
func retire(workers []*worker, release func(*store.View)) {
	for _, w := range slices.Backward(workers) {
		w.stop()
	}
	var released sync.WaitGroup
	for _, w := range workers {
		released.Go(func() { release(w.view) })
	}
	released.Wait()
}

// Close stops the projectors and saves their views. No read may be under way.
func (p *Pipeline) Close() {
	retire(p.workers, (*store.View).Close)
	p.store.Close()
}

func (p *Pipeline) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

// until waits for a condition, which is checked with the mutex held.
func (p *Pipeline) until(ctx context.Context, holds func() bool) error {
	for ctx.Err() == nil {
		p.mu.Lock()
		done, changed := holds(), p.changed
		p.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

type urgency bool

const (
	// urgently cuts the workers' rest short, and fails if one of them has.
	urgently  urgency = true
	patiently urgency = false
)

// await returns snapshots of the workers' views once all have reached a position.
func (p *Pipeline) await(ctx context.Context, workers func() []*worker, position uint64, urgent urgency) (views Views, failure error) {
	if urgent {
		p.update(func() { p.wanted[&position] = true })
		defer p.update(func() { delete(p.wanted, &position) })
	}
	err := p.until(ctx, func() bool {
		for _, w := range workers() {
			broken := w.view.Err() != nil
			if broken && w.interrupt != nil {
				w.interrupt()
			}
			if broken || w.position < position {
				if urgent {
					streams.Report(ctx, streams.Progress{Task: "projecting " + w.Name, Done: w.position, Total: position})
					failure = w.failure
				}
				return failure != nil
			}
		}
		views = Views{}
		for _, w := range workers() {
			views[w.Name] = w.view.Snapshot()
		}
		return true
	})
	return views, errors.Join(failure, err)
}

func (p *Pipeline) index(view string) (int, error) {
	var names []string
	for i, projector := range p.chain {
		if names = append(names, projector.Name); projector.Name == view {
			return i, nil
		}
	}
	return 0, fmt.Errorf("there is no view %q; the views are %s", view, strings.Join(names, ", "))
}

func (p *Pipeline) readAt(ctx context.Context, view string, position uint64, urgent urgency, read func(Views) error) error {
	i, err := p.index(view)
	if err != nil {
		return err
	}
	if err := p.log.Damage(); err != nil {
		return err
	}
	views, err := p.await(ctx, func() []*worker { return p.workers[:i+1] }, position, urgent)
	if err != nil {
		return err
	}
	defer views.close()
	err = read(views)
	if broken := views.err(); broken != nil {
		return fmt.Errorf("%w; run the command again, which rebuilds it from the log", broken)
	}
	return err
}

// Read calls read with the views up to the named one, once they reflect every
// write that was acknowledged before it began.
func (p *Pipeline) Read(ctx context.Context, view string, read func(Views) error) error {
	state, err := p.log.State(ctx)
	if err != nil {
		return err
	}
	return p.readAt(ctx, view, state.Position, urgently, read)
}

// Peek calls read with the first view as it is, however far it has come and whatever has become of the log.
func (p *Pipeline) Peek(read func(Views)) {
	p.mu.Lock()
	views := Views{p.workers[0].Name: p.workers[0].view.Snapshot()}
	p.mu.Unlock()
	defer views.close()
	read(views)
}

// follow calls read once the named view has reached a position, and then each time
// that it has moved on, with the position that it was last read at. It ends with the
// context, or with read's error.
func (p *Pipeline) follow(ctx context.Context, view string, after uint64, read func(views Views, after uint64) error) error {
	for next := after; ; next = after + 1 {
		err := p.readAt(ctx, view, next, patiently, func(views Views) error {
			if err := errors.Join(read(views, after), views.err()); err != nil {
				return err
			}
			after = views[view].Checkpoint.Position
			return nil
		})
		if err != nil && !errors.Is(err, store.ErrBroken) {
			return err
		}
	}
}

// Status describes each projector, given the position of the log's end.
func (p *Pipeline) Status(end uint64) (all []query.ProjectorStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.workers {
		s := query.ProjectorStatus{Name: w.Name, Version: w.version, Position: w.position, Lag: end - min(end, w.position)}
		if w.failure != nil {
			s.Error = w.failure.Error()
		}
		all = append(all, s)
	}
	return all
}
