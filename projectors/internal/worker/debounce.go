package worker

import (
	"maps"
	"math/rand/v2"
	"time"
)

// delayFunc returns how long an attempt waits after a recomputation, given how many attempts are growing.
type delayFunc func(took time.Duration, growing int) time.Duration

// debounceDelay is on average ten times as long as the recomputation took, for each growing attempt. So all
// growing sessions together take about a tenth of a core, however many there are. Without the jitter,
// sessions of one size would come due together, and take all cores for seconds.
func debounceDelay(took time.Duration, growing int) time.Duration {
	mean := 10 * took * time.Duration(max(growing, 1))
	return mean/2 + rand.N(mean+1) //nolint:gosec // Jitter need not be secret.
}

const (
	// backlogDelay is how long a changed attempt waits while the first projector has a backlog. The rest of its file is then
	// likely to be among the next messages.
	backlogDelay = 3 * batchAge
	// growingWithin is how soon after the end of its delay an attempt must change again to count as growing.
	growingWithin = time.Second
)

// debouncer limits how often each attempt is recomputed. An attempt is recomputed whole, so without
// a limit a growing session would cost time in proportion to the square of its length.
type debouncer map[string]wait

// wait says when an attempt may be recomputed.
type wait struct {
	notBefore time.Time
	// recomputed is false if the attempt has only been postponed.
	recomputed bool
}

// due reports whether an attempt's delay has passed.
func (d debouncer) due(attempt string, now time.Time) bool { return !now.Before(d[attempt].notBefore) }

// postpone makes some attempts due no sooner than a time.
func (d debouncer) postpone(attempts []string, until time.Time) {
	for _, attempt := range attempts {
		if d.due(attempt, until) {
			d[attempt] = wait{until, d[attempt].recomputed}
		}
	}
}

// countGrowing returns how many of some changed attempts have been recomputed lately.
func (d debouncer) countGrowing(attempts map[string]uint64) (n int) {
	for attempt := range attempts {
		if d[attempt].recomputed {
			n++
		}
	}
	return n
}

// firstDue returns when the first of some attempts is due. There must be at least one.
func (d debouncer) firstDue(attempts map[string]uint64) (first time.Time) {
	found := false
	for attempt := range attempts {
		if at := d[attempt].notBefore; !found || at.Before(first) {
			first, found = at, true
		}
	}
	return first
}

// dropExpired forgets the attempts that no longer count as growing.
func (d debouncer) dropExpired(now time.Time) {
	maps.DeleteFunc(d, func(_ string, w wait) bool { return now.Sub(w.notBefore) > growingWithin })
}
