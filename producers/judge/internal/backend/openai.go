package backend

import (
	"cmp"
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// useOpenAI uses Chat Completions, which far more servers offer than the Responses API.
func (b *Backend) useOpenAI(s Settings) error {
	base, err := b.resolveServer(s, "OPENAI_BASE_URL", "OPENAI_API_KEY")
	if err != nil {
		return err
	}
	b.api, err = newAPIClient(cmp.Or(base, "https://api.openai.com/v1"), "chat/completions", b.throttle)
	if err != nil {
		return err
	}
	b.api.setHeaderFromEnv("Authorization", "Bearer ", "OPENAI_API_KEY")
	b.api.setHeaderFromEnv("OpenAI-Organization", "", "OPENAI_ORG_ID")
	b.api.setHeaderFromEnv("OpenAI-Project", "", "OPENAI_PROJECT_ID")
	b.ask = b.api.askCompletions
	return nil
}

func (api *apiClient) askCompletions(ctx context.Context, c *call) {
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
	if !api.post(ctx, c, request, &response) {
		return
	}
	answer, u := &c.answer, response.Usage
	answer.Model = response.Model
	answer.Usage = contracts.Usage{
		Input: u.Prompt.Minus(u.Details.Read).Minus(u.Details.Written), CacheRead: u.Details.Read, CacheWrite: u.Details.Written, Output: u.Output,
	}
	if len(response.Choices) == 0 {
		answer.Fail(contracts.FailureProvider, "the server's response is no completion: %s", parseError([]byte(answer.Text)).message)
		return
	}
	choice := response.Choices[0]
	answer.Text = cmp.Or(choice.Message.Refusal, choice.Message.Content.Text())
	if choice.Message.Refusal != "" {
		answer.Stopped("refusal")
	}
	answer.Stopped(choice.FinishReason)
}
