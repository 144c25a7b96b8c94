package observations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// Why an observation is only a lower bound. Reports count attempts by these, so they hold no figures.
const (
	outputNotFinal      = "some responses' final output counts were never recorded"
	subagentAbsent      = "a subagent's own records are absent"
	sideRequestAbsent   = "the harness's own requests, such as for a summary or a web search, are not recorded"
	requestsOnlyInTotal = "some requests show only in the harness's total"
	costIsGreater       = "the harness's own total cost is higher, and it gives no total of tokens to tell why"
	totalIsGreater      = "the harness's own total shows more than its requests do"
	timesAbsent         = "the history that a fork copied has lost its times"
)

// What a parent says of subagents whose own records are absent. Only an attempt with some has these observations.
const (
	absentTokens = "absent_subagent_tokens"
)

var ofAbsentSubagents = []contracts.Definition{{
	Name: contracts.AbsentSubagentCalls, Version: 1, Unit: "calls", Denominator: perAttempt,
	Definition: "Calls that have no record, and that a subagent made as its parent says. They are not among the tool calls.",
}, {
	Name: absentTokens, Version: 1, Unit: "tokens", Denominator: perAttempt,
	Definition: "Tokens of the last request of each subagent whose records are absent, as its parent gives them. They are not among the other tokens.",
}}

// The observations that a missing call, request or token count leaves too low.
var (
	ofCalls = []string{
		contracts.ToolCalls, contracts.ToolFailures, contracts.RepeatedCalls, contracts.PermissionDenials, contracts.TestRuns, contracts.FilesChanged,
	}
	ofRequests = []string{contracts.ModelRequests, contracts.PeakContextTokens}
	ofTokens   = []string{
		contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens, contracts.EstimatedCost,
	}
)

// lack marks observations as lower bounds, which are without so many parts.
func (f *fold) lack(at point, parts int, reason string, names ...string) {
	for _, name := range names {
		if d := lookUp(name); f.unshown(d) == "" {
			f.sheet.add(at.Place, name, contracts.Observation{Reason: reason, Lacking: parts}, d.Peak)
		}
	}
}

// markAbsent marks what the records show to have happened, and do not hold.
func (f *fold) markAbsent() {
	f.markAbsentSubagents()
	for _, s := range f.sideRequests {
		f.lack(s.point, 1, sideRequestAbsent, contracts.ModelRequests)
		if !f.inTotal(s.order) {
			f.lack(s.point, 1, sideRequestAbsent, ofTokens...)
		}
	}
	if at := f.spent.hiddenRequests(); at != nil {
		f.lack(*at, 1, requestsOnlyInTotal, contracts.ModelRequests)
	}
	if f.attempt.LacksOriginalTimes() {
		f.lack(point{}, 1, timesAbsent, contracts.Duration)
	}
	// Where the harness has added up its tokens too, a difference in cost is one of prices.
	tokensAreWhole := len(f.spent.sums) > 0 || slices.ContainsFunc(f.totals, func(t *totals) bool { return t.complete })
	if !tokensAreWhole && f.costs.estimated > 0 && f.costs.stated > f.costs.estimated*(1+costTolerance) {
		f.lack(f.costs.at, 1, costIsGreater, contracts.EstimatedCost)
	}
}

// costTolerance is the share by which a harness may round a cost up.
const costTolerance = 0.01

// costs holds the estimate beside the costs that the harness gives apart from its responses.
type costs struct {
	estimated, stated float64
	at                point
	// response is the record of the latest response. A cost in that record is the response's own, and no total.
	response contracts.Citation
}

func (c *costs) note(e *contracts.Event, at point) {
	if e.Value != nil && e.Cite != c.response {
		c.stated, c.at = c.stated+*e.Value, at
	}
}

func (f *fold) markAbsentSubagents() {
	_, absent := f.subagents.settle()
	for _, s := range absent {
		at := s.point
		at.Subagent = cmp.Or(s.id, s.event)
		calls := s.said.calls - s.own.calls
		if s.lacksCalls() {
			f.lack(at, max(calls, 1), subagentAbsent, ofCalls...)
		}
		if calls > 0 {
			gauge{fold: f, name: contracts.AbsentSubagentCalls}.add(at, contracts.Exactly(float64(calls)))
		}
		f.lack(at, 1, subagentAbsent, ofRequests...)
		if !s.own.recorded {
			f.lack(at, 1, subagentAbsent, contracts.ProviderErrors, contracts.Compactions)
		}
		if f.inTotal(s.order) {
			continue
		}
		f.lack(at, 1, subagentAbsent, ofTokens...)
		if last := s.said.largest; s.lacksLastRequest() {
			tokens := float64(last.Context().N + last.Output.N)
			gauge{fold: f, name: absentTokens}.add(at, contracts.Observation{Value: &tokens, Reason: "a parent gives only its subagent's last request", Lacking: 1})
		}
	}
	if len(absent) > 0 {
		f.attempt.AddGap(fmt.Sprintf("subagents whose own records are absent: %d", len(absent)))
	}
}
