package copilot

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// openCall is a call that has no result yet.
type openCall struct {
	Action contracts.Action `json:",omitzero"`
	// Key and Agent are those of the call's event.
	Key   string `json:",omitzero"`
	Agent string `json:",omitzero"`
	// Shell is the key of the command in the background that the call is about.
	Shell uint64 `json:",omitzero"`
	// NotByModel marks a call of the user's or the harness's own, which has no events.
	NotByModel bool `json:",omitzero"`
}

// actions has the built-in tools that [toolcall.Event] does not know.
var actions = map[string]contracts.Action{
	"read_bash": contracts.ActionPoll, "write_bash": contracts.ActionPoll, "stop_bash": contracts.ActionPoll, "list_bash": contracts.ActionPoll,
	"read_powershell": contracts.ActionPoll, "write_powershell": contracts.ActionPoll, "stop_powershell": contracts.ActionPoll,
	"list_powershell": contracts.ActionPoll, "read_agent": contracts.ActionPoll, "write_agent": contracts.ActionPoll,
	"list_agents": contracts.ActionPoll, "rg": contracts.ActionSearch, "lsp": contracts.ActionSearch, "show_file": contracts.ActionRead,
	"fetch_copilot_cli_documentation": contracts.ActionRead, "session_store_sql": contracts.ActionSearch,
	// The tool sql reaches only the session's own list of things to do.
	"sql": contracts.ActionPlan, "update_todo": contracts.ActionPlan, "report_intent": contracts.ActionPlan,
	"task_complete": contracts.ActionPlan, "exit_plan_mode": contracts.ActionPlan,
}

type arguments struct {
	Path     string `json:"path"`
	FileText string `json:"file_text"`
	Shell    string `json:"shellId"`
	// OldShell is the name of Shell in older versions.
	OldShell string `json:"sessionId"`
}

func shellOf(input jsonl.Raw) uint64 {
	args := jsonl.As[arguments](input)
	return keyOf(cmp.Or(args.Shell, args.OldShell))
}

func callEvent(call toolRequest) contracts.Event {
	if call.Server != "" {
		e := toolcall.MCP(call.Call, call.Tool, call.Arguments)
		e.Server = call.Server
		return e
	}
	name := call.Tool
	if name == "powershell" {
		name = "bash"
	}
	e := toolcall.Event(call.Call, name, call.Arguments)
	e.Tool, e.Action = call.Tool, cmp.Or(actions[name], e.Action)
	e.Asks = name == "ask_user" || name == "exit_plan_mode"
	switch {
	case name == "create":
		args := jsonl.As[arguments](call.Arguments)
		e.Action, e.Path = contracts.ActionEdit, args.Path
		e.Changes = []contracts.Change{{Path: args.Path, Op: contracts.OpAdd, Added: args.FileText}}
	case name == "apply_patch" && call.Arguments.IsString():
		e.Changes = contracts.PatchEnvelope(call.Arguments.String())
	}
	return e
}

// emitCall emits a call. If it was emitted before, this replaces the earlier event.
func (r *recordReader) emitCall(call toolRequest, earlier openCall) {
	e := callEvent(call)
	e.Key = cmp.Or(earlier.Key, r.nextKey())
	if earlier.Key != "" {
		e.Revision = 1
	}
	r.emit(e)
	if contracts.IsPlaceholder(call.Call) {
		return
	}
	open := openCall{Action: e.Action, Key: e.Key, Agent: r.agent()}
	if e.Action == contracts.ActionShell || e.Action == contracts.ActionPoll {
		open.Shell = shellOf(call.Arguments)
	}
	r.Calls.Put(keyOf(call.Call), open)
}

// readCallStart emits a call that no message has asked for, such as one that another tool makes. In older versions, it
// is also the only record to say that a tool is an MCP server's.
func (r *recordReader) readCallStart() {
	d := &r.Data
	open := r.Calls.Get(keyOf(d.Call))
	isNew := open == openCall{} && !contracts.IsPlaceholder(d.Call)
	namesServer := open.Key != "" && d.Server != "" && open.Action != contracts.ActionMCP
	if isNew || namesServer {
		r.emitCall(toolRequest{Call: d.Call, Tool: d.Tool, Arguments: d.Arguments, Server: d.Server}, open)
	}
}

func (r *recordReader) readPermission() {
	d := &r.Data
	asked := &d.Permission
	switch {
	case r.Type == "permission.requested" && !d.ResolvedByHook:
		r.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: asked.Call, Command: asked.Command, Reason: asked.Intention})
	case d.Call != "" && strings.HasPrefix(d.Result.Kind, "approved"):
		r.emit(contracts.Event{Kind: contracts.KindProgress, Call: d.Call}) // the wait for a person ends here
	}
}
