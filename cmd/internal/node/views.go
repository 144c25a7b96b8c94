package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/runner"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/aggregates/baseline"
	"github.com/ebo/ebo/projectors/aggregates/comparison"
	"github.com/ebo/ebo/projectors/aggregates/document"
	"github.com/ebo/ebo/projectors/aggregates/gates"
	"github.com/ebo/ebo/projectors/aggregates/studies"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/calibration"
	"github.com/ebo/ebo/projectors/dossiers"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/projectors/timeline"
	"github.com/ebo/ebo/streams"
)

// views are the four projectors, wired together.
type views struct {
	events       *events.Events
	observations *observations.Observations
	assertions   *assertions.Assertions
	aggregates   *aggregates.Aggregates
}

func newViews(log *streams.Log) views {
	ev := events.New(harness.All(), log)
	return views{ev, observations.New(ev), assertions.New(ev), aggregates.New(ev)}
}

func (v views) chain() []projectors.Projector {
	return []projectors.Projector{v.events.Projector(), v.observations.Projector(), v.assertions.Projector(), v.aggregates.Projector()}
}

// ViewNames lists the views, each before those that are derived from it.
func ViewNames() []string {
	return []string{events.Name, observations.Name, assertions.Name, aggregates.Name}
}

// projection is the projectors at work, with their queries and announcements.
type projection struct {
	log      *streams.Log
	pipeline *projectors.Pipeline
	// service is not yet open.
	service *streams.Service
	close   func()
	// A node has verifyLog and checkFiles read the log's own files, which a worker has not.
	verifyLog  func(context.Context, []contracts.Tail) (streams.Verification, error)
	checkFiles func(context.Context) error
	// inBackground runs a function until the projection is closed.
	inBackground func(func(context.Context))
	eraser       *streams.Eraser
	// erasing is set from when an erasure is found pending until the views have been rebuilt.
	erasing atomic.Bool
}

// project keeps views of the log in a folder, and has queries on a connection answered from them.
func project(ctx context.Context, log *streams.Log, answers *nats.Conn, audience projectors.Audience, dir string) (*projection, error) {
	start, err := log.State(ctx)
	if err == nil && log.Damage() == nil {
		err = offerPrices(ctx, log)
	}
	if err != nil {
		return nil, err
	}
	v := newViews(log)
	pipeline, err := projectors.Start(log, dir, v.chain())
	if err != nil {
		return nil, err
	}
	service := streams.NewService(answers)
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	// Announcing ends only with the process, or with damage that every read reports.
	background.Go(func() { _ = v.events.Feed().Announce(ctx, pipeline, start.Position, audience) })
	background.Go(func() { _ = v.assertions.Feed().Announce(ctx, pipeline, start.Position, audience) })
	background.Go(func() { _ = runner.Watch(ctx, log, studies.Runners) })
	p := &projection{log: log, pipeline: pipeline, service: service, close: func() {
		service.Close()
		cancel()
		background.Wait()
		pipeline.Close()
	}}
	p.inBackground = func(run func(context.Context)) { background.Go(func() { run(ctx) }) }
	p.eraser = streams.NewEraser(log)
	p.verifyLog, p.checkFiles = log.Verify, func(context.Context) error { return nil }
	selector := v.aggregates.Selector(pipeline)
	if err := errors.Join(
		v.events.Serve(service, pipeline, selector), v.observations.Serve(service, pipeline),
		v.assertions.Serve(service, pipeline, selector), v.aggregates.Serve(service, pipeline),
		dossiers.Archive{Log: log, Events: v.events, Observations: v.observations, Aggregates: v.aggregates}.Serve(service, pipeline),
		calibration.Serve(service, pipeline, selector), timeline.Serve(service, pipeline, v.events),
		studies.Serve(service, pipeline, aggregates.Name), gates.Serve(service, pipeline, aggregates.Name),
		comparison.Serve(service, pipeline, v.aggregates), document.Serve(service, pipeline, v.events), baseline.Serve(service, pipeline, v.aggregates),
	); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// offerPrices appends the built-in price table, unless the log has it or a user's own.
func offerPrices(ctx context.Context, log *streams.Log) error {
	return streams.Decide(ctx, log, prices.FactTable, contracts.GlobalKey, func(last *streams.Message) (*prices.Fact, error) {
		if stored, ok := streams.Fact(last, prices.FactTable); last != nil && (!ok || !stored.Outdated()) {
			return nil, nil
		}
		builtin, err := prices.Builtin().Fact()
		return &builtin, err
	})
}

// Version is that of this program, as the Go toolchain recorded it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// build tells this program from another ebo. The size tells apart builds without a version.
var build = sync.OnceValue(func() string {
	var size int64
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			size = info.Size()
		}
	}
	return fmt.Sprint(Version(), " ", size, " ", projectors.Versions(newViews(nil).chain()))
})
