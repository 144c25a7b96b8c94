package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

const interruption = "[Request interrupted by user"

// wrappers are the tags around what the harness, not the user, puts into a user message.
var wrappers = strings.Fields(`bash-input bash-stderr bash-stdout command-args command-message command-name
	ide_diagnostics ide_opened_file ide_selection local-command-caveat local-command-stderr local-command-stdout
	system-reminder task-notification teammate-message user-prompt-submit-hook`)

func (r *reading) user() {
	r.results()
	r.userText(r.Message.Content)
}

// userText tells what a user asked from all else that is written in their name.
func (r *reading) userText(blocks content) {
	var asked []string
	injection := contracts.Event{Kind: contracts.KindInjection}
	attached, answers := false, false
	for i := range blocks {
		switch b := &blocks[i]; b.Type {
		case "tool_result":
			answers = true
		case "image", "document":
			attached = true
		case "text":
			whole := b.Text.String()
			tag, rest := unwrap(whole)
			// A command for the model starts with its message; a local one, with its name.
			if tag == "command-message" {
				tag, rest = "", strings.TrimSpace(element(whole, "command-name")+" "+element(whole, "command-args"))
			}
			if tag == "task-notification" {
				r.notification(whole)
			}
			if tag != "" {
				injection.Name = cmp.Or(injection.Name, tag)
				injection.Text += strings.TrimSuffix(strings.TrimSpace(whole), rest)
			}
			if rest != "" {
				asked = append(asked, rest)
			}
		default:
			r.out.Type("user/" + b.Type)
		}
	}
	text := strings.Join(asked, "\n")
	switch {
	case r.IsCompactSummary:
		injection.Name, injection.Text = "compact-summary", text
	case r.IsMeta || r.IsSynthetic || injection.Name == "task-notification":
		injection.Name, injection.Text = cmp.Or(injection.Name, "meta"), injection.Text+text
	case strings.HasPrefix(text, interruption):
		r.turnEnded(contracts.Event{State: contracts.StateInterrupted, Text: text})
	case text != "" || attached && !answers:
		r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
		r.latest().Open = false
		r.Replied = r.Replied && r.agent != ""
	}
	if injection.Name != "" {
		r.emit(injection)
	}
}

// unwrap takes the harness's elements off the start of text, and names the first.
func unwrap(text string) (first, rest string) {
	for rest = strings.TrimSpace(text); strings.HasPrefix(rest, "<"); rest = strings.TrimSpace(rest) {
		end := strings.IndexAny(rest, "> ")
		if end < 0 || !slices.Contains(wrappers, rest[1:end]) {
			break
		}
		tag := rest[1:end]
		first = cmp.Or(first, tag)
		_, rest, _ = strings.Cut(rest, "</"+tag+">")
	}
	return first, rest
}

// element returns what the first element with this tag holds.
func element(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return text
}
