package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/telemetry"
	"github.com/ebo/ebo/producers/internal/otel"
)

var telemetryConfig = &contracts.Telemetry{
	Names: []string{"codex", "Codex"}, Session: []string{"conversation.id", "sender_thread_id", "thread_id", "thread.id"},
	Where: "~/.codex/config.toml",
	Settings: func(endpoint, token string) string {
		return fmt.Sprintf(`[otel]
log_user_prompt = true
log_agent_responses = true

[otel.exporter.otlp-http]
endpoint = "%s/v1/logs"
protocol = "json"
headers = { Authorization = "Bearer %s" }
`, endpoint, token)
	},
}

func telemetryChannels() []contracts.Channel {
	const partial, unsupported = contracts.Partial, contracts.Unsupported
	return []contracts.Channel{
		telemetry.Channel(otel.Logs, contracts.Channel{
			Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsReplies: partial, contracts.ShowsCalls: partial, contracts.ShowsOutput: partial,
				contracts.ShowsSubagents: partial, contracts.ShowsProviderErrors: partial,
				contracts.ShowsCompactions: unsupported, contracts.ShowsOutcome: unsupported, contracts.ShowsInterruptions: unsupported,
			}),
			Optional: []contracts.Capability{contracts.ShowsPrompts, contracts.ShowsReplies},
			// A rollout has no trace of a request that was retried.
			Adds: []contracts.Kind{contracts.KindProviderError},
		}),
		telemetry.Channel(otel.Traces, contracts.Channel{Capabilities: contracts.Capabilities{contracts.ShowsTokens: partial}}),
		// Metrics name no session.
		telemetry.Channel(otel.Metrics, contracts.Channel{}),
	}
}

func telemetryTypes() []string {
	return slices.Concat(
		// The empty name is for the lines of Codex's own log.
		telemetry.Types(otel.Logs, "", "codex.sse_event", "codex.api_request", "codex.tool_result", "codex.tool_decision",
			"codex.user_prompt", "codex.agent_response", "codex.agent_communication", "codex.conversation_starts", "codex.startup_phase",
			"codex.turn_ttft", "codex.websocket_*", "codex.guardian_*", "codex.auth_recovery", "codex.sandbox_outcome",
			"codex.network_proxy.*", "codex.skill_invocation"),
		// Traces and metrics time Codex's own functions, under hundreds of names.
		telemetry.Types(otel.Traces, "*"), telemetry.Types(otel.Metrics, "*"),
	)
}

// telemetryReader reads Codex's OTLP exports.
type telemetryReader struct {
	Reader telemetry.Reader `json:",omitzero"`
	Calls  callTracker      `json:",omitzero"`
}

func (x *telemetryReader) read(it telemetry.Item) {
	if it.Session == "" {
		return
	}
	model := it.Text("model")
	switch it.Name {
	case "codex.conversation_starts":
		it.Out.Session(contracts.Session{Model: model})
	case "codex.user_prompt":
		it.Message(contracts.Event{Kind: contracts.KindPrompt}, it.Attributes.Raw("prompt"))
	case "codex.agent_response":
		it.Out.Session(contracts.Session{Parent: it.Text("parent.conversation.id")})
		it.Message(contracts.Event{Kind: contracts.KindReply, NativeID: it.Text("item.id")}, it.Attributes.Raw("response"))
	case "codex.agent_communication":
		if child := it.Text("receiver_thread_id"); child != "" && it.Text("kind") == "spawn" {
			it.Out.Session(contracts.Session{ID: child, Parent: it.Session})
		}
	case "codex.api_request", "codex.websocket_request":
		// Codex also asks for lists of models, and the like.
		if endpoint := it.Text("endpoint"); endpoint == "" || strings.Contains(endpoint, "/responses") {
			emitProviderError(it)
		}
	case "codex.sse_event":
		// An error that ends a stream early is reported again as response.completed.
		if it.Text("event.kind") != "response.completed" {
			return
		}
		emitProviderError(it)
		t := tokensFromAttributes(it, "input_token_count", "cached_token_count", "cache_write_token_count", "output_token_count")
		if t.sum() > 0 {
			it.Emit(t.response(model, it.Text("service_tier")))
		}
	case "codex.tool_result":
		x.readToolResult(it)
	case "session_task.turn":
		const prefix = "codex.turn.token_usage."
		t := tokensFromAttributes(it, prefix+"input_tokens", prefix+"cached_input_tokens", prefix+"cache_write_input_tokens", prefix+"output_tokens")
		if t.sum() > 0 {
			it.Emit(contracts.Event{Kind: contracts.KindUsage, Model: model, Usage: t.usage()})
		}
	}
}

func tokensFromAttributes(it telemetry.Item, input, cached, written, output string) tokens {
	return tokens{Input: it.Count(input), Cached: it.Count(cached), CacheWrite: it.Count(written), Output: it.Count(output)}
}

func emitProviderError(it telemetry.Item) {
	text := it.Text("error.message")
	if status := it.Count("http.response.status_code"); text == "" && status.N >= 400 {
		text = fmt.Sprint("http ", status.N)
	}
	if text != "" {
		it.Emit(contracts.Event{Kind: contracts.KindProviderError, Text: text})
	}
}

// readToolResult reads a call's only record, which is exported when the call ends.
func (x *telemetryReader) readToolResult(it telemetry.Item) {
	p := &payload{Name: it.Text("tool_name"), Namespace: it.Text("tool_namespace"), CallID: cmp.Or(it.Text("call_id"), it.Key())}
	p.Input = it.Attributes.Raw("arguments")
	if p.Name == toolScript {
		return // each call that the script made has a record of its own
	}
	out := emitter{Output: it.Out, time: it.Time, key: it.Key()}
	x.Calls.begin(p, out)
	o := parseOutput(it.Text("output"))
	// The success attribute is only a fallback, because it is true even for a command that exits with an error.
	if o.status == "" && it.Text("success") == "false" {
		o.status = contracts.StatusFailed
	}
	x.Calls.applyOutput(p.CallID, o, out)
	// Nothing marks the end of a turn, so a process that is left running gets its provisional result at once.
	if call := x.Calls.byID(p.CallID); call != nil && call.RunningID != "" {
		out.emit(contracts.Event{Kind: contracts.KindResult, Call: call.ID})
	}
}
