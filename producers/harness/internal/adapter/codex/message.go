package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// messages tells prompts from the context that Codex sends in the user's role.
// Only a prompt is echoed by an event, but early rollouts have no events: until
// one has come, whatever does not look like context is taken for a prompt.
type messages struct {
	Echoes bool `json:",omitzero"`
	// Unechoed is set while the echo of such a prompt may still come.
	Unechoed bool `json:",omitzero"`
}

func (m *messages) read(p *payload, out sink) {
	e := contracts.Event{Kind: contracts.KindInjection, NativeID: p.ID, Name: p.Role, Text: p.Content.Text()}
	switch {
	case p.Role == "assistant":
		e.Kind, e.Name = contracts.KindReply, ""
	case p.Type == "agent_message": // from another agent
		if e.Name = p.Type; strings.HasPrefix(e.Text, "Message Type: NEW_TASK") {
			e.Kind, e.Name = contracts.KindPrompt, ""
		}
	case p.Role == "user":
		if e.Name = contextName(e.Text, p.Passthrough.Kinds); e.Name == "" {
			if m.Echoes {
				return
			}
			e.Kind, m.Unechoed = contracts.KindPrompt, true
		}
	}
	out.emit(e)
	switch body := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(e.Text), "<"+e.Name+">"), "</"+e.Name+">"); e.Name {
	case "environment_context":
		if _, rest, ok := strings.Cut(body, "<cwd>"); ok && !m.Echoes && out.time == 0 { // an early header has no folder
			dir, _, _ := strings.Cut(rest, "</cwd>")
			out.Session(contracts.Session{Dir: dir})
		}
	case "subagent_notification":
		note := jsonl.As[jsonl.Fields](jsonl.Raw(body))
		for _, e := range returned(cmp.Or(note["agent_id"].String(), note["agent_path"].String()), agentState(note["status"])) {
			out.emit(e)
		}
	}
}

func (m *messages) echo(text string, out sink) {
	if !m.Unechoed {
		out.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	}
	m.Echoes, m.Unechoed = true, false
}

// contextName names text that Codex wrote in the user's role, and is empty for a
// prompt. Recent versions say which kinds of content a message has.
func contextName(text string, kinds []string) string {
	if slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(kind, "user.") }) {
		return ""
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "# AGENTS.md instructions") {
		return "user_instructions"
	}
	if rest, ok := strings.CutPrefix(text, "<"); ok {
		if tag := rest[:max(strings.IndexAny(rest, "> "), 0)]; strings.HasSuffix(text, "</"+tag+">") {
			return tag
		}
	}
	return cmp.Or(kinds...)
}
