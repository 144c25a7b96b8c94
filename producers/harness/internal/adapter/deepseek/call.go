package deepseek

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const toolPatch = "apply_patch"

var actions = map[string]contracts.Action{
	"bash": contracts.ActionShell, "pwsh": contracts.ActionShell,
	"read": contracts.ActionRead, "read_image": contracts.ActionRead,
	"edit": contracts.ActionEdit, "write": contracts.ActionEdit, "str_replace_editor": contracts.ActionEdit,
	toolPatch: contracts.ActionEdit,
	"glob":    contracts.ActionSearch, "grep": contracts.ActionSearch, "lsp": contracts.ActionSearch,
	"web_fetch": contracts.ActionWeb, "web_search": contracts.ActionWeb,
	"subagent": contracts.ActionDelegate, "spawn_teammate": contracts.ActionDelegate,
	"todo_write": contracts.ActionPlan, "exit_plan_mode": contracts.ActionPlan,
	"create_goal": contracts.ActionPlan, "get_goal": contracts.ActionPlan, "update_goal": contracts.ActionPlan,
	"job_output": contracts.ActionPoll, "job_list": contracts.ActionPoll, "wait_agent": contracts.ActionPoll,
	"terminal_read": contracts.ActionPoll, "terminal_send": contracts.ActionPoll,
	"skill": contracts.ActionSkill,
}

type arguments struct {
	Command  string `json:"command"`
	FilePath string `json:"file_path"`
	Path     string `json:"path"`
	Name     string `json:"name"`
	JobID    string `json:"job_id"`
	Input    string `json:"input"`
	Patch    string `json:"patch"`
	// In each of these pairs, the edit and write tools use the first name, and str_replace_editor uses the second.
	Content   string `json:"content"`
	FileText  string `json:"file_text"`
	OldString string `json:"old_string"`
	OldStr    string `json:"old_str"`
	NewString string `json:"new_string"`
	NewStr    string `json:"new_str"`
}

// openCall holds what is needed of a call to read its result.
type openCall struct {
	Action contracts.Action
	// Job is the key in Jobs of the job that the call asks about.
	Job uint64 `json:",omitzero"`
	// Patch is set for apply_patch, whose result leaves out the files that it added.
	Patch     bool `json:",omitzero"`
	Inherited bool `json:",omitzero"`
}

func (r eventReader) emitCall(id string, input jsonl.Raw) {
	tool := r.Data.Name
	args := jsonl.As[arguments](input)
	e := contracts.Event{Kind: contracts.KindCall, Call: id, Tool: tool, Action: actionOf(tool), Input: input}
	e.Asks = tool == "ask_user_question" || tool == "exit_plan_mode"
	var job uint64
	switch e.Action {
	case contracts.ActionShell:
		e.Command = args.Command
	case contracts.ActionRead, contracts.ActionSearch, contracts.ActionEdit:
		e.Path = cmp.Or(args.FilePath, args.Path)
		args.describeEdit(&e)
	case contracts.ActionSkill:
		e.Name = args.Name
	case contracts.ActionMCP:
		e.Server, _, _ = strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__")
	case contracts.ActionPoll:
		job = keyOf(r.session, args.JobID)
	}
	r.Calls.Put(keyOf(r.session, id), openCall{Action: e.Action, Job: job, Patch: tool == toolPatch, Inherited: r.inherited})
	r.emit(e)
	if e.Action == contracts.ActionDelegate {
		// A parent's log does not say which session its call started.
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Call: id, Name: tool})
	}
}

func actionOf(tool string) contracts.Action {
	switch {
	case strings.HasPrefix(tool, "mcp__"):
		return contracts.ActionMCP
	case strings.HasPrefix(tool, "subagent_"): // there is one tool for each way to run a subagent
		return contracts.ActionDelegate
	}
	return cmp.Or(actions[tool], contracts.ActionOther)
}

func (a *arguments) describeEdit(e *contracts.Event) {
	switch {
	case e.Tool == toolPatch:
		e.Changes = contracts.PatchEnvelope(cmp.Or(a.Input, a.Patch))
	case e.Action != contracts.ActionEdit || e.Path == "":
	case a.Command == "view":
		e.Action = contracts.ActionRead
	case a.Command == "create": // the tool refuses to overwrite a file
		e.Changes = []contracts.Change{{Path: e.Path, Op: contracts.OpAdd, Added: a.FileText}}
	case e.Tool == "write":
		e.Changes = []contracts.Change{{Path: e.Path, Op: contracts.OpWrite, Added: a.Content}}
	default:
		e.Changes = []contracts.Change{contracts.Replacement(e.Path, cmp.Or(a.OldString, a.OldStr), cmp.Or(a.NewString, a.NewStr))}
	}
}
