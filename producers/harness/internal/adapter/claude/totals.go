package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// modelUsage is the harness's total for one model, including subagents and side requests.
type modelUsage struct {
	Input      contracts.Count `json:"inputTokens"`
	CacheRead  contracts.Count `json:"cacheReadInputTokens"`
	CacheWrite contracts.Count `json:"cacheCreationInputTokens"`
	Output     contracts.Count `json:"outputTokens"`
	Hour       contracts.Count `json:"cacheCreationEphemeral1hInputTokens"`
	Searches   contracts.Count `json:"webSearchRequests"`
	Cost       float64         `json:"costUSD"`
}

func (m modelUsage) tokens() contracts.Usage {
	return contracts.Usage{
		Input: m.Input, CacheRead: m.CacheRead, CacheWrite: m.CacheWrite, Output: m.Output, CacheWriteHour: m.Hour.N, WebSearches: m.Searches.N,
	}
}

// processTotals holds the running totals from the latest result record of a stream.
type processTotals struct {
	Session string                `json:",omitzero"`
	Totals  map[string]modelUsage `json:",omitzero"`
	Cost    float64               `json:",omitzero"`
}

// modelName drops the suffix for the context size, as in claude-opus-4-6[1m].
func modelName(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}

// emitTurnUsage emits the tokens and the cost that a result adds to the earlier ones.
func (r *recordReader) emitTurnUsage() {
	turn, cost := r.sinceLastResult()
	main := r.Usage.tokens()
	// Early versions count only the main agent. After a crash the counts are zero, which means unknown.
	if len(turn) == 0 && totalTokens(main) > 0 {
		r.emit(contracts.Event{Kind: contracts.KindUsage, Model: r.Main.Model, Usage: main})
	}
	for _, name := range slices.Sorted(maps.Keys(turn)) {
		total := turn[name]
		e := contracts.Event{Kind: contracts.KindUsage, Model: modelName(name), Usage: total.tokens()}
		e.Usage.Region = cmp.Or(main.Region, r.Main.Usage.Region)
		if e.Model == r.Main.Model {
			e.Usage.Tier = main.Tier
			e.Usage.CacheWriteHour = min(max(total.Hour.N, main.CacheWriteHour), total.CacheWrite.N)
		}
		if totalTokens(e.Usage) > 0 {
			e.Key = r.partKey(name)
			r.emit(e)
		}
	}
	// If a transcript provides the responses, these totals count instead of the usage above.
	if r.TurnTotals != nil {
		r.emitTotals(r.TurnTotals, r.UUID)
	} else {
		r.emitTotals(r.Totals, r.Session)
	}
	if cost > 0 {
		r.emit(contracts.Event{Kind: contracts.KindCost, Value: &cost})
	}
}

// emitTotals emits the harness's totals. Within one series, the greatest total for each model counts.
func (r *recordReader) emitTotals(models map[string]modelUsage, series string) {
	for _, name := range slices.Sorted(maps.Keys(models)) {
		e := contracts.Event{Kind: contracts.KindTotal, Model: modelName(name), Usage: models[name].tokens(), Cumulative: true}
		e.Revision = totalTokens(e.Usage)
		if series != "" {
			e.Key = series + "/" + name
		}
		if e.Revision > 0 {
			r.emit(e)
		}
	}
}

// sinceLastResult returns the usage and cost since the previous result record. It prefers the difference that the
// harness itself reports, because the running totals of a resume or a fork start from those of another process.
func (r *recordReader) sinceLastResult() (turn map[string]modelUsage, cost float64) {
	before := r.Process
	for name, previous := range before.Totals {
		if current := r.Totals[name]; current.Output.N < previous.Output.N || current.Input.N < previous.Input.N {
			// The totals fell, so another process wrote them.
			before = processTotals{}
		}
	}
	if len(r.Totals) > 0 {
		r.Process.Totals = r.Totals
	}
	if r.Cost > 0 {
		cost = r.Cost - before.Cost
		if cost < 0 {
			cost = r.Cost
		}
		r.Process.Cost = r.Cost
	}
	if r.TurnTotals != nil {
		cost = 0
		for _, name := range slices.Sorted(maps.Keys(r.TurnTotals)) {
			cost += r.TurnTotals[name].Cost
		}
		return r.TurnTotals, cost
	}
	turn = map[string]modelUsage{}
	for name, current := range r.Totals {
		previous := before.Totals[name]
		turn[name] = modelUsage{
			Input: current.Input.Minus(previous.Input), CacheRead: current.CacheRead.Minus(previous.CacheRead),
			CacheWrite: current.CacheWrite.Minus(previous.CacheWrite), Hour: current.Hour.Minus(previous.Hour),
			Output: current.Output.Minus(previous.Output), Searches: current.Searches.Minus(previous.Searches),
		}
	}
	return turn, cost
}

// readCostState reads a transcript's running totals. A fork's totals start from those of its parent, and the file does not
// say from which amount.
func (r *recordReader) readCostState() {
	series := contracts.KnownID(r.Session) + "/" + string(r.CostSince)
	if r.Forked {
		r.noteForkTotal(series)
		return
	}
	r.emitTotals(r.Totals, series)
	if r.SessionCost > 0 {
		r.emit(contracts.Event{Kind: contracts.KindCost, Value: new(r.SessionCost), Key: series, Revision: int64(r.SessionCost * 1e9)})
	}
}

// noteForkTotal emits a notice if a fork's total has more prompt tokens than its file. The file does not say whether the
// extra requests were the fork's or its parent's.
func (r *recordReader) noteForkTotal(series string) {
	var prompts int64
	for _, m := range r.Totals {
		prompts += m.tokens().Context().N
	}
	if prompts > r.PromptTokens {
		r.emit(contracts.Event{
			Kind: contracts.KindNotice, Name: "cost-state", Key: series, SideRequest: true,
			Text: "The total has requests that this file lacks, which may be this session's or its parent's.",
		})
	}
}
