// Package clock waits.
package clock

import (
	"context"
	"time"
)

// Pause reports whether the time passed before the context ended.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
