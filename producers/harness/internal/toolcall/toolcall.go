// Package toolcall classifies a tool call by the tool's name and arguments. It serves the formats that have no fixed
// set of tools, so it knows the names that agents commonly give to their tools.
package toolcall

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/shellword"
)

// actions maps the name of a tool, in lower case, to its action.
var actions = actionsByName(map[contracts.Action]string{
	contracts.ActionShell: "bash bash_command exec exec_command execute execute_bash run run_shell_command run_terminal_cmd shell shell_command terminal",
	contracts.ActionRead:  "read read_file view view_image",
	contracts.ActionEdit: "apply_patch create_file edit edit_file file_editor multiedit patch planning_file_editor replace " +
		"str_replace_based_edit_tool str_replace_editor strreplace write write_file",
	contracts.ActionSearch:   "find glob grep grep_search list_dir list_directory ls search search_file_content search_files",
	contracts.ActionWeb:      "browse browse_interactive browser fetch google_web_search web_fetch web_read web_search webfetch websearch",
	contracts.ActionDelegate: "agent delegate delegate_to_browsing_agent spawn_agent task",
	contracts.ActionPlan:     "task_tracker task_tracking think todowrite update_plan write_todos",
	contracts.ActionPoll:     "bashoutput write_stdin",
	contracts.ActionSkill:    "invoke_skill skill",
})

func actionsByName(names map[contracts.Action]string) map[string]contracts.Action {
	byName := map[string]contracts.Action{}
	for action, list := range names {
		for name := range strings.FieldsSeq(list) {
			byName[name] = action
		}
	}
	return byName
}

type arguments struct {
	edit
	Command    jsonl.Raw `json:"command"`
	Cmd        jsonl.Raw `json:"cmd"`
	Keystrokes jsonl.Raw `json:"keystrokes"`
	IsInput    jsonl.Raw `json:"is_input"`
	Path       string    `json:"path"`
	FilePath   string    `json:"file_path"`
	CamelPath  string    `json:"filePath"`
	DirPath    string    `json:"dir_path"`
	Name       string    `json:"name"`
	Skill      string    `json:"skill"`
}

// Event returns the call event for a tool and its arguments, which are JSON.
func Event(id, tool string, input jsonl.Raw) contracts.Event {
	e := contracts.Event{Kind: contracts.KindCall, Call: id, Tool: tool, Input: input}
	name := strings.ToLower(tool)
	e.Action = cmp.Or(actions[name], contracts.ActionOther)
	if rest, ok := strings.CutPrefix(tool, "mcp__"); ok {
		e.Action = contracts.ActionMCP
		e.Server, _, _ = strings.Cut(rest, "__")
	} else if strings.HasPrefix(name, "browser_") {
		e.Action = contracts.ActionWeb
	}
	args := jsonl.As[arguments](input)
	path := cmp.Or(args.Path, args.FilePath, args.CamelPath, args.DirPath)
	switch e.Action {
	case contracts.ActionShell:
		args.describeShell(&e)
	case contracts.ActionRead, contracts.ActionSearch:
		e.Path = path
	case contracts.ActionSkill:
		e.Name = cmp.Or(args.Skill, args.Name)
	case contracts.ActionEdit:
		e.Path = path
		if args.Command.String() == "view" {
			e.Action = contracts.ActionRead
		} else {
			e.Changes = args.changes(path, args.Command.String())
		}
	}
	return e
}

// MCP returns the call event for a tool of an MCP server. The name of such a tool does not reliably say what it does.
func MCP(id, tool string, input jsonl.Raw) contracts.Event {
	return contracts.Event{Kind: contracts.KindCall, Call: id, Tool: tool, Action: contracts.ActionMCP, Input: input}
}

func (a *arguments) describeShell(e *contracts.Event) {
	command := a.Command
	if command == nil {
		command = a.Cmd
	}
	if command == nil {
		command = a.Keystrokes
	}
	text := command.String()
	if command.IsArray() {
		text = commandLine(jsonl.As[[]string](command))
	}
	text = strings.TrimSpace(text)
	switch {
	case command == nil:
		e.Action = contracts.ActionOther
	// Models also write is_input as a string. An empty command asks for more output.
	case text == "" || strings.Trim(string(a.IsInput), `"`) == "true":
		e.Action = contracts.ActionPoll
	default:
		e.Command = text
	}
}

// commandLine returns the command line that argv runs, without any "bash -lc" around it.
func commandLine(argv []string) string {
	if len(argv) == 3 && strings.HasSuffix(argv[0], "sh") && (argv[1] == "-c" || argv[1] == "-lc") {
		return argv[2]
	}
	return shellword.Quote(argv...)
}

// StatusOf returns the status of a command with this exit code. The status is empty if the code is unknown.
func StatusOf(exit contracts.Count) contracts.Status {
	switch {
	case !exit.Known:
		return ""
	case exit.N == 0:
		return contracts.StatusOK
	default:
		return contracts.StatusFailed
	}
}
