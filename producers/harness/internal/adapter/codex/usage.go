package codex

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// tokens are counts as Codex gives them: Input includes what was read from the
// cache and written to it, and Output includes reasoning.
type tokens struct {
	Input      contracts.Count `json:"input_tokens,case:ignore"`
	Cached     contracts.Count `json:"cached_input_tokens,case:ignore"`
	CacheWrite contracts.Count `json:"cache_write_input_tokens,case:ignore"`
	Output     contracts.Count `json:"output_tokens,case:ignore"`
}

func (t tokens) usage() contracts.Usage {
	return contracts.Usage{
		Input: t.Input.Minus(t.Cached).Minus(t.CacheWrite), CacheRead: t.Cached, CacheWrite: t.CacheWrite, Output: t.Output,
	}
}

func (t tokens) response(model, tier string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: t.usage()}
	if tier != "default" {
		e.Usage.Tier = tier
	}
	return e
}

func (t tokens) sum() int64 { return t.Input.N + t.Output.N }

func (t tokens) minus(part tokens) tokens {
	return tokens{t.Input.Minus(part.Input), t.Cached.Minus(part.Cached), t.CacheWrite.Minus(part.CacheWrite), t.Output.Minus(part.Output)}
}

// snapshot is a thread's running total, and the usage of the response that was last added to it.
// It is announced again whenever rate limits or the context change, at times after a later one.
// The total may start over, or go back, after a resume.
type snapshot struct{ total, last tokens }

// response returns the last response, under a key that each announcement of it has.
func (s snapshot) response(model, tier string) contracts.Event {
	e := s.last.configuredResponse(model, tier)
	e.Key = fmt.Sprint(s.total.Input.N, s.total.Cached.N, s.total.Output.N, s.last.Input.N, s.last.Cached.N, s.last.Output.N)
	return e
}

// meter is the latest total.
type meter int64

// moved reports whether a snapshot differs from the one before and tells of a response.
// One whose last usage is empty only estimates the size of the context.
func (m *meter) moved(s snapshot) bool {
	if !s.total.Input.Known || meter(s.total.sum()) == *m {
		return false
	}
	*m = meter(s.total.sum())
	return s.last.sum() > 0
}

// runningTotal watches a thread's own snapshots for responses that have none.
type runningTotal struct {
	// Base is what the thread's total began with, as that of its parent or of an earlier file.
	Base tokens `json:",omitzero"`
	// Peak is the highest total so far. Skipped is set once it has risen by more than a response.
	Peak    int64 `json:",omitzero"`
	Skipped bool  `json:",omitzero"`
}

// add takes a snapshot, and emits the total if the responses fall short of it.
// Continued says that the total need not begin at zero.
func (r *runningTotal) add(s snapshot, continued bool, out sink) {
	if s.total.sum() <= r.Peak {
		return
	}
	before := s.total.minus(s.last)
	if r.Peak == 0 && continued {
		r.Base, r.Peak = before, before.sum()
	}
	r.Skipped = r.Skipped || before.sum() > r.Peak
	r.Peak = s.total.sum()
	if r.Skipped {
		out.emit(contracts.Event{Kind: contracts.KindTotal, Usage: s.total.minus(r.Base).usage(), Key: "thread", Revision: r.Peak})
	}
}

// predatesCacheWrites reports whether a version of Codex is older than 0.145, the first to count cache writes.
func predatesCacheWrites(version string) bool {
	var minor int
	_, err := fmt.Sscanf(version, "0.%d", &minor)
	return err == nil && minor < 145
}

// tokenCount reads a rollout's snapshot.
func (n *rollout) tokenCount(s snapshot, out sink) {
	if !n.Tokens.moved(s) {
		return
	}
	n.NoWrites = n.NoWrites && s.total.CacheWrite.N == 0
	if n.NoWrites {
		s.total.CacheWrite, s.last.CacheWrite = contracts.Count{}, contracts.Count{}
	}
	if n.Forked && !out.inherited {
		n.Continued = n.Continued || !out.undated
		return
	}
	if !n.Recorded {
		out.emit(s.response(n.Model, n.Tier))
	}
	if out.inherited || out.imported {
		return
	}
	if out.undated && n.Total.Peak == 0 && s.total != s.last {
		out.Gap("Codex's migration dropped a subagent's records from before its last compaction")
	}
	n.Total.add(s, n.Continued, out)
}
