package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

const (
	pollEvery = 5 * time.Millisecond
	// retryEvery is how often a client that outlives its node looks for the next.
	retryEvery = 200 * time.Millisecond
	// patience is how long a node may take to start or to leave.
	patience = 2 * time.Minute
	// connectTimeout is how long a server may take to greet a client.
	connectTimeout = 8 * time.Second
	// slowAfter is how long a command waits before it says what for.
	slowAfter = 3 * time.Second
)

// errUnresponsive says that a process holds the folder, and neither answers nor has a heartbeat.
var errUnresponsive = errors.New("the node does not answer")

// Target is where a command sends its requests.
type Target struct {
	Folder Folder
	// Server, if set, holds URLs that stand in for the folder's node.
	Server string
	Access Access
	// Warn, unless nil, is told what leaves a server open to strangers, and what a command has waited long for.
	Warn func(string)
}

// Connect connects to the server, or as the role to the folder's node, which it
// starts if need be. The connection ends with the node.
func (t Target) Connect(ctx context.Context, role streams.Role) (*nats.Conn, error) {
	if t.Server != "" {
		return t.dial(role)
	}
	if node, ok := t.Folder.running(); ok && node.Build == build() {
		conn, err := t.dial(role)
		if err == nil || errors.Is(err, errUnresponsive) {
			return conn, err
		}
	}
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	return t.dial(role)
}

// Acquire is like Connect, for a command that would fail if its node left. Until release is called,
// a command of another build waits before it replaces the node.
func (t Target) Acquire(ctx context.Context, role streams.Role) (conn *nats.Conn, release func(), err error) {
	for {
		conn, err = t.Connect(ctx, role)
		if err != nil || t.Server != "" {
			return conn, func() {}, err
		}
		lock := t.Folder.lock(commandLock)
		if _, err := lock.TryRLockContext(ctx, pollEvery); err != nil {
			conn.Close()
			return nil, nil, fmt.Errorf("lock the data folder: %w", err)
		}
		release = func() { _ = lock.Close() }
		// A node that was being replaced held the lock until it had left.
		if conn.Flush() == nil {
			return conn, release, nil
		}
		conn.Close()
		release()
	}
}

// HasLog fails for a folder in which Connect would begin a new log.
func (t Target) HasLog() error {
	if _, err := os.Stat(t.Folder.logPath()); t.Server == "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no log; --data names another folder", t.Folder)
	}
	return nil
}

// HasLogButNoNode reports whether the target is a data folder with a log, and without a node of this build.
func (t Target) HasLogButNoNode() bool {
	if t.Server != "" || t.HasLog() != nil {
		return false
	}
	node, ok := t.Folder.running()
	return !ok || node.Build != build()
}

// Await waits until a node is there again. So that stopping one has its effect, it
// starts one only in the place of one that a command started and that has died.
func (t Target) Await(ctx context.Context, role streams.Role) (conn *nats.Conn, err error) {
	time.Sleep(retryEvery) // the last node may be on its way out
	err = poll(ctx, retryEvery, func() bool {
		if _, ok := t.Folder.running(); ok || t.Server != "" {
			conn, _ = t.dial(role)
		} else if dead := new(running); t.Folder.read(runFile, dead) == nil && dead.OnDemand && dead.Build == build() {
			conn, _ = t.Connect(ctx, role)
		}
		return conn != nil
	})
	return conn, err
}

// Dialer returns [Target.Connect] and [Target.Await] for a role, for use with a [streams.Reconnector].
func (t Target) Dialer(role streams.Role) streams.Dialer {
	return streams.Dialer{
		Dial:  func(ctx context.Context) (*nats.Conn, error) { return t.Connect(ctx, role) },
		Await: func(ctx context.Context) (*nats.Conn, error) { return t.Await(ctx, role) },
	}
}

func (t Target) dial(role streams.Role, more ...nats.Option) (conn *nats.Conn, err error) {
	// A node that is suspended keeps its connections open, and takes nothing from them.
	address, options := t.Server, []nats.Option{nats.NoReconnect(), nats.FlusherTimeout(20 * time.Second)}
	if address == "" {
		defer t.warnIfSlow("waiting for the node to answer")()
		if role == streams.Analyst {
			role = streams.Publisher // the folder's owner reads what is there, unmasked
		}
		var certificate []byte
		if address, certificate, err = t.Folder.reach(role, false); certificate != nil {
			options = append(options, pinned(certificate))
		}
	} else if options, err = t.Access.options(); err == nil {
		// Long enough to move to another server of a cluster, and short enough to tell of a lone one that has gone.
		options = append(options, nats.MaxReconnects(10), nats.ReconnectWait(retryEvery))
	}
	if err != nil {
		return nil, err
	}
	options = append(options, nats.Timeout(connectTimeout), nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(3))
	conn, err = streams.Connect(address, slices.Concat(options, more)...)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		for _, warning := range streams.SecurityWarnings(conn) {
			if t.Warn != nil {
				t.Warn(warning)
			}
		}
		return conn, nil
	case network != nil && network.Timeout() && t.Server == "":
		node, _ := t.Folder.running()
		return nil, node.unresponsive()
	case errors.Is(err, nats.ErrAuthorization):
		return nil, errors.New("the server refused the credentials; check the URL's user and password, or --creds. A node prints its own with 'ebo url'")
	case errors.Is(err, nats.ErrNoServers):
		return nil, fmt.Errorf("%w: nothing answers at %s; start the servers there, or a node with 'ebo serve'", streams.ErrUnavailable, strings.Join(Addresses(address), " or "))
	case errors.Is(err, nats.ErrSecureConnWanted):
		return nil, fmt.Errorf("the server at %s has no TLS, which a tls:// URL, --tls-ca or EBO_TLS_CA asks for", strings.Join(Addresses(address), " or "))
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w; --tls-ca names the authority that signed the server's certificate", err)
	}
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The error would repeat the password.
		return nil, contracts.Usagef("the server's URL cannot be read; it looks like nats://user:password@host:port, with %%2F for a / in the password, and so on")
	}
	return nil, fmt.Errorf("connect to the node: %w", err)
}

// Addresses returns the host and port of each of some comma-separated URLs.
func Addresses(urls string) (all []string) {
	for one := range strings.SplitSeq(urls, ",") {
		one = strings.Trim(one, "/ ")
		all = append(all, one[strings.LastIndexAny(one, "@/")+1:])
	}
	return all
}

// running describes the folder's node, if one is ready.
func (f Folder) running() (node running, ok bool) {
	ok = f.occupied() && f.read(runFile, &node) == nil
	return node, ok
}

// settled waits until the folder has a node that is ready, or none. With [errUnresponsive], node has the holder's process.
func (t Target) settled(ctx context.Context) (node running, ready bool, err error) {
	f := t.Folder
	defer t.warnIfSlow("waiting for the process that holds " + string(f) + ": a node that starts or stops, a repair or a restore")()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	heartbeatStopped := f.watchHeartbeat()
	suspended := false
	err = poll(ctx, pollEvery, func() bool {
		node, ready = f.running()
		if !ready && heartbeatStopped() {
			node.processID, suspended = f.holder()
		}
		return ready || suspended || !f.occupied()
	})
	switch {
	case suspended:
		err = node.unresponsive()
	case err != nil:
		err = fmt.Errorf("a node holds %s, and neither answers nor leaves; see %s: %w", f, outputFile, err)
	}
	return node, ready, err
}

// warnIfSlow says what a command waits for, unless the function that it returns is called soon.
func (t Target) warnIfSlow(message string) (done func()) {
	timer := time.AfterFunc(slowAfter, func() {
		if t.Warn != nil {
			t.Warn(message)
		}
	})
	return func() { timer.Stop() }
}

func poll(ctx context.Context, every time.Duration, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(every):
		}
	}
	return nil
}
