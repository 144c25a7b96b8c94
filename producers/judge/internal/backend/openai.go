package backend

import (
	"cmp"
	"context"
	"net/http"

	"github.com/openai/openai-go"
	"github.com/openai/openai-go/option"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// useOpenAI speaks Chat Completions, which far more servers have than the Responses API.
func (b *Backend) useOpenAI(s Settings) error {
	base, err := b.locate(s, "OPENAI_BASE_URL", "OPENAI_API_KEY")
	client := openai.Client{Options: append(openai.DefaultClientOptions(), option.WithEnvironmentProduction())}
	if base != "" {
		client.Options = append(client.Options, option.WithBaseURL(base))
	}
	post := func(ctx context.Context, body []byte, last **http.Response) error {
		return client.Post(ctx, "chat/completions", body, last, option.WithResponseInto(last))
	}
	b.ask = func(ctx context.Context, r *Request, answer *contracts.Answer) { askCompletions(ctx, post, r, answer) }
	return err
}

func askCompletions(ctx context.Context, post poster, r *Request, answer *contracts.Answer) {
	request := object{
		"model": r.Model, "max_completion_tokens": r.MaxOutputTokens,
		"messages": []object{{"role": "system", "content": r.Instructions}, {"role": "user", "content": r.Evidence}},
	}
	if r.Schema != nil {
		request["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "judgment", "strict": true, "schema": r.Schema}}
	}
	if r.Effort != "" {
		request["reasoning_effort"] = r.Effort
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
	if !exchange(ctx, post, request, &response, answer) {
		return
	}
	u := response.Usage
	answer.Model, answer.Usage = response.Model, contracts.Usage{
		Input: u.Prompt.Minus(u.Details.Read).Minus(u.Details.Written), CacheRead: u.Details.Read, CacheWrite: u.Details.Written, Output: u.Output,
	}
	if len(response.Choices) == 0 {
		answer.Fail(contracts.FailureProvider, "the server's response is no completion: %s", complaint([]byte(answer.Text)))
		return
	}
	choice := response.Choices[0]
	if answer.Text = cmp.Or(choice.Message.Refusal, choice.Message.Content.Text()); choice.Message.Refusal != "" {
		answer.Stopped("refusal")
	}
	answer.Stopped(choice.FinishReason)
}
