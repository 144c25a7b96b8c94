package cursor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// maxRunning bounds the number of tracked calls, because some calls never complete.
const maxRunning = 256

func (n *normalizer) readStreamRecord(r *record, out *contracts.Output) {
	if r.Session != "" {
		out.Session(contracts.Session{ID: r.Session, Channel: channelStream})
	}
	emit := func(e contracts.Event) {
		e.Time, e.NativeID, e.NativeParent = r.Time, cmp.Or(e.Call, r.Request), r.ModelCall
		out.Emit(e)
	}
	switch {
	case r.Type == "system" && r.Subtype == "init":
		n.Model = r.Model
		out.Session(contracts.Session{Dir: r.Dir, Model: r.Model})
		emit(contracts.Event{Kind: contracts.KindStart})
	case r.Type == "user":
		emit(contracts.Event{Kind: contracts.KindPrompt, Text: r.Message.Content.Text()})
	case r.Type == "thinking" && r.Subtype == "completed":
		emit(contracts.Event{Kind: contracts.KindReasoning})
	case r.Type == "assistant":
		// A delta has a time but no model call. It is skipped, because a later record repeats the whole text.
		isDelta := r.Time != 0 && r.ModelCall == ""
		if text := r.Message.Content.Text(); strings.TrimSpace(text) != "" && !isDelta {
			emit(contracts.Event{Kind: contracts.KindReply, Text: text})
		}
	case r.Type == "tool_call" && (r.Subtype == "started" || r.Subtype == "completed"):
		n.readToolCall(r, emit)
	case r.Type == "result":
		usage := contracts.Usage{Input: r.Usage.Input, CacheRead: r.Usage.CacheRead, CacheWrite: r.Usage.CacheWrite, Output: r.Usage.Output}
		if usage != (contracts.Usage{}) {
			emit(contracts.Event{Kind: contracts.KindUsage, Model: n.Model, Usage: usage})
		}
		if r.IsError || r.Subtype != "success" {
			emit(contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateFailed, Text: cmp.Or(r.Error.String(), r.Result.String())})
		} else {
			emit(contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateCompleted})
		}
	}
}

// invocation is the member of a tool_call that is named after the tool.
type invocation struct {
	Args   jsonl.Raw    `json:"args"`
	Result jsonl.Fields `json:"result"`
	// A tool without a member of its own comes as a function.
	Name      string    `json:"name"`
	Arguments jsonl.Raw `json:"arguments"`
}

// findInvocation finds the tool among the members of a tool_call, and spells its name as a transcript does.
func findInvocation(members jsonl.Fields) (string, invocation) {
	for _, member := range slices.Sorted(maps.Keys(members)) {
		if name, ok := strings.CutSuffix(member, "ToolCall"); ok && name != "" {
			return strings.ToUpper(name[:1]) + name[1:], jsonl.As[invocation](members[member])
		}
	}
	function := jsonl.As[invocation](members["function"])
	function.Args = function.Arguments
	if function.Arguments.IsString() {
		function.Args = jsonl.Raw(function.Arguments.String())
	}
	return function.Name, function
}

func (n *normalizer) readToolCall(r *record, emit func(contracts.Event)) {
	tool, inv := findInvocation(r.Tool)
	id := cmp.Or(r.Call, r.Tool["toolCallId"].String())
	call := callEvent(tool, inv.Args)
	call.Call = id
	// If the capture started late, a call may complete without having started.
	if !slices.Contains(n.Running, id) {
		emit(call)
		n.Running = append(n.Running[max(len(n.Running)+1-maxRunning, 0):], id)
	}
	if r.Subtype == "started" {
		return
	}
	n.Running = slices.DeleteFunc(n.Running, func(other string) bool { return other == id })
	result, details := resultOf(&call, inv.Result)
	if call.Action == contracts.ActionDelegate && !result.Status.Failure() {
		// The id among the call's arguments is not the subagent's.
		child := cmp.Or(details.AgentID, id)
		emit(contracts.Event{Kind: contracts.KindSpawn, Call: id, Child: child, Name: subagentType(inv.Args)})
		if result.Status == contracts.StatusOK {
			emit(contracts.Event{Kind: contracts.KindReturn, Child: child, Status: result.Status})
		}
	}
	emit(result)
}
