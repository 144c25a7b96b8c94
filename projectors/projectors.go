// Package projectors turns the log into views, and answers the queries of contracts/query from them.
//
// There are four projectors, each in a folder of its own. They form a chain: events, observations,
// assertions, aggregates. This package wires them together, and is the only one that the commands import.
package projectors

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Config says what to project, and for whom.
type Config struct {
	Log *streams.Log
	// Dir is the folder of the views. The caller holds a lock on it.
	Dir      string
	Adapters []contracts.Adapter
	// Service, if set, gets a handler for each query that the views answer. It must not be open yet.
	Service *streams.Service
	// Audience, if set, is told of each new event and assertion.
	Audience Audience
}

// Audience is the live subscribers. An announcement reaches them at most once.
type Audience interface {
	// Listening reports whether anyone may subscribe to a subject that matches the pattern.
	Listening(pattern string) bool
	Announce(subject string, value any)
}

// Projectors is the four projectors, running.
type Projectors struct {
	pipeline       *worker.Pipeline
	stopAnnouncing context.CancelFunc
	announcing     sync.WaitGroup
}

// Start opens the views, and keeps them up to date with the log until Close.
// It rebuilds the views that are missing or have another version.
func Start(ctx context.Context, config Config) (*Projectors, error) {
	start, err := config.Log.State(ctx)
	if err != nil {
		return nil, err
	}
	c := newChain(config.Adapters, config.Log)
	pipeline, err := worker.Start(config.Log, config.Dir, c.projectors())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &Projectors{pipeline: pipeline, stopAnnouncing: cancel}
	if config.Audience != nil {
		// Announce returns only when the context ends, or on damage to the log, which every read reports.
		p.announcing.Go(func() { _ = c.events.Feed().Announce(ctx, pipeline, start.Position, config.Audience) })
		p.announcing.Go(func() { _ = c.assertions.Feed().Announce(ctx, pipeline, start.Position, config.Audience) })
	}
	if config.Service != nil {
		if err := c.serve(config.Service, pipeline); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

// Close stops the projectors, and saves their views. The caller closes the service first.
func (p *Projectors) Close() {
	p.stopAnnouncing()
	p.announcing.Wait()
	p.pipeline.Close()
}

// Status describes each projector, given the position of the log's last message.
func (p *Projectors) Status(end uint64) []query.ProjectorStatus { return p.pipeline.Status(end) }

// CatchUp returns once all views reflect every write that was acknowledged before the call.
func (p *Projectors) CatchUp(ctx context.Context) error {
	return p.pipeline.Read(ctx, aggregates.Name, func(worker.Views) error { return nil })
}

// Replay rebuilds the named views, or all of them, and the views downstream of those.
// With check, it only compares the rebuilt views with the live ones.
func (p *Projectors) Replay(ctx context.Context, views []string, check bool) ([]query.Replayed, error) {
	return p.pipeline.Replay(ctx, views, check)
}

// Digests returns a hash of each view's content, once all have caught up.
func (p *Projectors) Digests(ctx context.Context) (map[string]uint64, error) {
	digests := map[string]uint64{}
	err := p.pipeline.Read(ctx, aggregates.Name, func(views worker.Views) (err error) {
		for name, view := range views {
			digest, failure := view.Digest()
			digests[name] = digest
			err = errors.Join(err, failure)
		}
		return err
	})
	return digests, err
}

// Tails returns the end of each source, as far as the events view has read. It works on a damaged log too.
func (p *Projectors) Tails() (tails []contracts.Tail) {
	p.pipeline.Peek(func(views worker.Views) { tails = slices.Collect(events.AllTails(views)) })
	return tails
}

// LatestErasure returns the position of the last erasure that the events view has seen, or zero.
func (p *Projectors) LatestErasure() (position uint64) {
	p.pipeline.Peek(func(views worker.Views) { position = views[events.Name].Checkpoint.Erasure })
	return position
}
