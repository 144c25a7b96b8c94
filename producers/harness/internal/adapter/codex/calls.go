package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	maxOpenCalls      = 48
	maxScriptCommands = 8
	maxCommandLength  = 120
)

// callTracker pairs a rollout's calls with their results. The end of a call may be reported by an item, by the call's output,
// or by the output of a later poll. The first report counts.
type callTracker struct {
	Open []*openCall `json:",omitzero"`
}

// openCall is a call that later records may still refer to.
type openCall struct {
	ID     string
	Action contracts.Action
	// Ended is set once the call has its result.
	Ended bool `json:",omitzero"`
	// RunningID is the id of the process or script that the call left running.
	RunningID string `json:",omitzero"`
	// PolledID is the id of the process or script that the call polls.
	PolledID string `json:",omitzero"`
	// HasProvisionalResult is set once a turn has ended with the process still running.
	HasProvisionalResult bool   `json:",omitzero"`
	AgentType            string `json:",omitzero"`
	// Spawned is set once an item has named the subagent that the call started.
	Spawned bool        `json:",omitzero"`
	Script  *openScript `json:",omitzero"`
}

func (c *callTracker) find(match func(*openCall) bool) *openCall {
	for _, call := range slices.Backward(c.Open) {
		if match(call) {
			return call
		}
	}
	return nil
}

func (c *callTracker) byID(id string) *openCall {
	return c.find(func(call *openCall) bool { return call.ID == id })
}

func (c *callTracker) remove(call *openCall) {
	c.Open = slices.DeleteFunc(c.Open, func(other *openCall) bool { return other == call })
}

// begin reads a call that the model made.
func (c *callTracker) begin(p *payload, out emitter) {
	tool := p.Name
	input := []byte(cmp.Or(p.Input.String(), p.Arguments.String(), string(p.Arguments)))
	switch {
	case p.Type == "local_shell_call":
		tool, input = "local_shell", p.Action
	case p.Type == "tool_search_call":
		tool = "tool_search"
	case strings.HasPrefix(p.Namespace, mcpPrefix):
		tool = strings.TrimSuffix(p.Namespace, "__") + "__" + strings.TrimPrefix(tool, "__")
	}
	call := &openCall{ID: cmp.Or(p.CallID, p.ID)}
	var e contracts.Event
	var escalations []escalation
	if tool == toolScript && p.Type == "custom_tool_call" {
		e, escalations = call.beginScript(string(input), out)
	} else {
		var args arguments
		e, args = toolCall(tool, input)
		call.PolledID, call.AgentType = args.polledID(), args.AgentType
		if args.Escalated || escalates(args.Permissions) {
			escalations = []escalation{{e.Command, args.Justification}}
		}
	}
	e.Call = call.ID
	e.NativeID = p.ID
	call.Action = e.Action
	c.Open = appendBounded(c.Open, call, maxOpenCalls)
	out.emit(e)
	for _, asked := range escalations {
		out.emit(permissionRequest(e.Call, e.Tool, asked))
	}
}

// readOutputItem reads the output of a call as the model received it.
func (c *callTracker) readOutputItem(p *payload, out emitter) {
	text := p.Output.Text()
	if p.Output.IsObject() {
		text = jsonl.As[item](p.Output).Content.Text()
	}
	c.applyOutput(p.CallID, parseOutput(text), out)
}

// applyOutput emits the result or the progress that a call's output shows, and any subagent that the call started.
func (c *callTracker) applyOutput(id string, o toolOutput, out emitter) {
	call := cmp.Or(c.byID(id), &openCall{ID: id})
	if call.Action == contracts.ActionPoll && call.PolledID != "" {
		o = c.applyPoll(call, o, out)
	}
	c.end(call, o, out)
	if call.Action != contracts.ActionDelegate {
		return
	}
	reply := jsonl.As[jsonl.Fields](jsonl.Raw(o.text))
	if child := reply["agent_id"].String(); child != "" {
		out.emit(spawnEvent(child, call.AgentType, call.ID))
	} else if task := reply["task_name"].String(); task != "" && !call.Spawned && out.keys != nil {
		out.emit(spawnEvent("", task, call.ID))
	}
}

// endCopiedCalls is called at the end of copied history. The output of a copied call may still follow, but it does not
// belong to this thread either.
func (c *callTracker) endCopiedCalls() {
	for _, call := range c.Open {
		call.Ended = true
	}
}

// applyPoll attributes the end of a process to the call that started it, so that a failure counts once. It returns what
// remains as the poll's own output.
func (c *callTracker) applyPoll(poll *openCall, o toolOutput, out emitter) toolOutput {
	isScript := strings.HasPrefix(poll.PolledID, cellPrefix)
	if !isScript && !o.exit.Known && o.runningID == "" {
		return o // the poll itself failed, or was cut off
	}
	started := c.find(func(call *openCall) bool { return call.RunningID == poll.PolledID })
	if started != nil && o.runningID != poll.PolledID {
		c.end(started, o, out)
	}
	return toolOutput{text: o.text, status: contracts.StatusOK}
}

func (c *callTracker) end(call *openCall, o toolOutput, out emitter) {
	call.RunningID = o.runningID
	if o.runningID != "" {
		if !call.Ended {
			out.emit(contracts.Event{Kind: contracts.KindProgress, Call: call.ID, Text: o.text})
		}
		return
	}
	if o.status == "" && call.Action != contracts.ActionShell {
		o.status = contracts.StatusOK
	}
	if call.Script != nil {
		call.endScript(o, out)
	}
	if !call.Ended {
		out.emit(o.result(call.ID))
	}
	// A script that does not wait for its commands ends before their items come.
	if call.Script == nil || len(call.Script.Commands) == 0 || o.status != "" {
		c.remove(call)
	}
}

// readItem reads a completed item, which has more details of a call's end than the call's output.
func (c *callTracker) readItem(it *item, out emitter) {
	e, ok := it.call()
	if !ok {
		return
	}
	if strings.HasPrefix(it.ID, "exec-") {
		c.readScriptItem(it, e, out)
	} else if call := c.byID(it.ID); call != nil && !call.Ended && call.Action != contracts.ActionPoll {
		call.Ended = true
		out.emit(it.result(e))
	}
}

// emitProvisionalResults is called at the end of a turn. A command that is still running, such as a server, gets a
// result without a status. Its real result supersedes that one if it is ever recorded.
func (c *callTracker) emitProvisionalResults(out emitter) {
	for _, call := range c.Open {
		if call.RunningID != "" && !call.Ended && !call.HasProvisionalResult {
			call.HasProvisionalResult = true
			out.emit(contracts.Event{Kind: contracts.KindResult, Call: call.ID})
		}
	}
}
