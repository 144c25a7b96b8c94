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
	pollInterval = 5 * time.Millisecond
	// retryInterval is how often a client that has lost its node looks for the next.
	retryInterval = 200 * time.Millisecond
	// startStopTimeout is how long a node may take to start or to stop.
	startStopTimeout = 2 * time.Minute
	// connectTimeout is how long a server may take to greet a client.
	connectTimeout = 8 * time.Second
	// slowWarningAfter is how long a command waits before it says what it is waiting for.
	slowWarningAfter = 3 * time.Second
)

// errUnresponsive says that a process has locked the folder, but does not answer and has no heartbeat.
var errUnresponsive = errors.New("the node does not answer")

// Target is where a command sends its requests.
type Target struct {
	Folder Folder
	// Server, if set, holds the URLs to use in place of the folder's node.
	Server string
	Access Access
	// Warn, unless nil, receives warnings that a server is insecure, or that a command has been waiting long.
	Warn func(string)
	// Masked gets answers with credentials masked, also from the folder's own node, and whatever role Server names.
	Masked bool
	// AnyBuild uses a running node of another build, where it would otherwise be replaced or refused.
	AnyBuild bool
}

func (t Target) accepts(node nodeInfo) bool { return t.AnyBuild || node.Build == buildID() }

// Connect connects to the server, or as the role to the folder's node, which it starts if necessary. A connection to a
// node does not reconnect.
func (t Target) Connect(ctx context.Context, role streams.Role) (*nats.Conn, error) {
	if t.Server != "" {
		return t.dial(role)
	}
	if node, ok := t.Folder.readyNode(); ok && t.accepts(node) {
		conn, err := t.dial(role)
		if err == nil || errors.Is(err, errUnresponsive) {
			return conn, err
		}
	}
	if err := t.ensureNode(ctx); err != nil {
		return nil, err
	}
	return t.dial(role)
}

// Acquire is like Connect, for a command that would fail if its node stopped. Until release is called, a command of
// another build waits before it replaces the node.
func (t Target) Acquire(ctx context.Context, role streams.Role) (conn *nats.Conn, release func(), err error) {
	for {
		conn, err = t.Connect(ctx, role)
		if err != nil || t.Server != "" {
			return conn, func() {}, err
		}
		lock := t.Folder.lock(commandLock)
		if _, err := lock.TryRLockContext(ctx, pollInterval); err != nil {
			conn.Close()
			return nil, nil, fmt.Errorf("lock the data folder: %w", err)
		}
		release = func() { _ = lock.Close() }
		// A node that is being replaced holds the lock until it has stopped, so the connection may be closed by now.
		if conn.Flush() == nil {
			return conn, release, nil
		}
		conn.Close()
		release()
	}
}

// HasLog fails for a folder in which Connect would create a new log.
func (t Target) HasLog() error {
	if _, err := os.Stat(t.Folder.logPath()); t.Server == "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no log; --data names another folder", t.Folder)
	}
	return nil
}

// HasLogButNoNode reports whether the target is a data folder that has a log, but no running node of this build.
func (t Target) HasLogButNoNode() bool {
	if t.Server != "" || t.HasLog() != nil {
		return false
	}
	node, ok := t.Folder.readyNode()
	return !ok || node.Build != buildID()
}

// Await waits until a node is running. It starts one only in the place of a node that a command started and that has
// crashed, so that it does not undo 'ebo stop'.
func (t Target) Await(ctx context.Context, role streams.Role) (conn *nats.Conn, err error) {
	// The last node may still be stopping, so the first try waits for one interval too.
	time.Sleep(retryInterval)
	err = poll(ctx, retryInterval, func() bool {
		if _, ok := t.Folder.readyNode(); ok || t.Server != "" {
			conn, _ = t.dial(role)
		} else if t.Folder.onDemandNodeCrashed() {
			conn, _ = t.Connect(ctx, role)
		}
		return conn != nil
	})
	return conn, err
}

// onDemandNodeCrashed reports whether a node of this build, which a command started, has left its file behind.
// The caller has found that no node is ready.
func (f Folder) onDemandNodeCrashed() bool {
	var node nodeInfo
	return f.read(runFile, &node) == nil && node.OnDemand && node.Build == buildID()
}

// Dialer returns [Target.Connect] and [Target.Await] for a role, for use with a [streams.Reconnector].
func (t Target) Dialer(role streams.Role) streams.Dialer {
	return streams.Dialer{
		Dial:  func(ctx context.Context) (*nats.Conn, error) { return t.Connect(ctx, role) },
		Await: func(ctx context.Context) (*nats.Conn, error) { return t.Await(ctx, role) },
	}
}

func (t Target) dial(role streams.Role, more ...nats.Option) (conn *nats.Conn, err error) {
	// A suspended node keeps its connections open but does not read from them, so writes need a timeout.
	options := []nats.Option{nats.NoReconnect(), nats.FlusherTimeout(20 * time.Second)}
	address := t.Server
	if address == "" {
		defer t.warnIfSlow("waiting for the node to answer")()
		if role == streams.Analyst && !t.Masked {
			role = streams.Publisher // The folder's owner gets unmasked answers.
		}
		var certificate []byte
		address, certificate, err = t.Folder.endpoint(role, false)
		if certificate != nil {
			options = append(options, pinCertificate(certificate))
		}
	} else if options, err = t.Access.options(); err == nil {
		// These tries are enough to move to another server of a cluster, and few enough to report soon that a single server has gone.
		options = append(options, nats.MaxReconnects(10), nats.ReconnectWait(retryInterval))
	}
	if err != nil {
		return nil, err
	}
	options = append(options, nats.Timeout(connectTimeout), nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(3))
	conn, err = streams.Connect(address, slices.Concat(options, more)...)
	if err != nil {
		return nil, t.explainDialError(err, address)
	}
	if t.Masked {
		streams.RequestMasked(conn)
	}
	for _, warning := range streams.SecurityWarnings(conn) {
		if t.Warn != nil {
			t.Warn(warning)
		}
	}
	return conn, nil
}

func (t Target) explainDialError(err error, address string) error {
	hosts := strings.Join(Addresses(address), " or ")
	network, _ := errors.AsType[net.Error](err)
	switch {
	case network != nil && network.Timeout() && t.Server == "":
		node, _ := t.Folder.readyNode()
		return node.unresponsiveError()
	case errors.Is(err, nats.ErrAuthorization):
		return errors.New("the server refused the credentials; check the URL's user and password, or --creds. A node prints its own with 'ebo url'")
	case errors.Is(err, nats.ErrNoServers):
		return fmt.Errorf("%w: nothing answers at %s; start the servers there, or a node with 'ebo serve'", streams.ErrUnavailable, hosts)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("the server at %s has no TLS, which a tls:// URL, --tls-ca or EBO_TLS_CA asks for", hosts)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; --tls-ca names the authority that signed the server's certificate", err)
	}
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The error would repeat the password.
		return contracts.Usagef("the server's URL cannot be read; it looks like nats://user:password@host:port, with %%2F for a / in the password, and so on")
	}
	return fmt.Errorf("connect to the node: %w", err)
}

// Addresses returns the host and port of each of some comma-separated URLs.
func Addresses(urls string) (all []string) {
	for one := range strings.SplitSeq(urls, ",") {
		one = strings.Trim(one, "/ ")
		all = append(all, one[strings.LastIndexAny(one, "@/")+1:])
	}
	return all
}

// readyNode describes the folder's node, if one is ready.
func (f Folder) readyNode() (node nodeInfo, ok bool) {
	ok = f.hasOwner() && f.read(runFile, &node) == nil
	return node, ok
}

// awaitStable waits until the folder has a node that is ready, or is not locked. If it fails with [errUnresponsive], node
// identifies the process that owns the folder.
func (t Target) awaitStable(ctx context.Context) (node nodeInfo, ready bool, err error) {
	f := t.Folder
	defer t.warnIfSlow("waiting for the process that holds " + string(f) + ": a node that starts or stops, a repair or a restore")()
	ctx, cancel := context.WithTimeout(ctx, startStopTimeout)
	defer cancel()
	heartbeatStopped := f.watchHeartbeat()
	suspended := false
	err = poll(ctx, pollInterval, func() bool {
		node, ready = f.readyNode()
		if !ready && heartbeatStopped() {
			node.processID, suspended = f.owner()
		}
		return ready || suspended || !f.hasOwner()
	})
	switch {
	case suspended:
		err = node.unresponsiveError()
	case err != nil:
		err = fmt.Errorf("a node holds %s, and neither answers nor leaves; see %s: %w", f, outputFile, err)
	}
	return node, ready, err
}

// warnIfSlow prints a warning unless the function that it returns is called within slowWarningAfter.
func (t Target) warnIfSlow(message string) (done func()) {
	timer := time.AfterFunc(slowWarningAfter, func() {
		if t.Warn != nil {
			t.Warn(message)
		}
	})
	return func() { timer.Stop() }
}

// poll calls done at an interval until it returns true, or the context ends.
func poll(ctx context.Context, interval time.Duration, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
	}
	return nil
}
