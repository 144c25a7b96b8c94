package copilot

import (
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// totals turns the totals of each shutdown into usage events, for the versions that do not save a request's prompt
// tokens. Such an event stands in for all responses since the last one, so together they must have all that those had.
type totals struct {
	// Reported holds, by model, the totals from which the last usage events were made.
	Reported map[string]modelMetrics `json:",omitzero"`
	Since    recorded                `json:",omitzero"`
}

// recorded is what the responses since the last usage events show.
type recorded struct {
	Requests, WithoutPrompt, Output int64
	// Model is that of the latest response.
	Model string
	// Compactions holds their tokens by model. A shutdown's totals leave them out.
	Compactions map[string]tokens `json:",omitzero"`
}

// maxModels bounds the models whose tokens are remembered.
const maxModels = 64

// addResponse counts a response, in place of its earlier revision if it has one.
func (t *totals) addResponse(model string, earlier *response, usage contracts.Usage) {
	s := &t.Since
	if earlier.Revision == 0 {
		s.Requests++
		s.WithoutPrompt++
	}
	if usage.Input.Known {
		s.WithoutPrompt--
	}
	s.Model = model
	s.Output += usage.Output.N - earlier.Output
}

func (t *totals) addCompaction(model string, used tokens) {
	s := &t.Since
	if s.Compactions == nil {
		s.Compactions = map[string]tokens{}
	}
	if len(s.Compactions) >= maxModels {
		model = ""
	}
	s.Compactions[model] = s.Compactions[model].combine(used, contracts.Count.Plus)
}

func (t tokens) combine(other tokens, op func(x, y contracts.Count) contracts.Count) tokens {
	return tokens{op(t.Input, other.Input), op(t.CacheRead, other.CacheRead), op(t.CacheWrite, other.CacheWrite), op(t.Output, other.Output)}
}

// includesReported reports whether a shutdown's totals go on from the earlier ones, as they usually do after a resume.
// After a rewind, and in some versions after a resume or a compaction, they start again from zero.
func (t *totals) includesReported(now map[string]modelMetrics) bool {
	for model, earlier := range t.Reported {
		later := now[model]
		if later.Requests.Count.N < earlier.Requests.Count.N || later.Usage.Input.N < earlier.Usage.Input.N || later.Usage.Output.N < earlier.Usage.Output.N {
			return false
		}
	}
	var requests int64
	for _, metrics := range now {
		requests += metrics.Requests.Count.N
	}
	return requests == 0 || requests > t.Since.Requests
}

// usageEvents returns the events for what a shutdown's totals have gained, and starts to count anew.
func (t *totals) usageEvents(now map[string]modelMetrics) (events []contracts.Event) {
	if !t.includesReported(now) {
		t.Reported = nil
	}
	// These are what the responses have beyond the totals.
	requests, output := t.Since.Requests, t.Since.Output
	for _, model := range slices.Sorted(maps.Keys(now)) {
		metrics, earlier := now[model], t.Reported[model]
		gained := metrics.Usage.combine(earlier.Usage, contracts.Count.Minus)
		if gained.Input.N <= 0 {
			continue
		}
		events = append(events, contracts.Event{Kind: contracts.KindUsage, Model: model, Usage: gained.usage()})
		output -= gained.Output.N
		requests -= metrics.Requests.Count.N - earlier.Requests.Count.N
		if !metrics.Requests.Count.Known {
			requests = 0
		}
	}
	if requests < 0 && len(events) > 0 {
		events[0].Value = new(float64(-requests))
	}
	if requests > 0 || output > 0 {
		// Its unknown prompt makes the attempt's counts lower bounds.
		left := tokens{Output: contracts.Known(output)}
		events = append(events, contracts.Event{Kind: contracts.KindUsage, Model: t.Since.Model, Usage: left.usage()})
	}
	for _, model := range slices.Sorted(maps.Keys(t.Since.Compactions)) {
		events = append(events, contracts.Event{Kind: contracts.KindUsage, Model: model, Usage: t.Since.Compactions[model].usage()})
	}
	*t = totals{}
	if len(now) <= maxModels {
		t.Reported = now
	}
	return events
}

// readTotals reads a shutdown. Its totals add nothing if each response has all its tokens.
func (r *recordReader) readTotals() {
	since := &r.Totals.Since
	isComplete := since.Requests > 0 && since.WithoutPrompt == 0
	if isComplete || len(r.Data.ModelMetrics) == 0 {
		return
	}
	for _, e := range r.Totals.usageEvents(r.Data.ModelMetrics) {
		r.emitFor("", e)
	}
}

// endCopiedHistory keeps the responses that a fork has copied out of its own totals. They count for its parent, or
// while that is absent through the events here.
func (r *recordReader) endCopiedHistory() {
	if r.Totals.Since.WithoutPrompt == 0 {
		return
	}
	copied := totals{Since: r.Totals.Since}
	r.Totals.Since = recorded{}
	for _, e := range copied.usageEvents(nil) {
		e.Inherited = true
		r.emitFor("", e)
	}
}
