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

// acpUse names the account of another agent that OpenHands drives over ACP.
const acpUse = "acp-managed"

// metrics is what was spent on one use of a model. A running total has no lists.
type metrics struct {
	Model     string            `json:"model_name"`
	Cost      float64           `json:"accumulated_cost"`
	Total     completion.Tokens `json:"accumulated_token_usage"`
	Responses []spending        `json:"token_usages"`
	Costs     []charge          `json:"costs"`
	Latencies []struct{}        `json:"response_latencies"`
}

type spending struct {
	completion.Tokens
	Model    string `json:"model"`
	Response string `json:"response_id"`
}

type charge struct {
	Model string  `json:"model"`
	Cost  float64 `json:"cost"`
	Time  float64 `json:"timestamp"`
}

func (m *metrics) spent() int64 { return m.Total.Prompt.N + m.Total.Completion.N }

// listed adds up the responses.
func (m *metrics) listed() (sum completion.Tokens) {
	for _, r := range m.Responses {
		sum = sum.Plus(r.Tokens)
	}
	return sum
}

// exceedsList reports whether the total has tokens that no listed response has.
func (m *metrics) exceedsList() bool {
	rest := m.Total.Minus(m.listed())
	return len(m.Responses) > 0 && rest.Prompt.N+rest.Completion.N+rest.CacheRead.N+rest.CacheWrite.N > 0
}

// account is the metrics of one use, such as the agent or the condenser.
type account struct {
	metrics
	use string
	acp bool
}

// accountsOf reads a conversation's stats. What two uses both list is left in the first alone.
func (n *normalizer) accountsOf(stats jsonl.Raw) (accounts []account) {
	s := jsonl.As[struct {
		Uses     map[string]metrics `json:"usage_to_metrics"`
		Services map[string]metrics `json:"service_to_metrics"`
	}](stats)
	if s.Uses == nil {
		s.Uses = s.Services
	}
	// first has the first account that began in each way.
	first := map[spending]*metrics{}
	for _, use := range slices.Sorted(maps.Keys(s.Uses)) {
		m := s.Uses[use]
		a := account{metrics: m, use: use, acp: use == acpUse || use == n.ACP || m.Model == acpUse}
		beginning := spending{Tokens: m.Total, Model: m.Model}
		if len(m.Responses) > 0 && m.Responses[0].Response != "" {
			beginning = m.Responses[0]
		}
		if original := first[beginning]; original == nil || m.spent() == 0 {
			first[beginning] = &m
		} else if !a.dropShared(original) {
			continue
		}
		accounts = append(accounts, a)
	}
	return accounts
}

// dropShared takes out what an account has in common with another, and reports whether anything is left.
// A model that was made as a copy of another shares its metrics, until the conversation is opened again.
func (m *metrics) dropShared(original *metrics) bool {
	if m.Total == original.Total && slices.Equal(m.Responses, original.Responses) {
		return false
	}
	shared := metrics{Responses: m.Responses[:commonPrefix(m.Responses, original.Responses)]}
	m.Responses, m.Total = m.Responses[len(shared.Responses):], m.Total.Minus(shared.listed())
	for _, c := range m.Costs[:commonPrefix(m.Costs, original.Costs)] {
		m.Cost -= c.Cost
	}
	return m.spent() > 0
}

func commonPrefix[T comparable](x, y []T) int {
	n := 0
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}

// account emits the tokens and cost of each use.
func (n *normalizer) account(accounts []account, w emitter) {
	owner, subagent := cmp.Or(n.Stream, w.stamp.Key), n.folder.Parent != ""
	var run []completion.Tokens
	for _, a := range accounts {
		for _, r := range a.Responses {
			if !a.acp {
				run = append(run, r.Tokens)
			}
		}
	}
	buckets := completion.BucketsFor(run...)
	// Totals come first, as each stands in for the responses before it.
	for _, a := range accounts {
		key := owner + "/" + a.use
		if a.acp {
			a.acpTurns(key, subagent, w)
		} else if len(a.Responses) == 0 && a.spent() > 0 {
			w.emit(contracts.Event{Kind: contracts.KindUsage, Model: a.Model, Usage: a.Total.Usage(), Key: key, Revision: a.spent()})
		}
	}
	unlisted := slices.ContainsFunc(accounts, func(a account) bool { return !a.acp && a.exceedsList() })
	for _, a := range accounts {
		total := contracts.Event{Model: a.Model, Key: owner + "/" + a.use, Revision: a.spent()}
		if !a.acp {
			a.responses(total.Key, buckets, w)
		}
		// The delegate tool's events do not say which subagents it started.
		if strings.HasPrefix(a.use, "delegate:") {
			w.emit(contracts.Event{Kind: contracts.KindSpawn, Key: total.Key})
		}
		// A parent repeats the accounts of its subagents.
		if tokens := total; unlisted && !subagent && !a.acp {
			tokens.Kind, tokens.Usage, tokens.Cumulative = contracts.KindTotal, buckets.Usage(a.Total), true
			w.emit(tokens)
		}
		if completion.Priced(a.Cost) && !subagent {
			total.Kind, total.Value = contracts.KindCost, &a.Cost
			w.emit(total)
		}
	}
}

func (a *account) responses(key string, buckets completion.Buckets, w emitter) {
	// A subagent's own account outranks its parent's copy.
	revision := int64(2)
	if strings.HasPrefix(a.use, "task:") || strings.HasPrefix(a.use, "delegate:") {
		revision = 1
	}
	seen := map[string]bool{"": true}
	for i, r := range a.Responses {
		e := contracts.Event{Kind: contracts.KindResponse, Model: cmp.Or(r.Model, a.Model), Usage: buckets.Usage(r.Tokens), Key: r.Response, Revision: revision}
		if seen[r.Response] { // some proxies give all responses one id
			e.Key = cmp.Or(r.Response, key) + "/" + strconv.Itoa(i)
		}
		seen[r.Response] = true
		w.emit(e)
	}
}

// acpTurns emits the tokens of an ACP agent. It reports one sum for each turn, over requests that
// leave no record, and its count of the prompt leaves out the cache.
func (a *account) acpTurns(key string, subagent bool, w emitter) {
	e := contracts.Event{Kind: contracts.KindUsage, Model: a.Model, Cumulative: !subagent, Value: new(1.0), Key: key, Revision: a.spent()}
	if a.spent() > 0 {
		e.Usage = completion.Buckets{ReadsApart: true}.Usage(a.Total)
		w.emit(e)
	}
	// Each turn has a latency, also if the agent reported no tokens for it.
	if len(a.Latencies) > len(a.Responses) {
		e.Usage, e.Key = contracts.Usage{}, key+"/unreported"
		w.emit(e)
	}
}
