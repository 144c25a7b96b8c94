package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/ebo/ebo/streams/server"
)

// Options say how a node runs.
type Options struct {
	// Idle, unless zero, is how long the node keeps running without a client.
	Idle time.Duration
	// Ready, unless nil, is called once the node answers.
	Ready func(address string)
	// Listen, unless it is zero, replaces the folder's own port on loopback.
	Listen    Listener
	Telemetry TelemetryOptions
}

// Serve runs the folder's node until the context ends, an operator stops it, or it
// has been idle for long enough.
func (f Folder) Serve(ctx context.Context, options Options) error {
	config, err := f.settings()
	if err != nil {
		return err
	}
	release, err := f.own(ctx, "a node already runs on %s; 'ebo stop' ends it")
	if err != nil {
		return err
	}
	defer release()
	commands := f.lock(commandLock)
	defer func() { _ = commands.Close() }()
	_ = os.Remove(f.Path(runFile))
	if err := f.finishReplacement(); err != nil {
		return err
	}
	srv, err := f.startServer(ctx, config, options.Listen)
	if err != nil {
		return err
	}
	defer srv.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, err := startProjection(ctx, srv.Log, srv.Answers, srv, f.Path(viewsDir))
	if err != nil {
		return err
	}
	defer p.close()
	p.watchRunners(f)
	p.verifyLog, p.checkFiles = srv.Verify, srv.CheckFiles
	if err := errors.Join(p.serveAdmin(f, commands, stop), p.service.Open()); err != nil {
		return err
	}
	closeReceiver, err := f.startReceiver(srv.Log, config.Origin, options.Telemetry)
	if err != nil {
		return err
	}
	defer closeReceiver()
	node := nodeInfo{
		processID: thisProcess(), Drains: true, Build: buildID(), OnDemand: options.Idle > 0, Receives: options.Telemetry.On,
		Host: cmp.Or(options.Listen.Host, loopback), Port: srv.Port(),
	}
	if options.Listen.TLS != nil {
		node.Certificate = options.Listen.TLS.Certificates[0].Certificate[0]
	}
	if err := f.write(runFile, node); err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Path(runFile)) }()
	if options.Ready != nil {
		options.Ready(net.JoinHostPort(node.Host, strconv.Itoa(node.Port)))
	}
	return f.maintain(ctx, srv, options.Idle)
}

// startServer starts the server on the folder's port, or moves the folder to another port if that is taken.
func (f Folder) startServer(ctx context.Context, config settings, listener Listener) (*server.Server, error) {
	if listener.Host != "" {
		return server.Start(ctx, server.Config{Dir: f.Path(logDir), Host: listener.Host, Port: listener.Port, TLS: listener.TLS, Passwords: config.Passwords})
	}
	// These ports lie below the range that systems use for outgoing connections.
	const firstPort, ports, tries = 20000, 12000, 20
	for try := 1; ; try++ {
		if config.Port == 0 || try > 1 {
			config.Port = firstPort + rand.IntN(ports)
			if err := f.write(settingsFile, config); err != nil {
				return nil, err
			}
		}
		srv, err := server.Start(ctx, server.Config{Dir: f.Path(logDir), Port: config.Port, Passwords: config.Passwords})
		if !errors.Is(err, server.ErrPortTaken) || try == tries {
			return srv, err
		}
	}
}

// maintain checks the server once a second. It returns when the context ends, the node has been idle for long enough, or the log has failed.
func (f Folder) maintain(ctx context.Context, srv *server.Server, idle time.Duration) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	lastUsed := time.Now()
	clients := 0
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if _, err := os.Stat(f.Path(logDir)); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s was deleted", f.Path(logDir))
		}
		if err := srv.Maintain(ctx); err != nil {
			return err
		}
		if open, total := srv.Clients(); open > 0 || total != clients {
			lastUsed = time.Now()
			clients = total
		} else if idle > 0 && time.Since(lastUsed) > idle {
			return nil
		}
	}
}
