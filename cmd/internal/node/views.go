package node

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/runner"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// projection is the projectors at work, with their queries and announcements.
type projection struct {
	log        *streams.Log
	projectors *projectors.Projectors
	// service is not yet open.
	service *streams.Service
	close   func()
	// A node has verifyLog and checkFiles read the log's own files, which a worker has not.
	verifyLog  func(context.Context, []contracts.Tail) (query.LogVerification, error)
	checkFiles func(context.Context) error
	// inBackground runs a function until the projection is closed.
	inBackground func(func(context.Context))
	eraser       *streams.Eraser
	// erasing is set from when an erasure is found pending until the views have been rebuilt.
	erasing atomic.Bool
}

// project keeps views of the log in a folder, and has queries on a connection answered from them.
func project(ctx context.Context, log *streams.Log, answers *nats.Conn, audience projectors.Audience, dir string) (*projection, error) {
	if log.Damage() == nil {
		if err := offerPrices(ctx, log); err != nil {
			return nil, err
		}
	}
	service := streams.NewService(answers)
	running, err := projectors.Start(ctx, projectors.Config{Log: log, Dir: dir, Adapters: harness.All(), Service: service, Audience: audience})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	p := &projection{log: log, projectors: running, service: service, eraser: streams.NewEraser(log), verifyLog: log.Verify}
	p.checkFiles = func(context.Context) error { return nil }
	p.inBackground = func(run func(context.Context)) { background.Go(func() { run(ctx) }) }
	p.close = func() {
		service.Close()
		cancel()
		background.Wait()
		running.Close()
	}
	p.inBackground(func(ctx context.Context) { _ = runner.Watch(ctx, log) })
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
	return fmt.Sprint(Version(), " ", size, " ", projectors.Versions(harness.All()))
})
