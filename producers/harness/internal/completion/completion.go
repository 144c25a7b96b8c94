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
	PromptDetails details         `json:"prompt_tokens_details"`
	InputDetails  details         `json:"input_tokens_details"`
}

type details struct {
	Cached contracts.Count `json:"cached_tokens"`
}

// Tokens returns what the response says of its tokens.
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

// Tokens are counts that may overlap: Prompt usually takes in CacheRead, and may take in CacheWrite.
type Tokens struct {
	Prompt     contracts.Count `json:"prompt_tokens"`
	Completion contracts.Count `json:"completion_tokens"`
	CacheRead  contracts.Count `json:"cache_read_tokens"`
	CacheWrite contracts.Count `json:"cache_write_tokens"`
}

// Minus takes the counts of a part out of t.
func (t Tokens) Minus(part Tokens) Tokens {
	return Tokens{
		Prompt: t.Prompt.Minus(part.Prompt), Completion: t.Completion.Minus(part.Completion),
		CacheRead: t.CacheRead.Minus(part.CacheRead), CacheWrite: t.CacheWrite.Minus(part.CacheWrite),
	}
}

// Plus adds up what is known of both.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{
		Prompt: t.Prompt.Plus(other.Prompt), Completion: t.Completion.Plus(other.Completion),
		CacheRead: t.CacheRead.Plus(other.CacheRead), CacheWrite: t.CacheWrite.Plus(other.CacheWrite),
	}
}

// Buckets turns the counts of one run into disjoint buckets.
//
// Whether the prompt takes in cache writes differs between writers and between
// versions of LiteLLM, and no field says which. A single response whose writes do not
// fit into its prompt shows that they are apart in the whole run. So it is with reads.
type Buckets struct{ ReadsApart, WritesApart bool }

// BucketsFor looks at all that is known of a run's responses.
func BucketsFor(run ...Tokens) Buckets {
	return Buckets{ReadsApart: slices.ContainsFunc(run, Tokens.readsApart), WritesApart: slices.ContainsFunc(run, Tokens.writesApart)}
}

func (t Tokens) readsApart() bool { return t.Prompt.Known && t.Prompt.N < t.CacheRead.N }

func (t Tokens) writesApart() bool { return t.Prompt.Minus(t.CacheRead).N < t.CacheWrite.N }

// Usage converts the counts of one response, or a total.
func (b Buckets) Usage(t Tokens) contracts.Usage {
	u := contracts.Usage{Input: t.Prompt, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite, Output: t.Completion}
	if b.ReadsApart || t.readsApart() {
		return u
	}
	u.Input = u.Input.Minus(t.CacheRead)
	if !b.WritesApart && !t.writesApart() {
		u.Input = u.Input.Minus(t.CacheWrite)
	}
	return u
}

// Usage converts counts of whose run nothing else is known.
func (t Tokens) Usage() contracts.Usage { return Buckets{}.Usage(t) }

// Priced reports whether dollars is a cost. LiteLLM writes zero for a model that it has no price for.
func Priced(dollars float64) bool { return dollars > 0 }
