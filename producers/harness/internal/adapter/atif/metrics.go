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

// cacheWrites has the names that writers give to a count for which the format has no field.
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

// writesApart lists the agents whose converters in Harbor leave cache_write_tokens out of the prompt's count.
var writesApart = []string{"opencode", "openclaw", "rovodev-cli"}

// spending is what a trajectory's steps say of tokens and cost, taken together.
type spending struct {
	buckets completion.Buckets
	sum     completion.Tokens
	cost    float64
}

func spendingOf(agentName string, steps []step) spending {
	var (
		s     spending
		run   []completion.Tokens
		apart bool
	)
	for i := range steps {
		if m := &steps[i].Metrics; steps[i].Source == "agent" && !steps[i].Copied {
			run = append(run, m.tokens())
			s.sum, s.cost = s.sum.Plus(m.tokens()), s.cost+m.Cost
			apart = apart || m.Extra.Write.Known && slices.Contains(writesApart, agentName)
		}
	}
	s.buckets = completion.BucketsFor(run...)
	s.buckets.WritesApart = s.buckets.WritesApart || apart
	return s
}

// usage converts a step's counts. Converters leave out a count of the cache that is zero.
func (s *spending) usage(m *metrics) contracts.Usage {
	t := m.tokens()
	if t.Prompt.Known {
		t.CacheRead.Known, t.CacheWrite.Known = s.sum.CacheRead.Known, s.sum.CacheWrite.Known
	}
	u := s.buckets.Usage(t)
	u.CacheWriteHour = min(m.Extra.Lifetimes.Hour, u.CacheWrite.N)
	return u
}

// costRounding is more, in dollars, than writers lose by rounding a total.
const costRounding = 0.0001

// totals reads the final metrics. They stand in for steps that say nothing, and else count for what
// they have beyond the steps, unless that may be the work of a subagent that is an attempt of its own.
func (r *reader) totals(element jsonl.Raw) {
	r.out.Element(element)
	r.out.Type("final_metrics")
	f := jsonl.As[struct {
		Prompt     contracts.Count `json:"total_prompt_tokens"`
		Completion contracts.Count `json:"total_completion_tokens"`
		Cached     contracts.Count `json:"total_cached_tokens"`
		Cost       float64         `json:"total_cost_usd"`
		Extra      cacheWrites     `json:"extra"`
	}](element)
	steps := r.spent.sum
	tokens := completion.Tokens{
		Prompt: f.Prompt, Completion: f.Completion,
		CacheRead: cmp.Or(f.Cached, steps.CacheRead), CacheWrite: cmp.Or(f.Extra.count(), steps.CacheWrite),
	}
	total := contracts.Event{Agent: r.agent, Model: r.model, Key: r.agent + "/total", Revision: f.Prompt.N + f.Completion.N}

	usage := total
	usage.Usage, usage.Cumulative = r.spent.buckets.Usage(tokens), r.agent == ""
	switch {
	case total.Revision == 0: // converters that have no counts sum them up to zero
	case steps == completion.Tokens{} && r.agent == "":
		usage.Kind = contracts.KindUsage
		r.out.Emit(usage)
	case !r.external:
		usage.Kind, usage.Model = contracts.KindTotal, ""
		r.out.Emit(usage)
	}

	total.Kind, total.Value = contracts.KindCost, new(f.Cost-r.spent.cost)
	switch {
	case !completion.Priced(r.spent.cost) && completion.Priced(f.Cost):
		r.out.Emit(total)
	case r.whole && !r.external && *total.Value > costRounding:
		r.out.Emit(total)
	}
}
