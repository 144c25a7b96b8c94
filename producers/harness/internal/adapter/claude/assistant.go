package claude

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

func (r *reading) assistant() {
	m := &r.Message
	if m.Model == "<synthetic>" || r.IsAPIError {
		r.synthetic()
		return
	}
	last := r.respond(m)
	text := m.Content.text()
	if strings.TrimSpace(text) != "" {
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	called := false
	for i := range m.Content {
		switch b := &m.Content[i]; b.Type {
		case "text":
		case "thinking", "redacted_thinking":
			r.emit(contracts.Event{Kind: contracts.KindReasoning})
		case "tool_use", "server_tool_use":
			r.call(b)
			called = true
		case "web_search_tool_result", "web_fetch_tool_result", "advisor_tool_result":
			b.IsError = len(b.Content) == 1 && strings.HasSuffix(b.Content[0].Type, "_error")
			r.result(b, &details{})
		default:
			r.out.Type("assistant/" + b.Type)
		}
	}
	if r.agent != "" {
		return
	}
	r.Replied = text != "" && !called
	end := contracts.Event{State: contracts.StateCompleted, Key: last.Key, Revision: last.Blocks}
	switch m.StopReason {
	case "end_turn", "stop_sequence":
		// Some gateways say end_turn of a response that calls a tool.
		if !called {
			r.turnEnded(end)
		}
	case "refusal":
		end.State, end.Cause = contracts.StateFailed, contracts.CausePolicy
		r.turnEnded(end)
	}
}

// turnEnded gives a transcript's turn its outcome. A stream has a record for that.
func (r *reading) turnEnded(outcome contracts.Event) {
	if r.agent == "" && !r.stream {
		outcome.Kind, r.Replied = contracts.KindOutcome, false
		r.emit(outcome)
	}
}

// synthetic reads a message that the harness wrote in the model's place.
func (r *reading) synthetic() {
	text := r.Message.Content.text()
	if !r.IsAPIError && len(r.Error) == 0 && !strings.HasPrefix(text, "API Error") {
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: "synthetic", Text: text})
		return
	}
	r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: text})
	r.turnEnded(contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseInfrastructure, Text: text})
}
