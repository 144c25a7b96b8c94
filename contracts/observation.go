package contracts

import "cmp"

// The observations that every attempt has. A format may add measures of its own.
const (
	ToolCalls         = "tool_calls"
	ToolFailures      = "tool_failures"
	RepeatedCalls     = "repeated_calls"
	PermissionDenials = "permission_denials"
	TestRuns          = "test_runs"
	FilesChanged      = "files_changed"
	ModelRequests     = "model_requests"
	ProviderErrors    = "provider_errors"
	InputTokens       = "input_tokens"
	CacheReadTokens   = "cache_read_tokens"
	CacheWriteTokens  = "cache_write_tokens"
	OutputTokens      = "output_tokens"
	PeakContextTokens = "peak_context_tokens"
	EstimatedCost     = "estimated_cost_usd"
	ReportedCost      = "reported_cost_usd"
	Compactions       = "compactions"
	Subagents         = "subagents"
	Turns             = "turns"
	Duration          = "duration_seconds"
	ActiveSeconds     = "active_seconds"
	Interruptions     = "interruptions"
	Commits           = "commits"
	InputCost         = "input_cost_usd"
	CacheReadCost     = "cache_read_cost_usd"
	CacheWriteCost    = "cache_write_cost_usd"
	OutputCost        = "output_cost_usd"
)

// Observation is an exact count or measure, or the reason why there is none.
type Observation struct {
	Value *float64 `json:"value"`
	// Reason says why the value is null, or only a lower bound.
	Reason string `json:"reason,omitzero"`
	// Lacking is how many unknown values a total leaves out, which makes it a lower bound.
	Lacking int `json:"lacking,omitzero"`
	// RateDate is the date of the oldest prices behind an estimate.
	RateDate string `json:"rateDate,omitzero"`
}

// Exactly returns a known observation.
func Exactly(value float64) Observation { return Observation{Value: &value} }

// Unknown returns one value that is missing.
func Unknown(reason string) Observation { return Observation{Reason: reason, Lacking: 1} }

// Plus returns the total of both, or with peak the greater. What is unknown in
// either stays lacking.
func (o Observation) Plus(other Observation, peak bool) Observation {
	o.Reason = cmp.Or(o.Reason, other.Reason)
	o.Lacking += other.Lacking
	o.RateDate = min(cmp.Or(o.RateDate, other.RateDate), cmp.Or(other.RateDate, o.RateDate))
	switch {
	case o.Value == nil || other.Value == nil:
		o.Value = cmp.Or(o.Value, other.Value)
	case peak:
		o.Value = new(max(*o.Value, *other.Value))
	default:
		o.Value = new(*o.Value + *other.Value)
	}
	return o
}

// Definition says what an observation measures.
type Definition struct {
	Name       string `json:"name"`
	Version    int    `json:"version"`
	Unit       string `json:"unit"`
	Definition string `json:"definition"`
	// Denominator is the observation that this one is a part of, or "attempt".
	Denominator string `json:"denominator"`
	// Heuristic marks an observation that rests on recognising shell commands.
	Heuristic bool `json:"heuristic,omitzero"`
	// Peak marks an observation whose total is its greatest value.
	Peak bool `json:"peak,omitzero"`
	// PerTool marks an observation that divides among tools.
	PerTool bool `json:"perTool,omitzero"`
}

// UnitAsRecorded is the unit of a measure that a format adds.
const UnitAsRecorded = "as recorded"

// AbsentSubagentCalls counts the calls that a parent reports for subagents whose own records are absent.
// Only an attempt with such subagents has this observation.
const AbsentSubagentCalls = "absent_subagent_calls"
