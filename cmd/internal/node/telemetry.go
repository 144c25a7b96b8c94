package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/otlp"
	"github.com/ebo/ebo/streams"
)

const receiverFile = "otlp.json"

// TelemetryOptions says how a node receives telemetry.
type TelemetryOptions struct {
	On bool
	// Port, unless nil, replaces the folder's. Zero picks a free one.
	Port *int
	// Say receives the address that the receiver listens on, and each distinct reason for which it refuses requests.
	Say func(string)
}

// Receiver holds the settings with which a harness reaches the folder's telemetry receiver. They stay the same across
// restarts. The token grants nothing else, because an agent can read its own settings.
type Receiver struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
}

func (r Receiver) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(r.Port)) }

// Endpoint is the URL that OTLP's paths are added to.
func (r Receiver) Endpoint() string { return "http://" + r.address() }

// Receiver returns the settings of the folder's receiver, and creates them if necessary.
func (f Folder) Receiver() (r Receiver, err error) {
	if _, err := f.settings(); err != nil {
		return r, err
	}
	lock := f.lock(receiverFile + ".lock")
	if err := lock.Lock(); err != nil {
		return r, fmt.Errorf("lock the data folder: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if err := f.read(receiverFile, &r); !errors.Is(err, fs.ErrNotExist) {
		if err == nil && r.Token == "" {
			err = fmt.Errorf("%s has no token; delete it, and ebo makes a new one", f.Path(receiverFile))
		}
		return r, err
	}
	r = Receiver{Port: otlp.DefaultPort, Token: rand.Text()}
	return r, f.write(receiverFile, r)
}

// Receives reports whether a node with a receiver runs on the folder.
func (f Folder) Receives() bool {
	node, ok := f.readyNode()
	return ok && node.Receives
}

// startReceiver starts the receiver if the options ask for one, and returns a function that stops it.
func (f Folder) startReceiver(log *streams.Log, origin string, options TelemetryOptions) (func(), error) {
	if !options.On {
		return func() {}, nil
	}
	r, err := f.Receiver()
	if err != nil {
		return nil, err
	}
	if options.Port != nil {
		r.Port = *options.Port
	}
	listener, err := net.Listen("tcp", r.address())
	if err != nil {
		return nil, fmt.Errorf("receive telemetry: %w; name another port with --otlp-port", err)
	}
	r.Port = listener.Addr().(*net.TCPAddr).Port
	if err := f.write(receiverFile, r); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{
		Handler:           otlp.New(otlp.Config{Log: log, Adapters: harness.All(), Origin: origin, Token: r.Token, Refused: reportOnce(options.Say)}),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 10 * time.Minute,
	}
	go func() { _ = server.Serve(listener) }()
	options.Say("receiving telemetry on " + r.Endpoint())
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}, nil
}

// reportOnce reports each reason only once, so that an exporter that fails every second does not fill the node's output.
func reportOnce(say func(string)) func(string) {
	const maxReasons = 100
	var mu sync.Mutex
	reported := map[string]bool{}
	return func(reason string) {
		mu.Lock()
		defer mu.Unlock()
		if !reported[reason] && len(reported) < maxReasons {
			reported[reason] = true
			say("refused telemetry: " + reason)
		}
	}
}
