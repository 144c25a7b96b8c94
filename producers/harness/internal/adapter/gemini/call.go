package gemini

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// actions has the tools that [toolcall.Event] does not know. In some versions, each built-in subagent is a tool.
var actions = map[string]contracts.Action{
	"read_many_files": contracts.ActionRead, "get_internal_docs": contracts.ActionRead,
	"invoke_agent": contracts.ActionDelegate, "delegate_to_agent": contracts.ActionDelegate, "generalist": contracts.ActionDelegate,
	"codebase_investigator": contracts.ActionDelegate, "cli_help": contracts.ActionDelegate, "browser_agent": contracts.ActionDelegate,
	"update_topic": contracts.ActionPlan, "enter_plan_mode": contracts.ActionPlan, "exit_plan_mode": contracts.ActionPlan,
	"list_background_processes": contracts.ActionPoll, "read_background_output": contracts.ActionPoll,
	"read_mcp_resource": contracts.ActionMCP, "list_mcp_resources": contracts.ActionMCP,
	"activate_skill": contracts.ActionSkill,
}

type arguments struct {
	AbsolutePath string `json:"absolute_path"`
	Agent        string `json:"agent_name"`
	Name         string `json:"name"`
	Background   bool   `json:"is_background"`
}

func argumentsOf(input jsonl.Raw) arguments { return jsonl.As[arguments](input) }

func callEvent(id, tool, displayName string, input jsonl.Raw) contracts.Event {
	if server := serverOf(tool, displayName); server != "" {
		e := toolcall.MCP(id, tool, input)
		e.Server = server
		return e
	}
	e := toolcall.Event(id, tool, input)
	e.Action = cmp.Or(actions[tool], e.Action)
	e.Asks = tool == "ask_user" || tool == "exit_plan_mode"
	switch {
	case strings.HasPrefix(tool, "tracker_"):
		e.Action = contracts.ActionPlan
	case e.Action == contracts.ActionRead && e.Path == "":
		e.Path = argumentsOf(input).AbsolutePath
	case e.Action == contracts.ActionSkill:
		e.Name = argumentsOf(input).Name
	}
	return e
}

// serverOf returns the MCP server that a tool belongs to. Older versions name it only for display, as "tool (server MCP Server)".
func serverOf(tool, displayName string) string {
	if name, ok := strings.CutSuffix(displayName, " MCP Server)"); ok {
		_, server, _ := strings.Cut(name, " (")
		return server
	}
	if name, ok := strings.CutPrefix(tool, "mcp_"); ok {
		server, _, _ := strings.Cut(strings.TrimPrefix(name, "_"), "_")
		return server
	}
	return ""
}
