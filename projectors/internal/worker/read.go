package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Read calls read with the views up to the named one, once they reflect every write that was
// acknowledged before the call. For any view but the first, it has all deferred attempts recomputed,
// so a read that needs less should use [Pipeline.ReadAttempt] or [Pipeline.ReadFacts].
func (p *Pipeline) Read(ctx context.Context, view string, read func(Views) error) error {
	return p.readCurrent(ctx, view, need{allAttempts: true}, read)
}

// ReadAttempt is like [Pipeline.Read] for one attempt, given by its whole id. Other attempts may be out of date.
func (p *Pipeline) ReadAttempt(ctx context.Context, view, attempt string, read func(Views) error) error {
	return p.readCurrent(ctx, view, need{attempt: attempt}, read)
}

// ReadFacts is like [Pipeline.Read] for the first view, and for the tables that the others fill
// from facts. Whatever they recompute for each attempt may be out of date.
func (p *Pipeline) ReadFacts(ctx context.Context, view string, read func(Views) error) error {
	return p.readCurrent(ctx, view, need{}, read)
}

// Peek calls read with the first view as it is. It does not wait, and works on a damaged log too.
func (p *Pipeline) Peek(read func(Views)) {
	p.mu.Lock()
	views := snapshots(p.workers[:1])
	p.mu.Unlock()
	defer views.close()
	read(views)
}

// Selector calls read with the ids of the attempts that pass a filter, oldest first. The views are
// at least those up to the named one, and are up to date for those attempts.
type Selector func(ctx context.Context, view string, filter contracts.Filter, read func(Views, []string) error) error

// Handler answers one request from snapshots of the views.
type Handler[Request, Row any] func(context.Context, Views, Request, streams.Rows[Row]) error

// Answer has the service answer a query from the views up to the named one, as [Pipeline.Read] gives them.
func Answer[Request, Row any](s *streams.Service, p *Pipeline, view string, q query.Query[Request, Row], handler Handler[Request, Row]) error {
	return streams.Handle(s, q, func(ctx context.Context, request Request, rows streams.Rows[Row]) error {
		return p.Read(ctx, view, func(views Views) error { return handler(ctx, views, request, rows) })
	})
}

// AnswerFromFacts is like [Answer], with the views as [Pipeline.ReadFacts] gives them.
func AnswerFromFacts[Request, Row any](s *streams.Service, p *Pipeline, view string, q query.Query[Request, Row], handler Handler[Request, Row]) error {
	return streams.Handle(s, q, func(ctx context.Context, request Request, rows streams.Rows[Row]) error {
		return p.ReadFacts(ctx, view, func(views Views) error { return handler(ctx, views, request, rows) })
	})
}

func (p *Pipeline) readCurrent(ctx context.Context, view string, n need, read func(Views) error) error {
	state, err := p.log.State(ctx)
	if err != nil {
		return err
	}
	if view == p.chain[0].Name {
		n = need{} // the first view defers nothing, and the others need not recompute for it
	}
	n.position = state.Position
	return p.readWhen(view, read, func(workers func() []*worker) (Views, error) { return p.await(ctx, workers, n) })
}

// readWhen calls read with the snapshots that wait returns for the workers up to the named view.
func (p *Pipeline) readWhen(view string, read func(Views) error, wait func(workers func() []*worker) (Views, error)) error {
	i, err := p.index(view)
	if err != nil {
		return err
	}
	if err := p.log.Damage(); err != nil {
		return err
	}
	views, err := wait(func() []*worker { return p.workers[:i+1] })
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

// await returns snapshots of the workers' views once all satisfy a need. It fails if one that does not has stopped.
// Workers is a function because a replay may swap them meanwhile.
func (p *Pipeline) await(ctx context.Context, workers func() []*worker, n need) (views Views, failure error) {
	var current []*store.View
	p.update(func() {
		p.reads[&n] = true
		for _, w := range workers() {
			current = append(current, w.view)
		}
	})
	defer p.update(func() { delete(p.reads, &n) })
	for _, view := range current {
		view.CheckFolder()
	}
	err := p.until(ctx, func() bool {
		if w := firstBehind(workers(), n); w != nil {
			streams.Report(ctx, streams.Progress{Task: "projecting " + w.Name, Done: w.progress.Complete(), Total: n.position})
			failure = w.failure
			return failure != nil
		}
		views = snapshots(workers())
		return true
	})
	return views, errors.Join(failure, err)
}

// firstBehind returns the first worker that does not satisfy a need, or nil. A worker with a broken view
// does not, and is interrupted so that it rebuilds the view. The caller holds the pipeline's mutex.
func firstBehind(workers []*worker, n need) *worker {
	for _, w := range workers {
		broken := w.view.Err() != nil
		if broken && w.interrupt != nil {
			w.interrupt()
		}
		if broken || !w.progress.satisfies(n) {
			return w
		}
	}
	return nil
}

// snapshots takes one of each worker's view. The caller holds the pipeline's mutex.
func snapshots(workers []*worker) Views {
	views := Views{}
	for _, w := range workers {
		views[w.Name] = w.view.Snapshot()
	}
	return views
}

func (p *Pipeline) waitingReads() (needs []need) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for n := range p.reads {
		needs = append(needs, *n)
	}
	return needs
}
