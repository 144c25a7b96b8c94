package codex

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// tokens holds counts as Codex reports them: Input includes cache reads and cache writes, and Output includes
// reasoning.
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

// snapshot is a thread's running total, and the usage of the response that was last added to it. Codex repeats a
// snapshot whenever the rate limits or the context change, sometimes after a later snapshot. After a resume, the total
// may restart or decrease.
type snapshot struct{ total, last tokens }

// response returns the event of the last response. Every repeat of the snapshot gives the same key.
func (s snapshot) response(model, tier string) contracts.Event {
	e := s.last.configuredResponse(model, tier)
	e.Key = fmt.Sprint(s.total.Input.N, s.total.Cached.N, s.total.Output.N, s.last.Input.N, s.last.Cached.N, s.last.Output.N)
	return e
}

// lastTotal is the total of the latest snapshot.
type lastTotal int64

// update stores the snapshot's total, and reports whether the snapshot is new and describes a response. A snapshot whose
// last usage is empty only estimates the size of the context.
func (m *lastTotal) update(s snapshot) bool {
	if !s.total.Input.Known || lastTotal(s.total.sum()) == *m {
		return false
	}
	*m = lastTotal(s.total.sum())
	return s.last.sum() > 0
}

// totalTracker detects responses that are included in a thread's total but have no snapshot of their own.
type totalTracker struct {
	// Base is the total that the thread started with, which comes from its parent or from an earlier file.
	Base tokens `json:",omitzero"`
	// Peak is the highest total so far.
	Peak int64 `json:",omitzero"`
	// MissedResponses is set once the total has risen by more than the last response.
	MissedResponses bool `json:",omitzero"`
}

// add reads a snapshot, and emits the total if it exceeds the sum of the responses. If continued is set, the total need
// not start at zero.
func (r *totalTracker) add(s snapshot, continued bool, out emitter) {
	if s.total.sum() <= r.Peak {
		return
	}
	before := s.total.minus(s.last)
	if r.Peak == 0 && continued {
		r.Base, r.Peak = before, before.sum()
	}
	r.MissedResponses = r.MissedResponses || before.sum() > r.Peak
	r.Peak = s.total.sum()
	if r.MissedResponses {
		out.emit(contracts.Event{Kind: contracts.KindTotal, Usage: s.total.minus(r.Base).usage(), Key: "thread", Revision: r.Peak})
	}
}

// predatesCacheWrites reports whether a version of Codex is older than 0.145, the first to count cache writes.
func predatesCacheWrites(version string) bool {
	var minor int
	_, err := fmt.Sscanf(version, "0.%d", &minor)
	return err == nil && minor < 145
}

// readTokenCount reads a rollout's snapshot.
func (n *rollout) readTokenCount(s snapshot, out emitter) {
	if !n.LastTotal.update(s) {
		return
	}
	n.CacheWritesUnknown = n.CacheWritesUnknown && s.total.CacheWrite.N == 0
	if n.CacheWritesUnknown {
		s.total.CacheWrite, s.last.CacheWrite = contracts.Count{}, contracts.Count{}
	}
	if n.BeforeOwnResponse && !out.inherited {
		n.TotalInherited = n.TotalInherited || !out.timeReplaced
		return
	}
	if !n.HasUsageRecords {
		out.emit(s.response(n.Model, n.Tier))
	}
	if out.inherited || out.foreign {
		return
	}
	if out.timeReplaced && n.Total.Peak == 0 && s.total != s.last {
		out.Gap("Codex's migration dropped a subagent's records from before its last compaction")
	}
	n.Total.add(s, n.TotalInherited, out)
}
