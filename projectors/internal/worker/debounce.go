package worker

import (
	"maps"
	"time"
)

// delayFunc returns how long an attempt waits after a recomputation, given how many others are deferred.
type delayFunc func(took time.Duration, deferred int) time.Duration

// debounceDelay is ten times as long as the recomputation took, for each attempt that is waiting. So all
// growing sessions together take about a tenth of the worker's time, however many there are.
func debounceDelay(took time.Duration, deferred int) time.Duration {
	return 10 * took * time.Duration(1+deferred)
}

// backlogDelay is how long a changed attempt waits while the first projector has a backlog. The rest of its file is then
// likely to be among the next messages.
const backlogDelay = 3 * batchAge

// debouncer limits how often each attempt is recomputed. An attempt is recomputed whole, so without
// a limit a growing session would cost time in proportion to the square of its length.
type debouncer struct {
	// notBefore holds when each attempt may be recomputed again.
	notBefore map[string]time.Time
}

// due reports whether an attempt's delay has passed.
func (d *debouncer) due(attempt string, now time.Time) bool { return !now.Before(d.notBefore[attempt]) }

// postpone makes some attempts due no sooner than a time.
func (d *debouncer) postpone(attempts []string, until time.Time) {
	for _, attempt := range attempts {
		if d.due(attempt, until) {
			d.notBefore[attempt] = until
		}
	}
}

// firstDue returns when the first of some attempts is due. There must be at least one.
func (d *debouncer) firstDue(attempts map[string]uint64) (first time.Time) {
	found := false
	for attempt := range attempts {
		if at := d.notBefore[attempt]; !found || at.Before(first) {
			first, found = at, true
		}
	}
	return first
}

// dropExpired forgets the delays that have passed.
func (d *debouncer) dropExpired(now time.Time) {
	maps.DeleteFunc(d.notBefore, func(_ string, at time.Time) bool { return !now.Before(at) })
}
