package backend

import (
	"context"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func (b *Backend) useAnthropic(s Settings) error {
	base, err := b.locate(s, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
	client := anthropic.Client{Options: append(anthropic.DefaultClientOptions(), option.WithEnvironmentProduction())}
	if base != "" {
		client.Options = append(client.Options, option.WithBaseURL(base))
	}
	post := func(ctx context.Context, body []byte, last **http.Response) error {
		return client.Post(ctx, "v1/messages", body, last, option.WithResponseInto(last))
	}
	b.ask = func(ctx context.Context, r *Request, answer *contracts.Answer) { askMessages(ctx, post, r, answer) }
	return err
}

func askMessages(ctx context.Context, post poster, r *Request, answer *contracts.Answer) {
	request := object{
		"model": r.Model, "max_tokens": r.MaxOutputTokens, "system": r.Instructions,
		"messages": []object{{"role": "user", "content": r.Evidence}},
	}
	output := object{}
	if r.Schema != nil {
		output["format"] = object{"type": "json_schema", "schema": r.Schema}
	}
	if r.Effort != "" {
		output["effort"] = r.Effort
	}
	if len(output) > 0 {
		request["output_config"] = output
	}
	var response struct {
		Model      string    `json:"model"`
		Content    jsonl.Raw `json:"content"`
		StopReason string    `json:"stop_reason"`
		Usage      struct {
			Input      contracts.Count `json:"input_tokens"`
			CacheRead  contracts.Count `json:"cache_read_input_tokens"`
			CacheWrite contracts.Count `json:"cache_creation_input_tokens"`
			Output     contracts.Count `json:"output_tokens"`
		} `json:"usage"`
	}
	if !exchange(ctx, post, request, &response, answer) {
		return
	}
	u := response.Usage
	answer.Model, answer.Usage = response.Model, contracts.Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	if answer.Stopped(response.StopReason); response.Content == nil {
		answer.Fail(contracts.FailureProvider, "the server's response is no message: %s", complaint([]byte(answer.Text)))
		return
	}
	answer.Text = response.Content.Text()
}
