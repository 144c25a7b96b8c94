package gemini

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

// injections lists how the user messages start that no user wrote as a prompt.
var injections = []struct{ prefix, name string }{
	{"I ran the following shell command:\n```", "shell-command"},
	{"System: Please continue.", "continue"},
	{"System: Potential loop detected.", "loop-warning"},
	{"[System: ", "continue"},
	{"[Function Response", "function-response"},
	{"Background execution update:", "background-output"},
	{"<hook_context>", "hook"},
	{"You have exceeded the time limit. You have one final chance", "final-warning"},
	{"You have exceeded the maximum number of turns. You have one final chance", "final-warning"},
	{"You have stopped calling tools without finishing.", "final-warning"},
}

const referencedFiles = "--- Content from referenced files ---"

func (r messageReader) readUser() {
	parts := partsOf(r.m.Content)
	text := strings.TrimSpace(textOf(parts))
	switch {
	case r.readSnapshot(parts):
		r.CopiedAt = r.m.Time
	case strings.HasPrefix(text, "<session_context>"):
		r.readContext(text)
	case r.isCopy():
	case slices.ContainsFunc(parts, func(p part) bool { return p.Response != nil }):
		r.endWaitingCalls(parts)
		r.emitPrompt(steeringIn(text))
	default:
		r.readUserText(text)
	}
}

// readContext reads the message that opens the model's context. After a prompt, it starts a copy of the history.
func (r messageReader) readContext(text string) {
	r.HasContext = true
	// The versions that record it also record a summary that takes the history's place.
	r.out.Proves(contracts.ShowsCompactions)
	if r.Turn != "" {
		r.CopiedAt = r.m.Time
		return
	}
	for _, label := range []string{"**Workspace Directories:**\n  - ", "working in the directory: ", "working in the following directories:\n  - "} {
		if _, rest, found := strings.Cut(text, label); found {
			dir, _, _ := strings.Cut(rest, "\n")
			r.setDir(dir)
			return
		}
	}
}

// maxCopyGap, in microseconds, is far more than lies between two messages of a copy, and less than a person needs for a prompt.
const maxCopyGap = 500_000

// isCopy reports whether the message repeats an earlier one under a new id. Gemini CLI writes its history again like that
// after it has summarised or shortened it.
func (r messageReader) isCopy() bool {
	if r.CopiedAt == 0 || r.m.Time < r.CopiedAt || r.m.Time > r.CopiedAt+maxCopyGap {
		r.CopiedAt = 0
		return false
	}
	r.CopiedAt = r.m.Time
	return true
}

// readSnapshot emits a compaction if the message has the summary that took the place of the history.
func (r messageReader) readSnapshot(parts []part) (found bool) {
	for _, p := range parts {
		summary := strings.TrimRight(p.Text, "` \n")
		if !strings.HasSuffix(summary, "</state_snapshot>") {
			continue
		}
		// Each later copy of the history has the summary again, under another id.
		key := contracts.KnownID(r.ID) + "/" + strconv.FormatUint(xxhash.Sum64String(summary), 16)
		r.out.Proves(contracts.ShowsCompactions)
		r.emit(contracts.Event{Kind: contracts.KindCompaction, Key: key, SideRequest: true})
		found = true
	}
	return found
}

func (r messageReader) readUserText(text string) {
	for _, injection := range injections {
		if strings.HasPrefix(text, injection.prefix) {
			r.emit(contracts.Event{Kind: contracts.KindInjection, Name: injection.name, Text: text})
			return
		}
	}
	typed := strings.TrimSpace(textOf(partsOf(r.m.Display)))
	isExpansion := strings.HasPrefix(typed, "/") || strings.Contains(typed, "@") || strings.HasPrefix(text, typed)
	switch steering := steeringIn(text); {
	case steering != "":
		r.emitPrompt(steering)
	case typed == "":
		for _, addition := range []string{referencedFiles, "<hook_context>", "<system_note>"} {
			text, _, _ = strings.Cut(text, addition)
		}
		r.emitPrompt(strings.TrimSpace(text))
	case !isExpansion && xxhash.Sum64String(typed) == r.Typed:
		// What the harness or a hook says to keep the model going is displayed as the turn's prompt.
		r.emit(contracts.Event{Kind: contracts.KindInjection, Name: "continue", Text: text})
	default:
		r.emitPrompt(typed)
	}
}

// steeringIn returns what the user typed while the agent was working.
func steeringIn(text string) string {
	if !strings.HasPrefix(text, "User steering update:") && !strings.HasPrefix(text, "User hints:") {
		return ""
	}
	_, input, _ := strings.Cut(text, "<user_input>")
	input, _, _ = strings.Cut(input, "</user_input>")
	return strings.TrimSpace(input)
}

func (r messageReader) emitPrompt(text string) {
	if text == "" {
		return
	}
	r.Turn, r.Typed, r.Ended = r.key, xxhash.Sum64String(text), false
	r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
}
