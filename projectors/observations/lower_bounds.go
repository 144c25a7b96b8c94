package observations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// The reasons why an observation is only a lower bound. Reports count attempts by reason, so a reason holds no numbers.
const (
	subagentAbsent      = "a subagent's own records are absent"
	sideRequestAbsent   = "the harness's own requests, such as for a summary or a web search, are not recorded"
	requestsOnlyInTotal = "some requests show only in the harness's total"
	costIsGreater       = "the harness's own total cost is higher, and it gives no total of tokens to tell why"
	totalIsGreater      = "the harness's own total shows more than its requests do"
	timesAbsent         = "the history that a fork copied has lost its times"
	workOrWait          = "the records do not show whether some stretches were work or a wait for a person"
)

// absentTokens names the observation of the tokens that a parent reports for subagents whose own records are absent.
const absentTokens = "absent_subagent_tokens"

// absentSubagentDefinitions defines the observations that only an attempt with absent subagents has.
var absentSubagentDefinitions = []contracts.Definition{{
	Name: contracts.AbsentSubagentCalls, Version: 1, Unit: "calls", Denominator: perAttempt,
	Definition: "Calls that have no record, and that a subagent made as its parent says. They are not among the tool calls.",
}, {
	Name: absentTokens, Version: 1, Unit: "tokens", Denominator: perAttempt,
	Definition: "Tokens of the last request of each subagent whose records are absent, as its parent gives them. They are not among the other tokens.",
}}

// The observations that are too low if a call, a request or a token count is missing.
var (
	callObservations = []string{
		contracts.ToolCalls, contracts.ToolFailures, contracts.RepeatedCalls, contracts.PermissionDenials, contracts.TestRuns, contracts.FilesChanged,
	}
	requestObservations = []string{contracts.ModelRequests, contracts.PeakContextTokens}
	promptObservations  = []string{
		contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.InputCost, contracts.CacheReadCost, contracts.CacheWriteCost,
	}
	outputObservations = []string{contracts.OutputTokens, contracts.OutputCost}
	tokenObservations  = slices.Concat(promptObservations, outputObservations, []string{contracts.EstimatedCost})
)

// markLowerBound marks the named observations as lower bounds. parts is the number of values that each of them lacks.
func (m *measurement) markLowerBound(at location, parts int, reason string, names ...string) {
	for _, name := range names {
		if d := lookUp(name); m.whyUnavailable(d) == "" {
			m.record(at, name, contracts.Observation{Reason: reason, Lacking: parts}, d.Peak)
		}
	}
}

// markUnrecorded marks the observations that are too low because the records mention work which they do not contain.
func (m *measurement) markUnrecorded() {
	m.markAbsentSubagents()
	for _, s := range m.sideRequests {
		m.markLowerBound(s.location, 1, sideRequestAbsent, contracts.ModelRequests)
		if !m.inTotal(s.order) {
			m.markLowerBound(s.location, 1, sideRequestAbsent, tokenObservations...)
		}
	}
	if at := m.tokens.unrecordedRequests(); at != nil {
		m.markLowerBound(*at, 1, requestsOnlyInTotal, contracts.ModelRequests)
	}
	if m.attempt.LacksOriginalTimes() {
		m.markLowerBound(location{}, 1, timesAbsent, contracts.Duration, contracts.ActiveSeconds)
	}
	// If the harness also gives a total of tokens, a higher cost comes from other prices, and not from missing tokens.
	hasTokenTotal := len(m.tokens.sums) > 0 || slices.ContainsFunc(m.totals, func(t *harnessTotals) bool { return t.complete })
	if !hasTokenTotal && m.costs.estimated > 0 && m.costs.reported > m.costs.estimated*(1+costTolerance) {
		m.markLowerBound(m.costs.at, 1, costIsGreater, contracts.EstimatedCost)
		// Any bucket may be the one that lacks tokens.
		m.markLowerBound(m.costs.at, 1, costIsGreater, contracts.InputCost, contracts.CacheReadCost, contracts.CacheWriteCost, contracts.OutputCost)
	}
}

// costTolerance is the share by which a harness may round a cost up.
const costTolerance = 0.01

// costs holds ebo's estimate, and the total of the costs that the harness reports outside its responses.
type costs struct {
	estimated, reported float64
	at                  location
	// response is the record of the latest response. A cost in that record is the response's own, and not a total.
	response contracts.Citation
}

func (c *costs) note(e *contracts.Event, at location) {
	if e.Value != nil && e.Cite != c.response {
		c.reported += *e.Value
		c.at = at
	}
}

func (m *measurement) markAbsentSubagents() {
	_, absent := m.subagents.reconcile()
	for _, s := range absent {
		at := s.location
		at.Subagent = cmp.Or(s.id, s.event)
		calls := s.reported.calls - s.own.calls
		if s.lacksCalls() {
			m.markLowerBound(at, max(calls, 1), subagentAbsent, callObservations...)
		}
		if calls > 0 {
			recorder{measurement: m, name: contracts.AbsentSubagentCalls}.add(at, contracts.Exactly(float64(calls)))
		}
		m.markLowerBound(at, 1, subagentAbsent, requestObservations...)
		if !s.own.recorded {
			m.markLowerBound(at, 1, subagentAbsent, contracts.ProviderErrors, contracts.Compactions)
		}
		if m.inTotal(s.order) {
			continue
		}
		m.markLowerBound(at, 1, subagentAbsent, tokenObservations...)
		if s.lacksLastRequest() {
			last := s.reported.largest
			tokens := float64(last.Context().N + last.Output.N)
			bound := contracts.Observation{Value: &tokens, Reason: "a parent gives only its subagent's last request", Lacking: 1}
			recorder{measurement: m, name: absentTokens}.add(at, bound)
		}
	}
	if len(absent) > 0 {
		m.attempt.AddGap(fmt.Sprintf("subagents whose own records are absent: %d", len(absent)))
	}
}
