package claude

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

func (r *recordReader) readAssistant() {
	m := &r.Message
	if m.Model == "<synthetic>" || r.IsAPIError {
		r.readSynthetic()
		return
	}
	last := r.trackResponse(m)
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
			r.emitCall(b)
			called = true
		case "web_search_tool_result", "web_fetch_tool_result", "advisor_tool_result":
			b.IsError = len(b.Content) == 1 && strings.HasSuffix(b.Content[0].Type, "_error")
			r.emitResult(b, &resultDetails{})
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
		// Some gateways report end_turn for a response that calls a tool.
		if !called {
			r.emitTurnOutcome(end)
		}
	case "refusal":
		end.State, end.Cause = contracts.StateFailed, contracts.CausePolicy
		r.emitTurnOutcome(end)
	}
}

// emitTurnOutcome emits the outcome of a turn of the main agent in a transcript. A stream has a result record for that.
func (r *recordReader) emitTurnOutcome(outcome contracts.Event) {
	if r.agent == "" && !r.isStream {
		outcome.Kind = contracts.KindOutcome
		r.Replied = false
		r.emit(outcome)
	}
}

// readSynthetic reads an assistant message that the harness wrote, and not the model.
func (r *recordReader) readSynthetic() {
	text := r.Message.Content.text()
	if !r.IsAPIError && len(r.Error) == 0 && !strings.HasPrefix(text, "API Error") {
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: "synthetic", Text: text})
		return
	}
	r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: text})
	r.emitTurnOutcome(contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseInfrastructure, Text: text})
}
