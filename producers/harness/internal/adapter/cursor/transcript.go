package cursor

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// redactedReasoning is the marker that replaces the model's reasoning at the end of a text.
const redactedReasoning = "[REDACTED]"

type block struct {
	Type  string    `json:"type"`
	Name  string    `json:"name"`
	Input jsonl.Raw `json:"input"`
}

func (n *normalizer) readTranscriptRecord(r *record, out *contracts.Output) {
	out.Type(cmp.Or(r.Type, r.Role))
	out.Session(contracts.Session{ID: n.path.session, Parent: n.path.parent, Channel: channelTranscript})
	switch {
	case r.Type == "turn_ended":
		out.Emit(turnOutcome(r.Status, r.Error.String()))
	case r.Role == "user":
		out.Emit(promptEvent(r.Message.Content.Text()))
	case r.Role == "assistant":
		n.readAssistant(r.Message.Content, out)
	}
}

func turnOutcome(status, cause string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateUnknown, Text: cause}
	switch {
	case status == "success":
		e.State = contracts.StateCompleted
	case status == "aborted" || strings.HasPrefix(cause, "User aborted"):
		e.State = contracts.StateInterrupted
	case status == "error":
		e.State = contracts.StateFailed
	}
	return e
}

// promptEvent extracts the user's text from the context that Cursor puts around it.
func promptEvent(text string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindPrompt, Text: text}
	context, query, ok := strings.Cut(text, "<user_query>")
	if !ok {
		return e
	}
	if end := strings.LastIndex(query, "</user_query>"); end >= 0 {
		query = query[:end]
	}
	_, timestamp, _ := strings.Cut(context, "<timestamp>")
	timestamp, _, _ = strings.Cut(timestamp, "</timestamp>")
	e.Text, e.Time = strings.TrimSpace(query), parseTimestamp(timestamp)
	return e
}

// parseTimestamp reads a time such as "Tuesday, Sep 8, 2026, 3:01 PM (UTC+5:30)".
func parseTimestamp(timestamp string) contracts.Time {
	// Newer runtimes put a narrow space before AM and PM.
	local, zone, _ := strings.Cut(strings.ReplaceAll(timestamp, "\u202f", " "), " (UTC")
	at, err := time.Parse("Monday, Jan 2, 2006, 3:04 PM", local)
	if err != nil {
		return 0
	}
	hours, minutes, _ := strings.Cut(strings.TrimSuffix(zone, ")"), ":")
	offset, err := time.ParseDuration(fmt.Sprintf("%sh%sm", cmp.Or(hours, "0"), cmp.Or(minutes, "0")))
	if err != nil {
		return 0
	}
	return contracts.TimeOf(at.Add(-offset))
}

func (n *normalizer) readAssistant(content jsonl.Raw, out *contracts.Output) {
	text, reasoned := strings.CutSuffix(content.Text(), redactedReasoning)
	if reasoned {
		out.Emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	text = strings.TrimSpace(text)
	if text != "" {
		out.Emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	for _, b := range jsonl.As[[]block](content) {
		switch b.Type {
		case "text":
		case "tool_use":
			// A transcript's calls have no id, and so no key. Equal calls count separately.
			call := callEvent(b.Name, b.Input)
			out.Session(contracts.Session{Dir: n.path.workspaceOf(call.Path)})
			out.Emit(call)
			if call.Action == contracts.ActionDelegate {
				out.Emit(contracts.Event{Kind: contracts.KindSpawn, Name: subagentType(b.Input)})
			}
		default:
			out.Type("assistant/" + b.Type)
		}
	}
}
