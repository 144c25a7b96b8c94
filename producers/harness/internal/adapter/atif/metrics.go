package atif

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

type metrics struct {
	Prompt     contracts.Count `json:"prompt_tokens"`
	Completion contracts.Count `json:"completion_tokens"`
	Cached     contracts.Count `json:"cached_tokens"`
	Cost       float64         `json:"cost_usd"`
	Extra      cacheWrites     `json:"extra"`
}

func (m *metrics) tokens() completion.Tokens {
	return completion.Tokens{Prompt: m.Prompt, Completion: m.Completion, CacheRead: m.Cached, CacheWrite: m.Extra.count()}
}

// cacheWrites holds the count of cache writes under each name that agents use for it. The format has no standard field.
type cacheWrites struct {
	Write           contracts.Count `json:"cache_write_tokens,case:ignore"`
	WriteInput      contracts.Count `json:"cache_write_input_tokens,case:ignore"`
	Creation        contracts.Count `json:"cache_creation_tokens,case:ignore"`
	CreationInput   contracts.Count `json:"cache_creation_input_tokens,case:ignore"`
	InputCreation   contracts.Count `json:"input_cache_creation"`
	TotalWrite      contracts.Count `json:"total_cache_write_tokens"`
	TotalWriteInput contracts.Count `json:"total_cache_write_input_tokens"`
	TotalCreation   contracts.Count `json:"total_cache_creation_input_tokens"`
	Totals          *cacheWrites    `json:"usage_totals"`
	Lifetimes       struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

func (c *cacheWrites) count() contracts.Count {
	if c.Totals != nil {
		return c.Totals.count()
	}
	return cmp.Or(c.CreationInput, c.Write, c.WriteInput, c.Creation, c.InputCreation, c.TotalCreation, c.TotalWrite, c.TotalWriteInput)
}

// agentsExcludingWrites lists the agents whose converters in Harbor exclude cache_write_tokens from the prompt count.
var agentsExcludingWrites = []string{"opencode", "openclaw", "rovodev-cli"}

// stepTotals is the sum of the tokens and the cost of a trajectory's steps.
type stepTotals struct {
	accounting completion.Accounting
	sum        completion.Tokens
	cost       float64
}

func sumSteps(agentName string, steps []step) stepTotals {
	var (
		s              stepTotals
		run            []completion.Tokens
		excludesWrites bool
	)
	for i := range steps {
		m := &steps[i].Metrics
		if steps[i].Source == "agent" && !steps[i].Copied {
			run = append(run, m.tokens())
			s.sum = s.sum.Plus(m.tokens())
			s.cost += m.Cost
			excludesWrites = excludesWrites || m.Extra.Write.Known && slices.Contains(agentsExcludingWrites, agentName)
		}
	}
	s.accounting = completion.AccountingFor(run...)
	s.accounting.ExcludesWrites = s.accounting.ExcludesWrites || excludesWrites
	return s
}

// usage converts a step's counts. Converters omit a cache count that is zero, so that count is known if any step has
// one.
func (s *stepTotals) usage(m *metrics) contracts.Usage {
	t := m.tokens()
	if t.Prompt.Known {
		t.CacheRead.Known, t.CacheWrite.Known = s.sum.CacheRead.Known, s.sum.CacheWrite.Known
	}
	u := s.accounting.Usage(t)
	u.CacheWriteHour = min(m.Extra.Lifetimes.Hour, u.CacheWrite.N)
	return u
}

// costRounding is an upper bound, in dollars, on the error that agents introduce by rounding a total.
const costRounding = 0.0001

// readTotals reads the final metrics. If the steps have no counts, the final metrics replace them. Otherwise only the
// excess over the steps counts, unless that excess may be the work of a subagent that is a separate attempt.
func (r *reader) readTotals(element jsonl.Raw) {
	r.out.Element(element)
	r.out.Type("final_metrics")
	f := jsonl.As[struct {
		Prompt     contracts.Count `json:"total_prompt_tokens"`
		Completion contracts.Count `json:"total_completion_tokens"`
		Cached     contracts.Count `json:"total_cached_tokens"`
		Cost       float64         `json:"total_cost_usd"`
		Extra      cacheWrites     `json:"extra"`
	}](element)
	steps := r.stepTotals.sum
	tokens := completion.Tokens{
		Prompt: f.Prompt, Completion: f.Completion,
		CacheRead: cmp.Or(f.Cached, steps.CacheRead), CacheWrite: cmp.Or(f.Extra.count(), steps.CacheWrite),
	}
	total := contracts.Event{Agent: r.agent, Model: r.model, Key: r.agent + "/total", Revision: f.Prompt.N + f.Completion.N}

	usage := total
	usage.Usage = r.stepTotals.accounting.Usage(tokens)
	usage.Cumulative = r.agent == ""
	switch {
	case total.Revision == 0: // a converter that has no counts writes a total of zero
	case steps == completion.Tokens{} && r.agent == "":
		usage.Kind = contracts.KindUsage
		r.out.Emit(usage)
	case !r.hasExternalSubagent:
		usage.Kind, usage.Model = contracts.KindTotal, ""
		r.out.Emit(usage)
	}

	total.Kind, total.Value = contracts.KindCost, new(f.Cost-r.stepTotals.cost)
	switch {
	case !completion.IsCost(r.stepTotals.cost) && completion.IsCost(f.Cost):
		r.out.Emit(total)
	case r.stepsComplete && !r.hasExternalSubagent && *total.Value > costRounding:
		r.out.Emit(total)
	}
}
