package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/telemetry"
	"github.com/ebo/ebo/producers/internal/otel"
)

var telemetryConfig = &contracts.Telemetry{
	Names: []string{"claude-code", "claude_code.", "com.anthropic.claude_code"}, Session: []string{"session.id"},
	Where: "~/.claude/settings.json",
	Settings: func(endpoint, token string) string {
		return fmt.Sprintf(`{
  "env": {
    "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
    "OTEL_LOGS_EXPORTER": "otlp",
    "OTEL_METRICS_EXPORTER": "otlp",
    "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
    "OTEL_EXPORTER_OTLP_ENDPOINT": "%s",
    "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer %s",
    "OTEL_LOG_USER_PROMPTS": "1",
    "OTEL_LOG_ASSISTANT_RESPONSES": "1",
    "OTEL_LOG_TOOL_DETAILS": "1"
  }
}
`, endpoint, token)
	},
}

func telemetryChannels() []contracts.Channel {
	const available, partial, unsupported = contracts.Available, contracts.Partial, contracts.Unsupported
	cost := []contracts.Kind{contracts.KindCost}
	return []contracts.Channel{
		telemetry.Channel(otel.Logs, contracts.Channel{
			Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsCalls: partial, contracts.ShowsDiffs: partial, contracts.ShowsProviderErrors: partial,
				contracts.ShowsOutput: unsupported, contracts.ShowsOutcome: unsupported, contracts.ShowsInterruptions: unsupported,
			}),
			Optional: []contracts.Capability{
				contracts.ShowsPrompts, contracts.ShowsReplies, contracts.ShowsArguments, contracts.ShowsDiffs,
			},
			Adds: cost,
		}),
		telemetry.Channel(otel.Traces, contracts.Channel{Adds: cost, Capabilities: contracts.Capabilities{
			contracts.ShowsRequests: available, contracts.ShowsTokens: available, contracts.ShowsTimes: partial,
		}}),
		telemetry.Channel(otel.Metrics, contracts.Channel{
			Adds: []contracts.Kind{contracts.KindCost, contracts.KindTotal}, Capabilities: contracts.Capabilities{contracts.ShowsTokens: available},
		}),
	}
}

func telemetryTypes() []string {
	return slices.Concat(
		telemetry.Types(otel.Logs, strings.Fields(`api_request tool_decision tool_result assistant_response user_prompt api_error
			compaction subagent_completed api_refusal api_request_body api_response_body api_retries_exhausted at_mention auth
			feedback_survey hook_* internal_error managed_settings_resolved mcp_server_connection permission_mode_changed
			plugin_installed plugin_loaded retention_sweep skill_activated`)...),
		telemetry.Types(otel.Traces, "claude_code.llm_request", "claude_code.tool*", "claude_code.interaction", "claude_code.hook"),
		telemetry.Types(otel.Metrics, strings.Fields(`claude_code.token.usage claude_code.cost.usage claude_code.session.count
			claude_code.lines_of_code.count claude_code.code_edit_tool.decision claude_code.active_time.total
			claude_code.commit.count claude_code.pull_request.count`)...),
	)
}

// telemetryItem is one item of telemetry. It is read without any state, so exports may arrive in any order.
type telemetryItem struct{ telemetry.Item }

func readTelemetry(item telemetry.Item) {
	if item.Session == "" {
		return
	}
	x := telemetryItem{item}
	switch x.Name {
	case "user_prompt":
		x.Message(contracts.Event{Kind: contracts.KindPrompt, NativeID: x.Text("message.uuid")}, x.Attributes.Raw("prompt"))
	case "assistant_response":
		if !x.isSideRequest() {
			x.Message(contracts.Event{Kind: contracts.KindReply, Agent: x.agent(), NativeID: x.Text("message.uuid")}, x.Attributes.Raw("response"))
		}
	case "api_request", "claude_code.llm_request":
		x.readRequest()
	case "api_error":
		x.Emit(contracts.Event{Kind: contracts.KindProviderError, Agent: x.agent(), Text: x.Text("error")})
	case "tool_decision", "tool_result":
		x.readTool()
	case "compaction":
		if x.Text("success") != "false" {
			x.Emit(contracts.Event{Kind: contracts.KindCompaction, Agent: x.agent()})
		}
	case "subagent_completed":
		// Nothing is exported when a subagent starts, and only this record has its type.
		x.Emit(contracts.Event{Kind: contracts.KindSpawn, Child: x.agent(), Name: x.Text("agent_type")})
		x.Emit(contracts.Event{Kind: contracts.KindReturn, Child: x.agent()})
	case "claude_code.token.usage", "claude_code.cost.usage":
		x.readCounters()
	}
}

func (x telemetryItem) agent() string { return x.Text("agent_id") }

// isSideRequest reports whether the harness made the request for its own purposes, such as a summary or a title.
func (x telemetryItem) isSideRequest() bool {
	source := x.Text("query_source")
	return source != "" && source != "sdk" && !strings.HasPrefix(source, "repl_main_thread") && !strings.HasPrefix(source, "agent:")
}

func (x telemetryItem) readRequest() {
	if x.Text("success") == "false" {
		return
	}
	u := usage{Speed: x.Text("speed"), counts: counts{
		Input: x.Count("input_tokens"), CacheRead: x.Count("cache_read_tokens"), CacheWrite: x.Count("cache_creation_tokens"),
		Output: x.Count("output_tokens"),
	}}
	u.CacheCreation.Hour = x.Count("cache_creation_1h_tokens")
	x.Emit(contracts.Event{
		Kind: contracts.KindResponse, Agent: x.agent(), NativeID: x.Text("request_id"), Model: modelName(x.Text("model")), Usage: u.tokens(),
	})
	// The cost has no agent. The other channels attribute the whole session's cost to the main agent, so a subagent's
	// cost would be counted on top of that.
	if cost, ok := x.Number("cost_usd"); ok && cost > 0 {
		x.Emit(contracts.Event{Kind: contracts.KindCost, Value: &cost})
	}
}

// readTool reads a tool_decision or a tool_result. The decision whether a call may run is the only record of a call that
// was denied or cut off. The result has more of the call's arguments.
func (x telemetryItem) readTool() {
	id := x.Text("tool_use_id")
	ended := x.Name == "tool_result"
	denied := x.Text("decision") == "reject"
	if id == "" && !ended {
		return // in early versions, nothing links a decision to its result
	}
	id = cmp.Or(id, x.Key())
	if !isUniqueID(id) {
		id += "/" + x.Text("request_id")
	}
	input := jsonl.Raw(x.Text("tool_input"))
	parameters := jsonl.As[jsonl.Fields](jsonl.Raw(x.Text("tool_parameters")))
	call, args := toolCall(x.Text("tool_name"), input)
	call.Call, call.Key, call.Agent = id, id, x.agent()
	call.Server = cmp.Or(call.Server, parameters["mcp_server_name"].String())
	call.Name = cmp.Or(call.Name, parameters["skill_name"].String())
	if call.Server != "" {
		call.Action = contracts.ActionMCP
	}
	// The strings in tool_input are truncated.
	call.Command = cmp.Or(parameters["full_command"].String(), call.Command)
	if len(input) > 0 || call.Command != "" {
		x.Out.Proves(contracts.ShowsArguments)
	}
	if len(input) > 0 {
		x.Out.Proves(contracts.ShowsDiffs)
	}
	result := contracts.Event{Kind: contracts.KindResult, Call: id, Key: id, Agent: call.Agent, Text: x.Text("error")}
	switch {
	case denied:
		call.Revision = 2
		result.Status, result.DeniedBy = contracts.StatusDenied, telemetryDeniers[x.Text("source")]
	case ended:
		call.Revision = 1
		result.Status = map[string]contracts.Status{"true": contracts.StatusOK, "false": contracts.StatusFailed}[x.Text("success")]
	}
	if result.Status == contracts.StatusOK && args.Background && call.Action == contracts.ActionShell {
		result.Status = "" // the command has only been started
	}
	x.Emit(call)
	result.Revision = call.Revision
	if call.Revision > 0 {
		x.Emit(result)
	}
}

// readCounters reads the token and cost counters. A point is keyed by its start time: each delta point has its own start, and a
// cumulative point shares its start with the earlier points that it replaces.
func (x telemetryItem) readCounters() {
	for _, p := range x.Points {
		value, ok := p.Value()
		if !ok || value <= 0 {
			continue
		}
		// A metric has points for every session of its process, but a record belongs to one session.
		if x.SessionID(telemetryConfig, p.Attributes) != x.Session {
			x.Out.Type("metrics/" + x.Name + " of several sessions")
			continue
		}
		e := contracts.Event{
			Kind: contracts.KindCost, Value: &value, Time: p.Time.Time(),
			Key: telemetry.Key(x.Name, int64(cmp.Or(p.Start, p.Time)), p.Attributes), Revision: int64(p.Time),
		}
		if x.Name == "claude_code.token.usage" {
			bucket := func(name string) contracts.Count {
				if p.Attributes.Text("type") == name {
					return contracts.Known(int64(value))
				}
				return contracts.Known(0)
			}
			e.Kind, e.Value, e.Model = contracts.KindUsage, nil, modelName(p.Attributes.Text("model"))
			e.Usage = contracts.Usage{Input: bucket("input"), CacheRead: bucket("cacheRead"), CacheWrite: bucket("cacheCreation"), Output: bucket("output")}
			// If there is also a transcript, the total reveals the requests that the transcript lacks.
			total := e
			total.Kind, total.Cumulative = contracts.KindTotal, true
			x.Emit(total)
		}
		x.Emit(e)
	}
}
