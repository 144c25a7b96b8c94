package claude

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func actionOf(tool string) contracts.Action {
	switch tool {
	case "Bash", "PowerShell":
		return contracts.ActionShell
	case "Read", "NotebookRead":
		return contracts.ActionRead
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		return contracts.ActionEdit
	case "Grep", "Glob", "LS", "LSP":
		return contracts.ActionSearch
	case "WebFetch", "WebSearch", "web_fetch", "web_search":
		return contracts.ActionWeb
	case "Agent", "Task":
		return contracts.ActionDelegate
	case "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode", "ExitPlanMode":
		return contracts.ActionPlan
	case "BashOutput", "TaskOutput", "KillShell", "KillBash", "TaskStop":
		return contracts.ActionPoll
	case "Skill":
		return contracts.ActionSkill
	}
	if strings.HasPrefix(tool, "mcp__") {
		return contracts.ActionMCP
	}
	return contracts.ActionOther
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
}

// arguments holds the arguments of the built-in tools.
type arguments struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Path         string `json:"path"`
	Content      string `json:"content"`
	NewSource    string `json:"new_source"`
	replacement
	Edits      []replacement `json:"edits"`
	Skill      string        `json:"skill"`
	AgentType  string        `json:"subagent_type"`
	Background bool          `json:"run_in_background"`
}

func (r *recordReader) emitCall(b *block) {
	e, args := toolCall(b.Name, b.Input)
	e.Call, e.Key = b.ID, r.callKey(b.ID)
	if e.Action == contracts.ActionDelegate {
		r.trackTask(task{Call: b.ID, Key: e.Key, Subagent: true, Name: args.AgentType, Time: r.Time, Background: args.Background})
	} else if r.agent == "" && contracts.IsPlaceholder(b.ID) {
		r.OtherCalls++
	}
	r.emit(e)
}

// toolCall describes a call from the model's input.
func toolCall(tool string, input jsonl.Raw) (e contracts.Event, args arguments) {
	e = contracts.Event{Kind: contracts.KindCall, Tool: tool, Action: actionOf(tool), Input: input}
	e.Asks = tool == "AskUserQuestion" || tool == "ExitPlanMode"
	switch e.Action {
	case contracts.ActionShell:
		args = jsonl.As[arguments](input)
		e.Command = args.Command
	case contracts.ActionRead, contracts.ActionSearch, contracts.ActionEdit:
		args = jsonl.As[arguments](input)
		e.Path = cmp.Or(args.FilePath, args.NotebookPath, args.Path)
		e.Changes = args.changes(tool, e.Path)
	case contracts.ActionSkill:
		// Early versions named the argument "command".
		args = jsonl.As[arguments](input)
		e.Name = cmp.Or(args.Skill, args.Command)
	case contracts.ActionMCP:
		e.Server, _, _ = strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__")
	case contracts.ActionDelegate:
		args = jsonl.As[arguments](input)
	}
	return e, args
}

func (a arguments) changes(tool, path string) (changes []contracts.Change) {
	if path == "" {
		return nil
	}
	switch tool {
	case "Write":
		return []contracts.Change{{Path: path, Op: contracts.OpWrite, Added: a.Content}}
	case "NotebookEdit":
		return []contracts.Change{{Path: path, Op: contracts.OpUpdate, Added: a.NewSource}}
	case "Edit":
		return []contracts.Change{contracts.Replacement(path, a.Old, a.New)}
	case "MultiEdit":
		for _, edit := range a.Edits {
			changes = append(changes, contracts.Replacement(path, edit.Old, edit.New))
		}
	}
	return changes
}
