package study

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// Window is the time in which one participant of a shared world was at work.
type Window struct{ From, To contracts.Time }

// WorldEvidence is what was seen of a shared world.
type WorldEvidence struct {
	Concurrent bool
	// External says that the app was not the lab's to probe, so that there are no checkpoints.
	External    bool
	Windows     []Window
	Checkpoints []Checkpoint
}

// RequiredLimits names what the evidence of such a world cannot show.
func (e *WorldEvidence) RequiredLimits() []string {
	if !e.Concurrent {
		return []string{"sequential-only", "no-concurrent-races", "delta-attributed-to-turn-not-action"}
	}
	limits := []string{
		"concurrent", "best-effort-causal-attribution", "non-deterministic-shared-state", "window-and-snapshot-granularity",
		"contention-observed-not-proven-safe", "state-change-not-isolated-to-actors",
	}
	if e.External {
		limits = append(limits, "external-public-plane", "operator-attested-target-not-harness-controlled", "no-synthetic-attestation",
			"no-authoritative-shared-state-proof", "concurrency-by-temporal-co-occupancy-only")
	}
	return limits
}

// Judge returns what the evidence shows, and what it lacks for a pass, or "".
func (e *WorldEvidence) Judge() (status *WorldStatus, lack string) {
	overlap, overlapped := e.firstOverlap()
	checkpoints := slices.SortedStableFunc(slices.Values(e.Checkpoints), func(x, y Checkpoint) int { return cmp.Compare(x.Time, y.Time) })
	status = &WorldStatus{Concurrent: e.Concurrent, Overlapped: overlapped, Checkpoints: slices.Compact(checkpoints), Limits: e.RequiredLimits()}
	changed := false
	for i := 1; i < len(status.Checkpoints); i++ {
		c := status.Checkpoints[i]
		changed = changed || c.Digest != status.Checkpoints[i-1].Digest && (!e.Concurrent || c.Time >= overlap)
	}
	if len(status.Checkpoints) > 1 {
		status.Changed = &changed
	}
	switch {
	case e.Concurrent && !overlapped:
		lack = "no two lanes were at work at the same time"
	case e.External:
	case status.Changed == nil:
		lack = "there are no checkpoints of the shared app"
	case !changed && e.Concurrent:
		lack = "no checkpoint shows that the shared app changed once the lanes were at work together"
	case !changed:
		lack = "no checkpoint shows that the shared app changed"
	}
	return status, lack
}

// firstOverlap returns the first time at which two participants were at work.
func (e *WorldEvidence) firstOverlap() (contracts.Time, bool) {
	var busyUntil contracts.Time
	for _, w := range slices.SortedFunc(slices.Values(e.Windows), func(x, y Window) int { return cmp.Compare(x.From, y.From) }) {
		if w.From == 0 || w.To <= w.From {
			continue
		}
		if w.From < busyUntil {
			return w.From, true
		}
		busyUntil = w.To
	}
	return 0, false
}
