package pi

import (
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var actions = map[string]contracts.Action{
	"bash": contracts.ActionShell, "powershell": contracts.ActionShell,
	"read": contracts.ActionRead,
	"edit": contracts.ActionEdit, "write": contracts.ActionEdit,
	"grep": contracts.ActionSearch, "find": contracts.ActionSearch, "ls": contracts.ActionSearch,
}

type arguments struct {
	Command string    `json:"command"`
	Path    string    `json:"path"`
	Content string    `json:"content"`
	Edits   jsonl.Raw `json:"edits"`
	edit              // older versions take one edit a call
}

type edit struct {
	OldText string `json:"oldText"`
	NewText string `json:"newText"`
}

func callEvent(id, tool string, input jsonl.Raw) contracts.Event {
	e := contracts.Event{Kind: contracts.KindCall, Call: id, Tool: tool, Action: actions[tool], Input: input}
	if e.Action == "" {
		e.Action = contracts.ActionOther
		if name, ok := strings.CutPrefix(tool, "mcp__"); ok {
			e.Action = contracts.ActionMCP
			e.Server, _, _ = strings.Cut(name, "__")
		}
		return e
	}
	args := jsonl.As[arguments](input)
	if e.Action == contracts.ActionShell {
		e.Command = args.Command
		return e
	}
	e.Path = args.Path
	switch {
	case e.Path == "":
	case tool == "write":
		e.Changes = []contracts.Change{{Path: e.Path, Op: contracts.OpWrite, Added: args.Content}}
	case tool == "edit":
		for _, one := range args.edits() {
			e.Changes = append(e.Changes, contracts.Replacement(e.Path, one.OldText, one.NewText))
		}
	}
	return e
}

// edits accepts the same forms as Pi does: a list or a single edit, either of which may be JSON inside a string.
func (a *arguments) edits() []edit {
	given := a.Edits
	if given.IsString() {
		given = jsonl.Raw(strings.TrimSpace(given.String()))
	}
	var all []edit
	if given.IsObject() {
		all = append(all, jsonl.As[edit](given))
	} else {
		all = jsonl.As[[]edit](given)
	}
	if a.edit != (edit{}) {
		all = append(all, a.edit)
	}
	return all
}

func resultEvent(id, tool, text string, failed bool) contracts.Event {
	e := contracts.Event{Kind: contracts.KindResult, Call: id, Status: contracts.StatusOK, Text: text}
	switch {
	case !failed:
	case text == "Tool execution was blocked":
		e.Status, e.DeniedBy = contracts.StatusDenied, contracts.DeniedByHook
	case text == "Operation aborted":
		e.Status = contracts.StatusAborted
	default:
		e.Status = contracts.StatusFailed
	}
	if actions[tool] == contracts.ActionShell {
		parseShellResult(&e)
	}
	return e
}

// parseShellResult sets a command's exit code. For a failed command it parses and removes the last line of the text, which is
// the only record of how the command ended.
func parseShellResult(e *contracts.Event) {
	cut := strings.LastIndexByte(e.Text, '\n') + 1
	output, last := strings.TrimRight(e.Text[:cut], "\n"), e.Text[cut:]
	code, exited := strings.CutPrefix(last, "Command exited with code ")
	exit, err := strconv.ParseInt(code, 10, 64)
	switch {
	case e.Status == contracts.StatusOK:
		e.Exit = contracts.Known(0)
	case exited && err == nil:
		e.Exit, e.Text = contracts.Known(exit), output
	case last == "Command aborted":
		e.Status, e.Text = contracts.StatusAborted, output
	}
	if e.Text == "(no output)" {
		e.Text = ""
	}
}
