// Package completion reads model responses in OpenAI's shape, as LiteLLM hands
// them to the harnesses that are built on it.
package completion

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// Response is a chat completion, or an object of the Responses API.
type Response struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Usage   usage  `json:"usage"`
	Choices []struct {
		Message struct {
			ToolCalls []struct {
				ID       string `json:"id"`
				Function struct {
					Arguments jsonl.Raw `json:"arguments"`
				} `json:"function"`
			} `json:"tool_calls"`
		} `json:"message"`
	} `json:"choices"`
}

type usage struct {
	Prompt        contracts.Count `json:"prompt_tokens"`
	Input         contracts.Count `json:"input_tokens"`
	Completion    contracts.Count `json:"completion_tokens"`
	Output        contracts.Count `json:"output_tokens"`
	CacheRead     contracts.Count `json:"cache_read_input_tokens"`
	CacheWrite    contracts.Count `json:"cache_creation_input_tokens"`
	PromptDetails promptDetails   `json:"prompt_tokens_details"`
	InputDetails  promptDetails   `json:"input_tokens_details"`
}

type promptDetails struct {
	Cached contracts.Count `json:"cached_tokens"`
}

// Tokens returns the response's token counts.
func (r *Response) Tokens() Tokens {
	u := &r.Usage
	return Tokens{
		Prompt:     cmp.Or(u.Prompt, u.Input),
		Completion: cmp.Or(u.Completion, u.Output),
		CacheRead:  cmp.Or(u.PromptDetails.Cached, u.InputDetails.Cached, u.CacheRead),
		CacheWrite: u.CacheWrite,
	}
}

// Arguments returns the JSON that the model wrote for one of its calls, or nil.
func (r *Response) Arguments(call string) jsonl.Raw {
	for _, choice := range r.Choices {
		for _, c := range choice.Message.ToolCalls {
			if c.ID == call {
				return jsonl.Raw(c.Function.Arguments.String())
			}
		}
	}
	return nil
}

// Tokens holds counts that may overlap: Prompt usually includes CacheRead, and may include CacheWrite.
type Tokens struct {
	Prompt     contracts.Count `json:"prompt_tokens"`
	Completion contracts.Count `json:"completion_tokens"`
	CacheRead  contracts.Count `json:"cache_read_tokens"`
	CacheWrite contracts.Count `json:"cache_write_tokens"`
}

// Minus subtracts the counts of part from t.
func (t Tokens) Minus(part Tokens) Tokens {
	return Tokens{
		Prompt: t.Prompt.Minus(part.Prompt), Completion: t.Completion.Minus(part.Completion),
		CacheRead: t.CacheRead.Minus(part.CacheRead), CacheWrite: t.CacheWrite.Minus(part.CacheWrite),
	}
}

// Plus adds the known counts of t and other.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{
		Prompt: t.Prompt.Plus(other.Prompt), Completion: t.Completion.Plus(other.Completion),
		CacheRead: t.CacheRead.Plus(other.CacheRead), CacheWrite: t.CacheWrite.Plus(other.CacheWrite),
	}
}

// Accounting says whether the prompt counts of one run exclude cache reads and cache writes. It is needed to turn the
// counts into disjoint buckets.
//
// Whether the prompt count includes cache writes differs between harnesses and between versions of LiteLLM, and no
// field says which is the case. If a single response has more cache writes than fit into its prompt count, they are
// excluded in the whole run. The same holds for cache reads.
type Accounting struct{ ExcludesReads, ExcludesWrites bool }

// AccountingFor infers the accounting from all known responses of a run.
func AccountingFor(run ...Tokens) Accounting {
	return Accounting{ExcludesReads: slices.ContainsFunc(run, Tokens.excludesReads), ExcludesWrites: slices.ContainsFunc(run, Tokens.excludesWrites)}
}

func (t Tokens) excludesReads() bool { return t.Prompt.Known && t.Prompt.N < t.CacheRead.N }

func (t Tokens) excludesWrites() bool { return t.Prompt.Minus(t.CacheRead).N < t.CacheWrite.N }

// Usage converts the counts of one response, or a total.
func (a Accounting) Usage(t Tokens) contracts.Usage {
	u := contracts.Usage{Input: t.Prompt, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite, Output: t.Completion}
	if a.ExcludesReads || t.excludesReads() {
		return u
	}
	u.Input = u.Input.Minus(t.CacheRead)
	if !a.ExcludesWrites && !t.excludesWrites() {
		u.Input = u.Input.Minus(t.CacheWrite)
	}
	return u
}

// Usage converts the counts when nothing else is known about their run.
func (t Tokens) Usage() contracts.Usage { return Accounting{}.Usage(t) }

// IsCost reports whether dollars is a real cost. LiteLLM writes zero for a model that it has no price for.
func IsCost(dollars float64) bool { return dollars > 0 }
