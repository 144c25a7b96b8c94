package claude

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// counts holds the API's token counts, whose buckets are already disjoint.
type counts struct {
	Input         contracts.Count `json:"input_tokens"`
	CacheRead     contracts.Count `json:"cache_read_input_tokens"`
	CacheWrite    contracts.Count `json:"cache_creation_input_tokens"`
	Output        contracts.Count `json:"output_tokens"`
	CacheCreation struct {
		Hour contracts.Count `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

func (c *counts) tokens() contracts.Usage {
	return contracts.Usage{
		Input: c.Input, CacheRead: c.CacheRead, CacheWrite: c.CacheWrite, Output: c.Output,
		CacheWriteHour: min(c.CacheCreation.Hour.N, c.CacheWrite.N),
	}
}

// usage is the usage of a response. Its counts are the sum over the passes of the answering model, and exclude all
// other passes.
type usage struct {
	counts
	Tier        string `json:"service_tier"`
	Speed       string `json:"speed"`
	Geography   string `json:"inference_geo"`
	ServerTools *struct {
		WebSearches int64 `json:"web_search_requests"`
	} `json:"server_tool_use"`
	Iterations []iteration `json:"iterations"`
	// Calls is only present in the notification that a subagent has ended.
	Calls contracts.Count `json:"tool_uses"`
}

// iteration is one pass of a model within a request. It is a pass of the answering model, of an advisor, or of a
// compaction.
type iteration struct {
	counts
	Type  string `json:"type"`
	Model string `json:"model"`
}

func (it *iteration) isAnswering() bool {
	return it.Type != "advisor_message" && it.Type != "compaction"
}

func (u *usage) tokens() contracts.Usage {
	tokens := u.withTierAndRegion(&u.counts)
	if u.ServerTools != nil {
		tokens.WebSearches = max(u.ServerTools.WebSearches, 0)
	}
	return tokens
}

// withTierAndRegion converts some of the request's counts, and adds the request's tier and region.
func (u *usage) withTierAndRegion(c *counts) contracts.Usage {
	tokens := c.tokens()
	if u.Speed == "fast" {
		tokens.Tier = u.Speed
	} else if u.Tier != "standard" {
		tokens.Tier = u.Tier
	}
	if u.Geography != "global" && u.Geography != "not_available" {
		tokens.Region = u.Geography
	}
	return tokens
}

// pass holds the tokens of one prompt. Its model is empty if it is the response's model.
type pass struct {
	model  string
	tokens contracts.Usage
}

// passes splits the usage into its passes. It returns nil if there was only one pass.
func (u *usage) passes() (passes []pass) {
	if len(u.Iterations) == 0 || len(u.Iterations) == 1 && u.Iterations[0].isAnswering() {
		return nil
	}
	whole := u.tokens()
	iterations := u.Iterations
	var answered int64
	for i := range iterations {
		if iterations[i].isAnswering() {
			answered += totalTokens(iterations[i].tokens())
		}
	}
	if answered < totalTokens(whole) {
		// The list lacks some of the answering model's passes, so they are all replaced by their sum.
		iterations = slices.DeleteFunc(slices.Clone(iterations), func(it iteration) bool { return it.isAnswering() })
		iterations = append(iterations, iteration{counts: u.counts})
	}
	for i := range iterations {
		it := &iterations[i]
		p := pass{model: modelName(it.Model), tokens: u.withTierAndRegion(&it.counts)}
		if it.Type == "advisor_message" && p.tokens.Tier != "batch" {
			p.tokens.Tier = "" // fast mode and priority apply only to the answering model
		}
		passes = append(passes, p)
	}
	passes[len(passes)-1].tokens.WebSearches = whole.WebSearches
	return passes
}

// lastPass returns the tokens of the request's last prompt.
func (u *usage) lastPass() contracts.Usage {
	if passes := u.passes(); len(passes) > 0 {
		return passes[len(passes)-1].tokens
	}
	return u.tokens()
}
