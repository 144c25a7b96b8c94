// Package clock has a sleep that a context can cancel.
package clock

import (
	"context"
	"time"
)

// Pause sleeps for d, or until ctx ends. It reports whether ctx is still live.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
