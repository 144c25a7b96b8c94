package streams

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
)

// recordingDialer connects to a test's server, and lists the calls that it gets.
type recordingDialer struct {
	server testServer
	calls  []string
	// dialErrors are returned by the next calls of Dial. While stopped is set, Await finds no node.
	dialErrors []error
	stopped    bool
}

func newReconnector(t *testing.T, handover time.Duration) (*Reconnector, *recordingDialer) {
	d := &recordingDialer{server: start(t, t.TempDir())}
	dial := func(context.Context) (*nats.Conn, error) {
		d.calls = append(d.calls, "dial")
		if len(d.dialErrors) == 0 {
			return d.server.connect(Publisher), nil
		}
		err := d.dialErrors[0]
		d.dialErrors = d.dialErrors[1:]
		return nil, err
	}
	await := func(ctx context.Context) (*nats.Conn, error) {
		d.calls = append(d.calls, "await")
		if d.stopped {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return d.server.connect(Publisher), nil
	}
	onLoss := func() { d.calls = append(d.calls, "loss") }
	r := NewReconnector(Dialer{Dial: dial, Await: await}, ReconnectOptions{Handover: handover, OnLoss: onLoss})
	t.Cleanup(r.Close)
	return r, d
}

func (d *recordingDialer) expect(calls ...string) {
	d.server.t.Helper()
	if !slices.Equal(d.calls, calls) {
		d.server.t.Errorf("the calls were %q, want %q", d.calls, calls)
	}
}

func TestConcurrentCallersShareOneConnection(t *testing.T) {
	t.Parallel()
	r, d := newReconnector(t, 0)
	var callers errgroup.Group
	for range 8 {
		callers.Go(func() error {
			_, err := r.Log(t.Context())
			return err
		})
	}
	check(t, callers.Wait())
	conn, err := r.Await(t.Context())
	check(t, err)
	d.expect("dial")
	if spare := d.server.connect(Publisher); r.Adopt(spare) != conn || !spare.IsClosed() {
		t.Error("a second connection was kept open")
	}
}

func TestANodeIsStartedOnlyAfterTheHandover(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handover time.Duration
		stopped  bool
		want     []string
	}{
		"no handover":           {0, true, []string{"dial", "loss", "dial"}},
		"another node comes":    {time.Hour, false, []string{"dial", "loss", "await"}},
		"no other node appears": {time.Second, true, []string{"dial", "loss", "await", "dial"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, d := newReconnector(t, c.handover)
			d.stopped = c.stopped
			first, err := r.Log(t.Context())
			check(t, err)
			first.Conn().Close()
			second, err := r.Log(t.Context())
			check(t, err)
			_, err = second.State(t.Context())
			check(t, err)
			d.expect(c.want...)
		})
	}
}

func TestRetryHasNoLimitWhileTheNodeIsUnavailable(t *testing.T) {
	t.Parallel()
	r, d := newReconnector(t, 0)
	r.grace = 0
	tries := 0
	check(t, r.Retry(t.Context(), func(log *Log) error {
		tries++
		if tries == 1 {
			log.Conn().Close()
			d.dialErrors = []error{ErrUnavailable, ErrUnavailable}
		}
		_, err := log.State(t.Context())
		return err
	}))
	d.expect("dial", "loss", "dial", "dial", "dial")
}

func TestRetryReturnsAnErrorThatPersistsOrTheCauseOfACancellation(t *testing.T) {
	t.Parallel()
	r, _ := newReconnector(t, 0)
	r.grace = 2 * retryInterval
	tries := 0
	// The connection is open, so a node is there, and only its workers are missing.
	err := r.Retry(t.Context(), func(*Log) error {
		tries++
		return ErrNoResponders
	})
	if !errors.Is(err, ErrNoResponders) || tries != 3 {
		t.Errorf("got %v after %d tries", err, tries)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("interrupted")
	err = r.Retry(ctx, func(*Log) error {
		cancel(cause)
		return ctx.Err()
	})
	if !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestRunRepeatsATaskUntilItFailsOtherwiseAndStartsNoNode(t *testing.T) {
	t.Parallel()
	r, d := newReconnector(t, 0)
	r.Adopt(d.server.connect(Publisher))
	fatal := errors.New("fatal")
	results := []error{ErrNoResponders, nats.ErrConnectionClosed, fatal}
	var interruptions []error
	err := r.Run(t.Context(), func(conn *nats.Conn) error {
		result := results[len(interruptions)]
		if errors.Is(result, nats.ErrConnectionClosed) {
			conn.Close()
		}
		return result
	}, func(err error) { interruptions = append(interruptions, err) })
	if !errors.Is(err, fatal) || !slices.Equal(interruptions, results[:2]) {
		t.Errorf("got %v after %v", err, interruptions)
	}
	d.expect("loss", "await")
}

func TestRunEndsWithoutAnErrorWhenItIsCancelled(t *testing.T) {
	t.Parallel()
	r, d := newReconnector(t, 0)
	r.Adopt(d.server.connect(Publisher))
	d.stopped = true
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check(t, r.Run(ctx, func(conn *nats.Conn) error {
		conn.Close()
		return ErrUnavailable
	}, func(error) { cancel() }))
	d.expect("loss", "await")
}
