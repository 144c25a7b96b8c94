package node

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/capture"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/runner"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// projection is the running projectors, with the service that answers their queries. Nodes and cluster workers both have one.
type projection struct {
	log        *streams.Log
	projectors *projectors.Projectors
	// service must be opened by the caller, once it has registered its own queries.
	service *streams.Service
	close   func()
	// On a node, verifyLog and checkFiles read the log's files. A cluster worker has no such files.
	verifyLog  func(context.Context, []contracts.Tail) (query.LogVerification, error)
	checkFiles func(context.Context) error
	// inBackground runs a function until the projection is closed.
	inBackground func(func(context.Context))
	eraser       *streams.Eraser
	// erasing is set from when an erasure is found pending until the views have been rebuilt.
	erasing atomic.Bool
}

// startProjection starts the projectors, with their views in dir, and registers their queries on the connection answers.
func startProjection(ctx context.Context, log *streams.Log, answers *nats.Conn, audience projectors.Audience, dir string) (*projection, error) {
	if log.Damage() == nil {
		if err := ensurePrices(ctx, log); err != nil {
			return nil, err
		}
	}
	service := streams.NewService(answers)
	started, err := projectors.Start(ctx, projectors.Config{Log: log, Dir: dir, Adapters: harness.All(), Service: service, Audience: audience})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	p := &projection{log: log, projectors: started, service: service, eraser: streams.NewEraser(log), verifyLog: log.Verify}
	p.checkFiles = func(context.Context) error { return nil }
	p.inBackground = func(run func(context.Context)) { background.Go(func() { run(ctx) }) }
	p.close = func() {
		service.Close()
		cancel()
		background.Wait()
		started.Close()
	}
	return p, nil
}

// watchRunners ends the attempts of dead runners, and cleans up after those of a data folder.
func (p *projection) watchRunners(f Folder) {
	folder := &runner.Folder{
		Data: string(f), Spool: &capture.Spool{Dir: f.Path(PendingDir), Origin: f.StoredOrigin(), Adapters: harness.All()},
		WithLog: func(_ context.Context, use func(*streams.Log) error) error { return use(p.log) },
	}
	p.inBackground(func(ctx context.Context) { runner.Watch(ctx, p.log, folder) })
}

// ensurePrices appends the built-in price table, unless the log already has it or a user's own.
func ensurePrices(ctx context.Context, log *streams.Log) error {
	return streams.Decide(ctx, log, prices.FactTable, contracts.GlobalKey, func(last *streams.Message) (*prices.Fact, error) {
		if stored, ok := streams.Fact(last, prices.FactTable); last != nil && (!ok || !stored.Outdated()) {
			return nil, nil
		}
		builtin, err := prices.Builtin().Fact()
		return &builtin, err
	})
}
