package provider

import (
	"context"
	"sync"
	"time"
)

// Throttle holds back all requests to a provider: until a time that the server has named, or for good.
type Throttle struct {
	// Stop says why no further request may be sent.
	Stop    context.CancelCauseFunc
	stopped context.Context

	mu       sync.Mutex
	resumeAt time.Time
}

// NewThrottle returns a throttle that holds nothing back yet.
func NewThrottle() *Throttle {
	stopped, stop := context.WithCancelCause(context.Background())
	return &Throttle{stopped: stopped, Stop: stop}
}

// Err returns the reason why the throttle was stopped, or nil.
func (t *Throttle) Err() error { return context.Cause(t.stopped) }

// delay holds back requests for at least d from now.
func (t *Throttle) delay(d time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := time.Now().Add(d); until.After(t.resumeAt) {
		t.resumeAt = until
	}
}

// Remaining returns how long requests are still held back.
func (t *Throttle) Remaining() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Until(t.resumeAt)
}

// Wait returns nil once a request may be sent.
func (t *Throttle) Wait(ctx context.Context) error {
	// A response to another request may extend the delay meanwhile.
	for t.Remaining() > 0 {
		select {
		case <-time.After(t.Remaining()):
		case <-t.stopped.Done():
			return t.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return t.Err()
}

// Timeout is a request's timeout, which does not run while the request waits for the throttle.
type Timeout struct {
	*time.Timer
	remaining time.Duration
	resumedAt time.Time
}

// NewTimeout starts a timeout, which calls expire.
func NewTimeout(d time.Duration, expire func()) *Timeout {
	return &Timeout{Timer: time.AfterFunc(d, expire), remaining: d, resumedAt: time.Now()}
}

func (t *Timeout) pause() {
	t.Stop()
	t.remaining -= time.Since(t.resumedAt)
}

func (t *Timeout) resume() {
	t.resumedAt = time.Now()
	t.Reset(t.remaining)
}
