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
	// requestTimeout is how long a request may take. A sync on a busy disk can be slow.
	requestTimeout = time.Minute
	// firstTryTimeout is how long a request to another machine waits before it is sent again. The timeout doubles with each
	// try, so that a slow connection is not filled with retries.
	firstTryTimeout = 3 * time.Second
	retryInterval   = 200 * time.Millisecond
)

var errNoLeader = errors.New("the log has no leader")

// isRemote reports whether the connection reconnects by itself, as one to a cluster does. One to a data folder's node does not.
func isRemote(conn *nats.Conn) bool { return conn.Opts.AllowReconnect }

// request runs one request to JetStream. On a remote connection it retries while the server is unavailable or the cluster
// elects a leader, so send must be safe to repeat.
func request[T any](ctx context.Context, conn *nats.Conn, send func(context.Context) (T, error)) (T, error) {
	if !isRemote(conn) {
		reply, err := tryOnce(ctx, conn, requestTimeout, send)
		return reply, explainError(conn, err)
	}
	began := time.Now()
	timeout := firstTryTimeout
	for {
		reply, err := tryOnce(ctx, conn, timeout, send)
		switch {
		case !retryable(err) || ctx.Err() != nil || conn.IsClosed():
			return reply, explainError(conn, err)
		case time.Since(began) > requestTimeout:
			return reply, fmt.Errorf("%w: the log has not answered for %v (%w); most of a cluster's servers must run", ErrUnavailable, requestTimeout, err)
		case errors.Is(err, context.DeadlineExceeded):
			timeout *= 2
		}
		if waited := time.Since(began); waited >= firstTryTimeout {
			Report(ctx, Progress{Task: "waiting for the cluster", Done: uint64(waited), Total: uint64(requestTimeout)})
		}
		time.Sleep(retryInterval)
	}
}

// tryOnce calls send with a timeout, and gives up early if the server has denied the request. A denial is not sent as a
// reply: it shows only as the connection's last error.
func tryOnce[T any](ctx context.Context, conn *nats.Conn, timeout time.Duration, send func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	denialCheck := time.AfterFunc(time.Second, func() {
		if permissionDenied(conn) {
			cancel()
		}
	})
	defer denialCheck.Stop()
	return send(ctx)
}

func permissionDenied(conn *nats.Conn) bool {
	return errors.Is(conn.LastError(), nats.ErrPermissionViolation)
}

// retryable reports whether an error may go away once the cluster has a leader again.
func retryable(err error) bool {
	if socketFailed(err) {
		return true
	}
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
