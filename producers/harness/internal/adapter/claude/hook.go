package claude

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
)

// hook is a user's command that Claude Code ran at a hook event.
type hook struct {
	Event   string `json:"hookEvent"`
	Command string `json:"command"`
}

var checkWords = strings.Fields("test tests pytest vitest jest lint eslint clippy vet check checks typecheck tsc mypy pyright build verify")

// noteCheckHook emits a notice for a hook that runs after the agent's work and whose command looks like a check. Other hooks
// emit nothing, because most of them only notify or record, and there may be several for each call.
func (r *recordReader) noteCheckHook(event, command string) {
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
