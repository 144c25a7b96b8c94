package minisweagent

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

type message struct {
	Role      string    `json:"role"`
	Content   jsonl.Raw `json:"content"`
	Reasoning jsonl.Raw `json:"reasoning_content"`
	Call      string    `json:"tool_call_id"`

	// With the Responses API a message is the response itself, or an item without a role.
	completion.Response
	Object   string    `json:"object"`
	Type     string    `json:"type"`
	Output   jsonl.Raw `json:"output"`
	ItemCall string    `json:"call_id"`

	Extra struct {
		exitInfo
		Time      contracts.Time      `json:"timestamp"`
		Actions   []action            `json:"actions"`
		Response  completion.Response `json:"response"`
		Exit      contracts.Count     `json:"returncode"`
		Output    jsonl.Raw           `json:"raw_output"`
		Problem   string              `json:"exception_info"`
		Interrupt string              `json:"interrupt_type"`
	} `json:"extra"`
}

type action struct {
	Command string `json:"command"`
	Call    string `json:"tool_call_id"`
}

func (m *message) response() *completion.Response {
	if m.Object == "response" {
		return &m.Response
	}
	return &m.Extra.Response
}

func (m *message) role() string {
	switch {
	case m.Object == "response":
		return "assistant"
	case m.Type == "function_call_output":
		return "tool"
	default:
		return m.Role
	}
}

func (m *message) text() string {
	if m.Object != "response" {
		return cmp.Or(m.Content.Text(), m.Output.Text())
	}
	var text strings.Builder
	for _, item := range jsonl.As[[]message](m.Output) {
		if item.Type == "message" {
			text.WriteString(item.Content.Text())
		}
	}
	return text.String()
}
