package backend

import (
	"context"
	"sync"
	"time"
)

// throttle holds back all questions of a backend: until a time that the server has named, or for good.
type throttle struct {
	// stopped is cancelled, with the reason as its cause, when no further request may be sent.
	stopped context.Context
	stop    context.CancelCauseFunc

	mu       sync.Mutex
	resumeAt time.Time
}

func newThrottle() *throttle {
	stopped, stop := context.WithCancelCause(context.Background())
	return &throttle{stopped: stopped, stop: stop}
}

// err returns the reason why the throttle was stopped, or nil.
func (t *throttle) err() error { return context.Cause(t.stopped) }

// delay holds back requests for at least d from now.
func (t *throttle) delay(d time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until := time.Now().Add(d); until.After(t.resumeAt) {
		t.resumeAt = until
	}
}

func (t *throttle) remaining() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Until(t.resumeAt)
}

// wait returns nil once a request may be sent.
func (t *throttle) wait(ctx context.Context) error {
	// A response to another question may extend the delay meanwhile.
	for t.remaining() > 0 {
		select {
		case <-time.After(t.remaining()):
		case <-t.stopped.Done():
			return t.err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return t.err()
}

// pausableTimer is a question's timeout, which does not run while the question waits for the throttle.
type pausableTimer struct {
	*time.Timer
	remaining time.Duration
	resumedAt time.Time
}

func newPausableTimer(d time.Duration, expire func()) *pausableTimer {
	return &pausableTimer{Timer: time.AfterFunc(d, expire), remaining: d, resumedAt: time.Now()}
}

func (t *pausableTimer) pause() {
	t.Stop()
	t.remaining -= time.Since(t.resumedAt)
}

func (t *pausableTimer) resume() {
	t.resumedAt = time.Now()
	t.Reset(t.remaining)
}
