package claude

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
)

// hook is a command of the user's that Claude Code ran at some event.
type hook struct {
	Event   string `json:"hookEvent"`
	Command string `json:"command"`
}

var checkWords = strings.Fields("test tests pytest vitest jest lint eslint clippy vet check checks typecheck tsc mypy pyright build verify")

// hookRan notes a hook that runs after the agent's work, and is named like a check. Most hooks only
// notify or record, and there may be several for each call, so the others give no event.
func (r *reading) hookRan(event, command string) {
	if event != "PostToolUse" && event != "Stop" && event != "SubagentStop" {
		return
	}
	for word := range strings.FieldsFuncSeq(command, func(c rune) bool { return !unicode.IsLetter(c) }) {
		if slices.Contains(checkWords, word) {
			r.emit(contracts.Event{Kind: contracts.KindNotice, Name: contracts.NoticeCheckHook, Text: command})
			return
		}
	}
}
