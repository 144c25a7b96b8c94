package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// messageReader separates prompts from the context that Codex sends in the user's role. Only a prompt is echoed by an event,
// but early rollouts have no events. So until the first echo, any user message that does not look like context is
// treated as a prompt.
type messageReader struct {
	SawEcho bool `json:",omitzero"`
	// AwaitingEcho is set while the echo of a prompt that was already emitted may still arrive.
	AwaitingEcho bool `json:",omitzero"`
}

func (m *messageReader) read(p *payload, out emitter) {
	e := contracts.Event{Kind: contracts.KindInjection, NativeID: p.ID, Name: p.Role, Text: p.Content.Text()}
	switch {
	case p.Role == "assistant":
		e.Kind, e.Name = contracts.KindReply, ""
	case p.Type == "agent_message": // from another agent
		e.Name = p.Type
		if strings.HasPrefix(e.Text, "Message Type: NEW_TASK") {
			e.Kind, e.Name = contracts.KindPrompt, ""
		}
	case p.Role == "user":
		e.Name = contextName(e.Text, p.Passthrough.Kinds)
		if e.Name == "" {
			if m.SawEcho {
				return
			}
			e.Kind = contracts.KindPrompt
			m.AwaitingEcho = true
		}
	}
	out.emit(e)
	body := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(e.Text), "<"+e.Name+">"), "</"+e.Name+">")
	switch e.Name {
	case "environment_context":
		// The header of an early rollout has no working directory.
		isEarlyRollout := !m.SawEcho && out.time == 0
		if _, rest, ok := strings.Cut(body, "<cwd>"); ok && isEarlyRollout {
			dir, _, _ := strings.Cut(rest, "</cwd>")
			out.Session(contracts.Session{Dir: dir})
		}
	case "subagent_notification":
		note := jsonl.As[jsonl.Fields](jsonl.Raw(body))
		for _, e := range returnEvents(cmp.Or(note["agent_id"].String(), note["agent_path"].String()), agentState(note["status"])) {
			out.emit(e)
		}
	}
}

func (m *messageReader) readEcho(text string, out emitter) {
	if !m.AwaitingEcho {
		out.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	}
	m.SawEcho, m.AwaitingEcho = true, false
}

// contextName returns a name for context that Codex wrote in the user's role, or "" if the text is a prompt. Recent
// versions list the kinds of content that a message has.
func contextName(text string, kinds []string) string {
	if slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(kind, "user.") }) {
		return ""
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "# AGENTS.md instructions") {
		return "user_instructions"
	}
	if rest, ok := strings.CutPrefix(text, "<"); ok {
		// One message may hold several kinds of context, of which the environment is the last.
		tag := rest[:max(strings.IndexAny(rest, "> "), 0)]
		if strings.HasSuffix(text, "</"+tag+">") || strings.HasSuffix(text, "</environment_context>") {
			return tag
		}
	}
	return cmp.Or(kinds...)
}
