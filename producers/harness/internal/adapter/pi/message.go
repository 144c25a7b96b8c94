package pi

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func (e *entryReader) readMessage() {
	m := &e.record.Message
	e.out.Type("message/" + m.Role)
	switch m.Role {
	case "user":
		e.Turn = e.record.ID
		e.Outcomes = 0
		if e.Turn == "" && m.Timestamp != 0 {
			e.Turn = strconv.FormatInt(int64(m.Timestamp), 10)
		}
		e.emit(contracts.Event{Kind: contracts.KindPrompt, Text: m.Content.Text()})
	case "assistant":
		e.readAssistant(m)
	case "toolResult":
		e.readToolResult(m)
	case "bashExecution": // the user's own command, and so no tool call
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: "user-command", Text: m.Command})
	case "custom", "hookMessage":
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: m.CustomType, Text: m.Content.Text()})
	}
}

func (e *entryReader) readAssistant(m *message) {
	e.setModel(m.Model)
	// A request that failed or was aborted is recorded as an assistant message too. It got a response only if it has
	// usage, and its calls never ran.
	failed := m.StopReason == "error" || m.StopReason == "aborted"
	if !failed || m.Usage.reported() {
		e.emitResponse(m.Model, m.Usage)
	}
	calls := e.readContent(m.Content)
	switch {
	case m.StopReason == "error":
		e.emit(contracts.Event{Kind: contracts.KindProviderError, Model: m.Model, Text: m.ErrorMessage})
		e.emitOutcome(contracts.StateFailed, contracts.CauseInfrastructure, m.ErrorMessage)
	case m.StopReason == "aborted":
		e.emitOutcome(contracts.StateInterrupted, "", m.ErrorMessage)
	case len(calls) > 0:
		for _, b := range calls {
			e.emit(callEvent(b.ID, b.Name, b.Arguments))
		}
	case m.StopReason == "length":
		e.emitOutcome(contracts.StateStopped, contracts.CauseBudget, "the response reached its token limit")
	case m.StopReason == "stop":
		e.emitOutcome(contracts.StateCompleted, "", "")
	}
}

// readContent emits a response's reasoning and its text, and returns its calls.
func (e *entryReader) readContent(content jsonl.Raw) (calls []block) {
	var texts []string
	for _, b := range jsonl.As[[]block](content) {
		e.out.Type("block/" + b.Type)
		switch b.Type {
		case "thinking":
			e.emit(contracts.Event{Kind: contracts.KindReasoning})
		case "text":
			texts = append(texts, b.Text)
		case "toolCall":
			calls = append(calls, b)
		}
	}
	if text := cmp.Or(content.String(), strings.Join(texts, "\n")); strings.TrimSpace(text) != "" {
		e.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	return calls
}

func (e *entryReader) readToolResult(m *message) {
	for _, nested := range m.NestedCalls.Calls {
		e.emit(callEvent(nested.ID, nested.Name, nested.Arguments))
		ended := resultEvent(nested.ID, nested.Name, nested.Error, nested.Status != "ok")
		if nested.Status == "unfinished" {
			ended.Status = contracts.StatusAborted
		}
		e.emit(ended)
	}
	// A tool that asks a model itself reports the usage, but not the model.
	e.emitSideRequest("", m.Usage)
	e.emit(resultEvent(m.ToolCallID, m.ToolName, m.Content.Text(), m.IsError))
}
