package pi

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func (e *entry) message() {
	m := &e.r.Message
	e.out.Type("message/" + m.Role)
	switch m.Role {
	case "user":
		e.Turn, e.Outcomes = e.r.ID, 0
		if e.Turn == "" && m.Timestamp != 0 {
			e.Turn = strconv.FormatInt(int64(m.Timestamp), 10)
		}
		e.emit(contracts.Event{Kind: contracts.KindPrompt, Text: m.Content.Text()})
	case "assistant":
		e.assistant(m)
	case "toolResult":
		e.toolResult(m)
	case "bashExecution": // the user's own command, and so no tool call
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: "user-command", Text: m.Command})
	case "custom", "hookMessage":
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: m.CustomType, Text: m.Content.Text()})
	}
}

func (e *entry) assistant(m *message) {
	e.use(m.Model)
	// A request that failed or was aborted is an assistant message too. It was
	// answered only if it has usage, and the calls in it never ran.
	broken := m.StopReason == "error" || m.StopReason == "aborted"
	if !broken || m.Usage.reported() {
		e.response(m.Model, m.Usage)
	}
	calls := e.content(m.Content)
	switch {
	case m.StopReason == "error":
		e.emit(contracts.Event{Kind: contracts.KindProviderError, Model: m.Model, Text: m.ErrorMessage})
		e.end(contracts.StateFailed, contracts.CauseInfrastructure, m.ErrorMessage)
	case m.StopReason == "aborted":
		e.end(contracts.StateInterrupted, "", m.ErrorMessage)
	case len(calls) > 0:
		for _, b := range calls {
			e.emit(call(b.ID, b.Name, b.Arguments))
		}
	case m.StopReason == "length":
		e.end(contracts.StateStopped, contracts.CauseBudget, "the response reached its token limit")
	case m.StopReason == "stop":
		e.end(contracts.StateCompleted, "", "")
	}
}

// content emits a response's reasoning and its text, and returns its calls.
func (e *entry) content(content jsonl.Raw) (calls []block) {
	var said []string
	for _, b := range jsonl.As[[]block](content) {
		e.out.Type("block/" + b.Type)
		switch b.Type {
		case "thinking":
			e.emit(contracts.Event{Kind: contracts.KindReasoning})
		case "text":
			said = append(said, b.Text)
		case "toolCall":
			calls = append(calls, b)
		}
	}
	if text := cmp.Or(content.String(), strings.Join(said, "\n")); strings.TrimSpace(text) != "" {
		e.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	return calls
}

func (e *entry) toolResult(m *message) {
	for _, nested := range m.NestedCalls.Calls {
		e.emit(call(nested.ID, nested.Name, nested.Arguments))
		ended := result(nested.ID, nested.Name, nested.Error, nested.Status != "ok")
		if nested.Status == "unfinished" {
			ended.Status = contracts.StatusAborted
		}
		e.emit(ended)
	}
	// A tool that asks a model itself reports the usage, but not the model.
	e.sideRequest("", m.Usage)
	e.emit(result(m.ToolCallID, m.ToolName, m.Content.Text(), m.IsError))
}
