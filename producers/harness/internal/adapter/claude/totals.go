package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// modelUsage is the harness's total for one model, with subagents and side requests.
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

// process is what a stream's last result gave as running totals.
type process struct {
	Session string                `json:",omitzero"`
	Totals  map[string]modelUsage `json:",omitzero"`
	Cost    float64               `json:",omitzero"`
}

// modelName drops the mark of a context size, as in claude-opus-4-6[1m].
func modelName(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}

// turnUsage emits the tokens and the cost that a result adds to the earlier ones.
func (r *reading) turnUsage() {
	turn, cost := r.sinceLastResult()
	main := r.Usage.tokens()
	// Early versions count only the main agent. A crash leaves zeros, which are no count.
	if len(turn) == 0 && size(main) > 0 {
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
		if size(e.Usage) > 0 {
			e.Key = r.partKey(name)
			r.emit(e)
		}
	}
	// These count where a transcript gives the responses, in place of the usage above.
	if r.TurnTotals != nil {
		r.totals(r.TurnTotals, r.UUID)
	} else {
		r.totals(r.Totals, r.Session)
	}
	if cost > 0 {
		r.emit(contracts.Event{Kind: contracts.KindCost, Value: &cost})
	}
}

// totals emits the harness's totals. Of those in one series, the greatest for each model counts.
func (r *reading) totals(models map[string]modelUsage, series string) {
	for _, name := range slices.Sorted(maps.Keys(models)) {
		e := contracts.Event{Kind: contracts.KindTotal, Model: modelName(name), Usage: models[name].tokens(), Cumulative: true}
		e.Revision = size(e.Usage)
		if series != "" {
			e.Key = series + "/" + name
		}
		if e.Revision > 0 {
			r.emit(e)
		}
	}
}

// sinceLastResult prefers the harness's own difference, as the running totals of
// a resume or a fork start from those of another process.
func (r *reading) sinceLastResult() (turn map[string]modelUsage, cost float64) {
	before := r.Process
	for name, was := range before.Totals {
		if now := r.Totals[name]; now.Output.N < was.Output.N || now.Input.N < was.Input.N {
			// The totals fell, so another process wrote them.
			before = process{}
		}
	}
	if len(r.Totals) > 0 {
		r.Process.Totals = r.Totals
	}
	if r.Cost > 0 {
		if cost = r.Cost - before.Cost; cost < 0 {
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
	for name, now := range r.Totals {
		was := before.Totals[name]
		turn[name] = modelUsage{
			Input: now.Input.Minus(was.Input), CacheRead: now.CacheRead.Minus(was.CacheRead), Hour: now.Hour.Minus(was.Hour),
			CacheWrite: now.CacheWrite.Minus(was.CacheWrite), Output: now.Output.Minus(was.Output), Searches: now.Searches.Minus(was.Searches),
		}
	}
	return turn, cost
}

// costState reads a transcript's running totals. Those of a fork start from its
// parent's, by an amount that the file does not give.
func (r *reading) costState() {
	series := r.Session + "/" + string(r.CostSince)
	if r.Forked {
		r.forkTotal(series)
		return
	}
	r.totals(r.Totals, series)
	if r.SessionCost > 0 {
		r.emit(contracts.Event{Kind: contracts.KindCost, Value: new(r.SessionCost), Key: series, Revision: int64(r.SessionCost * 1e9)})
	}
}

// forkTotal notes that a fork's total shows more than its file does. The file does not say whose requests those were.
func (r *reading) forkTotal(series string) {
	var prompts int64
	for _, m := range r.Totals {
		prompts += m.tokens().Context().N
	}
	if prompts > r.Prompts {
		r.emit(contracts.Event{
			Kind: contracts.KindNotice, Name: "cost-state", Key: series, SideRequest: true,
			Text: "The total has requests that this file lacks, which may be this session's or its parent's.",
		})
	}
}
