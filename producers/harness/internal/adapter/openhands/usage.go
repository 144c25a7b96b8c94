package openhands

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

// acpUsageID is the usage id of another agent that OpenHands drives over ACP.
const acpUsageID = "acp-managed"

// metrics holds the tokens and cost of one usage id. In a running total the lists are empty.
type metrics struct {
	Model     string            `json:"model_name"`
	Cost      float64           `json:"accumulated_cost"`
	Total     completion.Tokens `json:"accumulated_token_usage"`
	Responses []responseUsage   `json:"token_usages"`
	Costs     []responseCost    `json:"costs"`
	Latencies []struct{}        `json:"response_latencies"`
}

type responseUsage struct {
	completion.Tokens
	Model    string `json:"model"`
	Response string `json:"response_id"`
}

type responseCost struct {
	Model string  `json:"model"`
	Cost  float64 `json:"cost"`
	Time  float64 `json:"timestamp"`
}

func (m *metrics) totalTokens() int64 { return m.Total.Prompt.N + m.Total.Completion.N }

func (m *metrics) sumResponses() (sum completion.Tokens) {
	for _, r := range m.Responses {
		sum = sum.Plus(r.Tokens)
	}
	return sum
}

// hasUnlistedTokens reports whether there are listed responses, and the total has more tokens than they do.
func (m *metrics) hasUnlistedTokens() bool {
	rest := m.Total.Minus(m.sumResponses())
	return len(m.Responses) > 0 && rest.Prompt.N+rest.Completion.N+rest.CacheRead.N+rest.CacheWrite.N > 0
}

// usageEntry is the metrics of one usage id. A usage id names one use of a model, such as the agent or the condenser.
type usageEntry struct {
	metrics
	usageID string
	isACP   bool
}

// parseStats reads a conversation's stats. If two usage ids list the same responses, only the first one keeps them.
func (n *normalizer) parseStats(stats jsonl.Raw) (entries []usageEntry) {
	s := jsonl.As[struct {
		ByUsageID map[string]metrics `json:"usage_to_metrics"`
		ByService map[string]metrics `json:"service_to_metrics"`
	}](stats)
	if s.ByUsageID == nil {
		s.ByUsageID = s.ByService
	}
	// first maps the start of an entry, which is its first response or else its total, to the first entry with that
	// start.
	first := map[responseUsage]*metrics{}
	for _, usageID := range slices.Sorted(maps.Keys(s.ByUsageID)) {
		m := s.ByUsageID[usageID]
		a := usageEntry{metrics: m, usageID: usageID, isACP: usageID == acpUsageID || usageID == n.ACPUsageID || m.Model == acpUsageID}
		start := responseUsage{Tokens: m.Total, Model: m.Model}
		if len(m.Responses) > 0 && m.Responses[0].Response != "" {
			start = m.Responses[0]
		}
		if original := first[start]; original == nil || m.totalTokens() == 0 {
			first[start] = &m
		} else if !a.dropShared(original) {
			continue
		}
		entries = append(entries, a)
	}
	return entries
}

// dropShared removes the responses and costs that m shares with original, and reports whether any tokens are left. A
// model that was created as a copy of another one shares its metrics until the conversation is reopened.
func (m *metrics) dropShared(original *metrics) bool {
	if m.Total == original.Total && slices.Equal(m.Responses, original.Responses) {
		return false
	}
	shared := metrics{Responses: m.Responses[:commonPrefix(m.Responses, original.Responses)]}
	m.Responses = m.Responses[len(shared.Responses):]
	m.Total = m.Total.Minus(shared.sumResponses())
	for _, c := range m.Costs[:commonPrefix(m.Costs, original.Costs)] {
		m.Cost -= c.Cost
	}
	return m.totalTokens() > 0
}

func commonPrefix[T comparable](x, y []T) int {
	n := 0
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}

// emitUsage emits the tokens and cost of each entry.
func (n *normalizer) emitUsage(entries []usageEntry, em emitter) {
	owner := cmp.Or(n.StreamID, em.common.Key)
	subagent := n.folder.Parent != ""
	var run []completion.Tokens
	for _, a := range entries {
		for _, r := range a.Responses {
			if !a.isACP {
				run = append(run, r.Tokens)
			}
		}
	}
	accounting := completion.AccountingFor(run...)
	// Totals are emitted first, because each total replaces the responses that come before it.
	for _, a := range entries {
		key := owner + "/" + a.usageID
		if a.isACP {
			a.emitACPTurns(key, subagent, em)
		} else if len(a.Responses) == 0 && a.totalTokens() > 0 {
			em.emit(contracts.Event{Kind: contracts.KindUsage, Model: a.Model, Usage: a.Total.Usage(), Key: key, Revision: a.totalTokens()})
		}
	}
	unlisted := slices.ContainsFunc(entries, func(a usageEntry) bool { return !a.isACP && a.hasUnlistedTokens() })
	for _, a := range entries {
		total := contracts.Event{Model: a.Model, Key: owner + "/" + a.usageID, Revision: a.totalTokens()}
		if !a.isACP {
			a.emitResponses(total.Key, accounting, em)
		}
		// The delegate tool's events do not say which subagents it started.
		if strings.HasPrefix(a.usageID, "delegate:") {
			em.emit(contracts.Event{Kind: contracts.KindSpawn, Key: total.Key})
		}
		// A subagent emits no total and no cost, because its parent repeats its entries.
		if unlisted && !subagent && !a.isACP {
			tokens := total
			tokens.Kind, tokens.Usage, tokens.Cumulative = contracts.KindTotal, accounting.Usage(a.Total), true
			em.emit(tokens)
		}
		if completion.IsCost(a.Cost) && !subagent {
			total.Kind, total.Value = contracts.KindCost, &a.Cost
			em.emit(total)
		}
	}
}

func (a *usageEntry) emitResponses(key string, accounting completion.Accounting, em emitter) {
	// A subagent's own entry outranks the copy in its parent.
	revision := int64(2)
	if strings.HasPrefix(a.usageID, "task:") || strings.HasPrefix(a.usageID, "delegate:") {
		revision = 1
	}
	seen := map[string]bool{"": true}
	for i, r := range a.Responses {
		e := contracts.Event{Kind: contracts.KindResponse, Model: cmp.Or(r.Model, a.Model), Usage: accounting.Usage(r.Tokens), Key: r.Response, Revision: revision}
		if seen[r.Response] { // some proxies give all responses one id
			e.Key = cmp.Or(r.Response, key) + "/" + strconv.Itoa(i)
		}
		seen[r.Response] = true
		em.emit(e)
	}
}

// emitACPTurns emits the tokens of an ACP agent. Such an agent reports one sum for each turn, over requests that leave no
// record, and its prompt count excludes the cache.
func (a *usageEntry) emitACPTurns(key string, subagent bool, em emitter) {
	e := contracts.Event{Kind: contracts.KindUsage, Model: a.Model, Cumulative: !subagent, Value: new(1.0), Key: key, Revision: a.totalTokens()}
	if a.totalTokens() > 0 {
		e.Usage = completion.Accounting{ExcludesReads: true}.Usage(a.Total)
		em.emit(e)
	}
	// Each turn has a latency, also if the agent reported no tokens for it.
	if len(a.Latencies) > len(a.Responses) {
		e.Usage, e.Key = contracts.Usage{}, key+"/unreported"
		em.emit(e)
	}
}
