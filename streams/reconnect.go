package streams

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"
)

// shutdownGrace is how long a node that is stopping may fail requests before it closes its connections.
const shutdownGrace = 5 * time.Second

// Dialer has the two ways to get a new connection to a node.
type Dialer struct {
	// Dial tries once, and starts a node if none runs.
	Dial func(context.Context) (*nats.Conn, error)
	// Await waits until a node runs. It does not start one in the place of a node that a person has stopped.
	Await func(context.Context) (*nats.Conn, error)
}

// ReconnectOptions says what a [Reconnector] does once it finds its connection closed.
type ReconnectOptions struct {
	// Handover is how long [Reconnector.Conn] then waits for another node before it starts one.
	// A node that was stopped to make way for a newer build needs that time to be replaced.
	Handover time.Duration
	// OnLoss, unless nil, is called once for each connection that is lost.
	OnLoss func()
}

// Reconnector is a connection for a client that runs longer than its node: it replaces
// the connection whenever that has closed. It is safe for concurrent use.
type Reconnector struct {
	dialer  Dialer
	options ReconnectOptions
	// dialing lets only one caller at a time start a node.
	dialing *semaphore.Weighted
	grace   time.Duration

	mu   sync.Mutex
	conn *nats.Conn
	// log is the log as it was last opened, possibly on an earlier connection.
	log *Log
	// lostAt is when conn was first found closed.
	lostAt time.Time
}

// NewReconnector returns a Reconnector that has no connection yet.
func NewReconnector(dialer Dialer, options ReconnectOptions) *Reconnector {
	return &Reconnector{dialer: dialer, options: options, dialing: semaphore.NewWeighted(1), grace: shutdownGrace}
}

// Adopt takes over a connection, and returns the one to use. If another is already open, Adopt closes the new one.
func (r *Reconnector) Adopt(conn *nats.Conn) *nats.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn == nil || r.conn.IsClosed() {
		r.conn = conn
		r.lostAt = time.Time{}
	} else if r.conn != conn {
		conn.Close()
	}
	return r.conn
}

// current returns the connection if it is open, or else the time at which it was lost, which is zero if there was none.
func (r *Reconnector) current() (open *nats.Conn, lostAt time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn == nil || !r.conn.IsClosed() {
		return r.conn, time.Time{}
	}
	if r.lostAt.IsZero() {
		r.lostAt = time.Now()
		if r.options.OnLoss != nil {
			r.options.OnLoss()
		}
	}
	return nil, r.lostAt
}

// Conn returns the open connection. Without one it dials once, which may start a node.
func (r *Reconnector) Conn(ctx context.Context) (*nats.Conn, error) {
	if conn, _ := r.current(); conn != nil {
		return conn, nil
	}
	if err := r.dialing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.dialing.Release(1)
	conn, lostAt := r.current()
	if conn != nil {
		return conn, nil
	}
	handover, cancel := context.WithDeadline(ctx, lostAt.Add(r.options.Handover))
	defer cancel()
	if handover.Err() == nil {
		if conn, err := r.Await(handover); err == nil || ctx.Err() != nil {
			return conn, err
		}
	}
	conn, err := r.dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	return r.Adopt(conn), nil
}

// Await returns the open connection. Without one it waits for a node, as [Dialer.Await] does.
func (r *Reconnector) Await(ctx context.Context) (*nats.Conn, error) {
	if conn, _ := r.current(); conn != nil {
		return conn, nil
	}
	conn, err := r.dialer.Await(ctx)
	if err != nil {
		return nil, err
	}
	return r.Adopt(conn), nil
}

// Log returns the log on the connection that [Reconnector.Conn] returns.
func (r *Reconnector) Log(ctx context.Context) (*Log, error) {
	conn, err := r.Conn(ctx)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	log := r.log
	r.mu.Unlock()
	if log != nil && log.conn == conn {
		return log, nil
	}
	log, err = Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = log
	return log, nil
}

// Retry calls request, which must be safe to repeat, until it succeeds. It retries without limit while the node
// is unavailable, and starts one if necessary. Any other error is returned once it has persisted for shutdownGrace.
func (r *Reconnector) Retry(ctx context.Context, request func(*Log) error) error {
	for failingFor := time.Duration(0); ; failingFor += retryInterval {
		log, err := r.Log(ctx)
		unavailable := errors.Is(err, ErrUnavailable)
		if err == nil {
			err = request(log)
			unavailable = log.conn.IsClosed()
		}
		switch {
		case err == nil:
			return nil
		case unavailable:
			failingFor = 0
		case failingFor >= r.grace:
			return err
		}
		if err := sleep(ctx, retryInterval); err != nil {
			return context.Cause(ctx)
		}
	}
}

// Run runs a task that has no end of its own, such as following files. Whenever the task ends because the node is unavailable,
// Run passes the task's error to interrupted, awaits a node, and runs the task again. It returns nil once the context has ended.
func (r *Reconnector) Run(ctx context.Context, task func(*nats.Conn) error, interrupted func(error)) error {
	for {
		conn, err := r.Await(ctx)
		unavailable := false
		if err == nil {
			err = task(conn)
			unavailable = errors.Is(err, ErrUnavailable) || conn.IsClosed()
		}
		if ctx.Err() != nil {
			return nil
		}
		if !unavailable {
			return err
		}
		interrupted(err)
		// The connection stays open for a while on a node that is stopping, and for good on a cluster without a worker.
		if !conn.IsClosed() && sleep(ctx, retryInterval) != nil {
			return nil
		}
	}
}

// Close closes the connection, if there is one.
func (r *Reconnector) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conn.Close()
}
