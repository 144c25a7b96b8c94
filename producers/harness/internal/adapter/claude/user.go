package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

const interruptionPrefix = "[Request interrupted by user"

// wrapperTags lists the tags around text that the harness, and not the user, puts into a user message.
var wrapperTags = strings.Fields(`bash-input bash-stderr bash-stdout command-args command-message command-name
	ide_diagnostics ide_opened_file ide_selection local-command-caveat local-command-stderr local-command-stdout
	system-reminder task-notification teammate-message user-prompt-submit-hook`)

func (r *recordReader) readUser() {
	r.readToolResults()
	r.readUserText(r.Message.Content)
}

// readUserText separates the user's prompt from the text that the harness injected into the same message.
func (r *recordReader) readUserText(blocks content) {
	var promptParts []string
	injection := contracts.Event{Kind: contracts.KindInjection}
	hasAttachment, hasResults := false, false
	for i := range blocks {
		switch b := &blocks[i]; b.Type {
		case "tool_result":
			hasResults = true
		case "image", "document":
			hasAttachment = true
		case "text":
			whole := b.Text.String()
			tag, rest := cutWrappers(whole)
			// A slash command for the model starts with command-message. A local command starts with command-name.
			if tag == "command-message" {
				tag = ""
				rest = strings.TrimSpace(elementText(whole, "command-name") + " " + elementText(whole, "command-args"))
			}
			if tag == "task-notification" {
				r.readTaskNotification(whole)
			}
			if tag != "" {
				injection.Name = cmp.Or(injection.Name, tag)
				injection.Text += strings.TrimSuffix(strings.TrimSpace(whole), rest)
			}
			if rest != "" {
				promptParts = append(promptParts, rest)
			}
		default:
			r.out.Type("user/" + b.Type)
		}
	}
	text := strings.Join(promptParts, "\n")
	switch {
	case r.IsCompactSummary:
		injection.Name, injection.Text = "compact-summary", text
	case r.IsMeta || r.IsSynthetic || injection.Name == "task-notification":
		injection.Name, injection.Text = cmp.Or(injection.Name, "meta"), injection.Text+text
	case strings.HasPrefix(text, interruptionPrefix):
		r.emitTurnOutcome(contracts.Event{State: contracts.StateInterrupted, Text: text})
	case text != "" || hasAttachment && !hasResults:
		r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
		r.latestResponse().Open = false
		if r.agent == "" {
			r.Replied, r.OtherCalls = false, 0
		}
	}
	if injection.Name != "" {
		r.emit(injection)
	}
}

// cutWrappers removes the harness's elements from the start of text. It returns the tag of the first one, and the remaining
// text.
func cutWrappers(text string) (first, rest string) {
	for rest = strings.TrimSpace(text); strings.HasPrefix(rest, "<"); rest = strings.TrimSpace(rest) {
		end := strings.IndexAny(rest, "> ")
		if end < 0 || !slices.Contains(wrapperTags, rest[1:end]) {
			break
		}
		tag := rest[1:end]
		first = cmp.Or(first, tag)
		_, rest, _ = strings.Cut(rest, "</"+tag+">")
	}
	return first, rest
}

// elementText returns the content of the first element with this tag.
func elementText(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return text
}
