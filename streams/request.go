package streams

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// patience is how long a request may take. A sync on a busy disk can be slow.
	patience = time.Minute
	// firstTry is how long a request to another machine waits before it is sent again.
	// The time doubles, so that a slow connection is not filled with repeats.
	firstTry      = 3 * time.Second
	retryInterval = 200 * time.Millisecond
)

var errNoLeader = errors.New("the log has no leader")

// remote reports whether the connection outlasts its server, as one to a cluster does.
func remote(conn *nats.Conn) bool { return conn.Opts.AllowReconnect }

// request runs one request to JetStream. On a remote connection it tries again while
// the server is away or the cluster elects a leader, so send must be safe to repeat.
func request[T any](ctx context.Context, conn *nats.Conn, send func(context.Context) (T, error)) (T, error) {
	if !remote(conn) {
		reply, err := try(ctx, conn, patience, send)
		return reply, explain(conn, err)
	}
	for began, wait := time.Now(), firstTry; ; {
		reply, err := try(ctx, conn, wait, send)
		switch {
		case !passing(err) || ctx.Err() != nil || conn.IsClosed():
			return reply, explain(conn, err)
		case time.Since(began) > patience:
			return reply, fmt.Errorf("%w: the log has not answered for %v (%w); most of a cluster's servers must run", ErrUnavailable, patience, err)
		case errors.Is(err, context.DeadlineExceeded):
			wait *= 2
		}
		if waited := time.Since(began); waited >= firstTry {
			Report(ctx, Progress{Task: "waiting for the cluster", Done: uint64(waited), Total: uint64(patience)})
		}
		time.Sleep(retryInterval)
	}
}

// try gives up early if the server has refused the request. A refusal is no reply:
// it only shows as the connection's last error.
func try[T any](ctx context.Context, conn *nats.Conn, wait time.Duration, send func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	watch := time.AfterFunc(time.Second, func() {
		if refused(conn) {
			cancel()
		}
	})
	defer watch.Stop()
	return send(ctx)
}

func refused(conn *nats.Conn) bool { return errors.Is(conn.LastError(), nats.ErrPermissionViolation) }

// passing reports whether an error may be gone once the cluster has settled.
func passing(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode == errCodeUnavailable || api.ErrorCode == errCodeOffline || api.ErrorCode == errCodeDuplicateInFlight
	}
	for _, cause := range []error{context.DeadlineExceeded, nats.ErrNoResponders, nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse, errNoLeader} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// sleep waits for a time, and fails if the context ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
