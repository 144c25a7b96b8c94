package worker

import (
	"context"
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
	delay delayFunc
	// replaying is held during a replay.
	replaying sync.Mutex

	mu      sync.Mutex
	workers []*worker
	// rebuilding holds the workers that build a replay's new views.
	rebuilding []*worker
	// reads holds what each waiting read needs.
	reads map[*need]bool
	// changed is closed and replaced whenever something that mu guards changes.
	changed chan struct{}
}

// Start opens the views in a folder, on which the caller holds a lock, and keeps
// them up with the log. Views that are missing or of another version are rebuilt.
func Start(log *streams.Log, dir string, chain []Projector) (*Pipeline, error) {
	return start(log, dir, chain, debounceDelay)
}

func start(log *streams.Log, dir string, chain []Projector, delay delayFunc) (*Pipeline, error) {
	p := &Pipeline{log: log, store: store.Open(dir), chain: chain, delay: delay, reads: map[*need]bool{}, changed: make(chan struct{})}
	workers, err := p.extend(nil, p.store.Live, nil)
	if err != nil {
		p.store.Close()
		return nil, fmt.Errorf("open the views: %w", err)
	}
	p.update(func() {
		for _, w := range workers {
			w.live = true
		}
		p.workers = workers
	})
	return p, nil
}

// extend starts the rest of the chain after the given workers, each on the view that open returns.
func (p *Pipeline) extend(workers []*worker, open func(name, version string) (*store.View, error), limit *uint64) ([]*worker, error) {
	kept, versions := len(workers), Versions(p.chain)
	workers = slices.Clone(workers)
	for i := kept; i < len(p.chain); i++ {
		view, err := open(p.chain[i].Name, versions[i])
		if err != nil {
			stopAll(workers[kept:], (*store.View).Drop)
			return nil, err
		}
		w := &worker{Projector: p.chain[i], pipeline: p, version: versions[i], upstream: workers[:i:i], limit: limit, view: view}
		workers = append(workers, w)
		w.start()
	}
	return workers, nil
}

// stopAll stops workers, and then closes or drops their views.
func stopAll(workers []*worker, release func(*store.View)) {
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
	stopAll(p.workers, (*store.View).Close)
	p.store.Close()
}

// update makes a change with the mutex held, and wakes everything that waits in [Pipeline.until].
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

// Status describes each projector, given the position of the log's end.
func (p *Pipeline) Status(end uint64) (all []query.ProjectorStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.workers {
		// A deferred attempt is no lag, as any read that needs it has it recomputed.
		position := w.progress.Position
		s := query.ProjectorStatus{Name: w.Name, Version: w.version, Position: position, Lag: end - min(end, position)}
		if w.failure != nil {
			s.Error = w.failure.Error()
		}
		for _, next := range p.rebuilding {
			if next.Name == w.Name {
				s.Replay = &query.ReplayProgress{Position: next.progress.Complete(), End: end}
			}
		}
		all = append(all, s)
	}
	return all
}

func (p *Pipeline) index(view string) (int, error) {
	names := Names(p.chain)
	if i := slices.Index(names, view); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("there is no view %q; the views are %s", view, strings.Join(names, ", "))
}
