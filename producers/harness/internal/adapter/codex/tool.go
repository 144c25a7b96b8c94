package codex

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// Tools, by the names that the model calls them.
const (
	toolShell  = "exec_command"
	toolPatch  = "apply_patch"
	toolScript = "exec"
	toolSpawn  = "spawn_agent"
	toolWeb    = "web_search"
	toolImage  = "image_generation"
	mcpPrefix  = "mcp__"
)

func actionOf(tool string) contracts.Action {
	switch tool {
	case toolShell, "shell", "shell_command", "local_shell", "container.exec":
		return contracts.ActionShell
	case toolPatch:
		return contracts.ActionEdit
	case "write_stdin", "wait", "wait_agent":
		return contracts.ActionPoll
	case "view_image", "read_file":
		return contracts.ActionRead
	case "grep_files", "list_dir":
		return contracts.ActionSearch
	case toolWeb:
		return contracts.ActionWeb
	case "update_plan":
		return contracts.ActionPlan
	case toolSpawn, "send_input", "followup_task", "resume_agent":
		return contracts.ActionDelegate
	}
	if strings.HasPrefix(tool, mcpPrefix) {
		return contracts.ActionMCP
	}
	return contracts.ActionOther
}

// arguments holds the arguments of the built-in tools.
type arguments struct {
	Cmd       jsonl.Raw `json:"cmd"`
	Command   jsonl.Raw `json:"command"`
	Input     jsonl.Raw `json:"input"`
	Path      string    `json:"path"`
	FilePath  string    `json:"file_path"`
	AgentType string    `json:"agent_type"`
	SessionID jsonl.Raw `json:"session_id"`
	CellID    jsonl.Raw `json:"cell_id"`

	Permissions   string `json:"sandbox_permissions"`
	Escalated     bool   `json:"with_escalated_permissions"` // its earlier form
	Justification string `json:"justification"`
}

// polledID returns the id of the process or script that a poll asks about, in the same form as toolOutput.runningID.
func (a arguments) polledID() string {
	if len(a.CellID) > 0 {
		return cellPrefix + strings.Trim(string(a.CellID), `"`)
	}
	return strings.Trim(string(a.SessionID), `"`)
}

// toolCall describes a call from the model's input, which is JSON or, for a patch, text.
func toolCall(tool string, input []byte) (contracts.Event, arguments) {
	args := jsonl.As[arguments](input)
	e := namedCall(tool)
	e.Input = input
	switch e.Action {
	case contracts.ActionShell:
		e.Command = cmp.Or(commandOf(args.Cmd), commandOf(args.Command))
		// Codex applies a patch itself when a command would pass it to apply_patch.
		before, _, hasPatch := strings.Cut(e.Command, patchStart)
		if hasPatch && strings.Contains(before, toolPatch) && strings.Count(before, "\n") <= 1 {
			e = editCall(patchChanges(cmp.Or(lastArgument(args.Command), e.Command)))
		}
	case contracts.ActionEdit:
		e = editCall(patchChanges(cmp.Or(args.Input.String(), string(input))))
	case contracts.ActionRead, contracts.ActionSearch:
		e.Path = cmp.Or(args.Path, args.FilePath)
	}
	return e, args
}

func namedCall(tool string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindCall, Tool: tool, Action: actionOf(tool), Asks: tool == "request_user_input"}
	if e.Action == contracts.ActionMCP {
		e.Server, _, _ = strings.Cut(tool[len(mcpPrefix):], "__")
	}
	return e
}

func editCall(changes []contracts.Change) contracts.Event {
	e := namedCall(toolPatch)
	e.Changes = changes
	if len(changes) == 1 {
		e.Path = changes[0].Path
	}
	return e
}
