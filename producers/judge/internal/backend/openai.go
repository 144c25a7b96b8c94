package backend

import (
	"cmp"
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/provider"
)

// useOpenAI uses Chat Completions, which far more servers offer than the Responses API.
func (b *Backend) useOpenAI(s Settings) error {
	base, err := b.resolveServer(s, "OPENAI_BASE_URL", "OPENAI_API_KEY")
	if err != nil {
		return err
	}
	b.api, err = provider.NewOpenAIClient(base, "chat/completions", b.throttle)
	b.ask = b.askCompletions
	return err
}

func (b *Backend) askCompletions(ctx context.Context, c *call) {
	request := object{
		"model": c.Model, "max_completion_tokens": c.MaxOutputTokens,
		"messages": []object{{"role": "system", "content": c.Instructions}, {"role": "user", "content": c.Evidence}},
	}
	if c.Schema != nil {
		request["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "judgment", "strict": true, "schema": c.Schema}}
	}
	if c.Effort != "" {
		request["reasoning_effort"] = c.Effort
	}
	var response struct {
		Model   string `json:"model"`
		Choices []struct {
			FinishReason string `json:"finish_reason"`
			Message      struct {
				Content jsonl.Raw `json:"content"`
				Refusal string    `json:"refusal"`
			} `json:"message"`
		} `json:"choices"`
		Usage struct {
			Prompt  contracts.Count `json:"prompt_tokens"`
			Output  contracts.Count `json:"completion_tokens"`
			Details struct {
				Read    contracts.Count `json:"cached_tokens"`
				Written contracts.Count `json:"cache_write_tokens"`
			} `json:"prompt_tokens_details"`
		} `json:"usage"`
	}
	if !b.post(ctx, c, request, &response) {
		return
	}
	answer, u := &c.answer, response.Usage
	answer.Model = response.Model
	answer.Usage = contracts.Usage{
		Input: u.Prompt.Minus(u.Details.Read).Minus(u.Details.Written), CacheRead: u.Details.Read, CacheWrite: u.Details.Written, Output: u.Output,
	}
	if len(response.Choices) == 0 {
		answer.Fail(contracts.FailureProvider, "the server's response is no completion: %s", provider.ErrorMessage([]byte(answer.Text)))
		return
	}
	choice := response.Choices[0]
	answer.Text = cmp.Or(choice.Message.Refusal, choice.Message.Content.Text())
	if choice.Message.Refusal != "" {
		answer.Stopped("refusal")
	}
	answer.Stopped(choice.FinishReason)
}
