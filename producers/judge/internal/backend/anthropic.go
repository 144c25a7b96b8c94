package backend

import (
	"cmp"
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/provider"
)

func (b *Backend) useAnthropic(s Settings) error {
	base, err := b.resolveServer(s, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
	if err != nil {
		return err
	}
	b.api, err = provider.NewClient(cmp.Or(base, "https://api.anthropic.com"), "v1/messages", b.throttle)
	if err != nil {
		return err
	}
	b.api.Header.Set("Anthropic-Version", "2023-06-01")
	b.api.SetHeaderFromEnv("X-Api-Key", "", "ANTHROPIC_API_KEY")
	b.api.SetHeaderFromEnv("Authorization", "Bearer ", "ANTHROPIC_AUTH_TOKEN")
	b.ask = b.askMessages
	return nil
}

func (b *Backend) askMessages(ctx context.Context, c *call) {
	request := object{
		"model": c.Model, "max_tokens": c.MaxOutputTokens, "system": c.Instructions,
		"messages": []object{{"role": "user", "content": c.Evidence}},
	}
	output := object{}
	if c.Schema != nil {
		output["format"] = object{"type": "json_schema", "schema": c.Schema}
	}
	if c.Effort != "" {
		output["effort"] = c.Effort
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
	if !b.post(ctx, c, request, &response) {
		return
	}
	answer, u := &c.answer, response.Usage
	answer.Model = response.Model
	answer.Usage = contracts.Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	answer.Stopped(response.StopReason)
	// This stop reason comes with status 200, and its content may be cut short or absent.
	if response.StopReason == "schema_enforcement_failed" {
		answer.Retryable = true
		answer.Fail(contracts.FailureMalformed, "the provider could not make the reply match the schema (%s)", response.StopReason)
	}
	if response.Content == nil {
		answer.Fail(contracts.FailureProvider, "the server's response is no message: %s", provider.ErrorMessage([]byte(answer.Text)))
		return
	}
	answer.Text = response.Content.Text()
}
