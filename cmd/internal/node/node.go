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

	"github.com/ebo/ebo/streams"
)

// Options say how a node runs.
type Options struct {
	// Idle, unless zero, is how long the node stays without a client.
	Idle time.Duration
	// Ready, unless nil, is called once the node answers.
	Ready func(address string)
	// Listen, unless it is zero, stands in for the folder's own port on loopback.
	Listen    Listener
	Telemetry Receiving
}

// Serve runs the folder's node until the context ends, an operator stops it, or it
// has been idle for long enough.
func (f Folder) Serve(ctx context.Context, options Options) error {
	config, err := f.settings()
	if err != nil {
		return err
	}
	release, err := f.occupy(ctx, "a node already runs on %s; 'ebo stop' ends it")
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
	server, err := f.listen(ctx, config, options.Listen)
	if err != nil {
		return err
	}
	defer server.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p, err := project(ctx, server.Log, server.Answers, server, f.Path(viewsDir))
	if err != nil {
		return err
	}
	defer p.close()
	p.verifyLog, p.checkFiles = server.Verify, server.CheckFiles
	if err := errors.Join(p.serveAdmin(f, commands, stop), p.service.Open()); err != nil {
		return err
	}
	closeReceiver, err := f.receive(server.Log, config.Origin, options.Telemetry)
	if err != nil {
		return err
	}
	defer closeReceiver()
	node := running{
		processID: thisProcess(), Drains: true, Build: build(), OnDemand: options.Idle > 0, Receives: options.Telemetry.On,
		Host: cmp.Or(options.Listen.Host, loopback), Port: server.Port(),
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
	return f.tend(ctx, server, options.Idle)
}

// listen starts the server on the folder's port, or moves to another if that is taken.
func (f Folder) listen(ctx context.Context, config settings, on Listener) (*streams.Server, error) {
	if on.Host != "" {
		return streams.StartServer(ctx, streams.ServerConfig{Dir: f.Path(logDir), Host: on.Host, Port: on.Port, TLS: on.TLS, Passwords: config.Passwords})
	}
	// These lie below the ports that systems hand out to outgoing connections.
	const firstPort, ports, tries = 20000, 12000, 20
	for try := 1; ; try++ {
		if config.Port == 0 || try > 1 {
			config.Port = firstPort + rand.IntN(ports)
			if err := f.write(settingsFile, config); err != nil {
				return nil, err
			}
		}
		server, err := streams.StartServer(ctx, streams.ServerConfig{Dir: f.Path(logDir), Port: config.Port, Passwords: config.Passwords})
		if !errors.Is(err, streams.ErrPortTaken) || try == tries {
			return server, err
		}
	}
}

// tend returns when it is time for the node to leave.
func (f Folder) tend(ctx context.Context, server *streams.Server, idle time.Duration) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for used, clients := time.Now(), 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if _, err := os.Stat(f.Path(logDir)); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s was deleted", f.Path(logDir))
		}
		if err := server.Tend(ctx); err != nil {
			return err
		}
		if open, ever := server.Clients(); open > 0 || ever != clients {
			used, clients = time.Now(), ever
		} else if idle > 0 && time.Since(used) > idle {
			return nil
		}
	}
}
