package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	maxOpen     = 48
	maxCommands = 8
	maxCommand  = 120
)

// calls pairs a rollout's calls with their ends. An end may be told by an item,
// by the call's output, or by the output of a later poll: the first one counts.
type calls struct {
	Open []*open `json:",omitzero"`
}

// open is a call of which more may be heard.
type open struct {
	ID     string
	Action contracts.Action
	// Ended is set once the call has its result.
	Ended bool `json:",omitzero"`
	// Running names the process that the call left running, and Polls the one it asks after.
	Running string `json:",omitzero"`
	Polls   string `json:",omitzero"`
	// Settled is set once a turn has ended with the process still running.
	Settled   bool   `json:",omitzero"`
	AgentType string `json:",omitzero"`
	// Spawned is set once an item has named the subagent that the call started.
	Spawned bool    `json:",omitzero"`
	Script  *opened `json:",omitzero"`
}

func (c *calls) find(match func(*open) bool) *open {
	for _, call := range slices.Backward(c.Open) {
		if match(call) {
			return call
		}
	}
	return nil
}

func (c *calls) byID(id string) *open { return c.find(func(call *open) bool { return call.ID == id }) }

func (c *calls) forget(call *open) {
	c.Open = slices.DeleteFunc(c.Open, func(other *open) bool { return other == call })
}

// begin reads a call that the model made.
func (c *calls) begin(p *payload, out sink) {
	tool, input := p.Name, []byte(cmp.Or(p.Input.String(), p.Arguments.String(), string(p.Arguments)))
	switch {
	case p.Type == "local_shell_call":
		tool, input = "local_shell", p.Action
	case p.Type == "tool_search_call":
		tool = "tool_search"
	case strings.HasPrefix(p.Namespace, mcpPrefix):
		tool = strings.TrimSuffix(p.Namespace, "__") + "__" + strings.TrimPrefix(tool, "__")
	}
	call := &open{ID: cmp.Or(p.CallID, p.ID)}
	var e contracts.Event
	if tool == toolScript && p.Type == "custom_tool_call" {
		e = call.beginScript(string(input), out)
	} else {
		var args arguments
		e, args = toolCall(tool, input)
		call.Polls, call.AgentType = args.polled(), args.AgentType
	}
	e.Call, e.NativeID, call.Action = call.ID, p.ID, e.Action
	c.Open = remember(c.Open, call, maxOpen)
	out.emit(e)
}

// output reads what the model was told of a call.
func (c *calls) output(p *payload, out sink) {
	text := p.Output.Text()
	if p.Output.IsObject() {
		text = jsonl.As[item](p.Output).Content.Text()
	}
	c.told(p.CallID, readOutput(text), out)
}

func (c *calls) told(id string, o toolOutput, out sink) {
	call := cmp.Or(c.byID(id), &open{ID: id})
	if call.Action == contracts.ActionPoll && call.Polls != "" {
		o = c.polled(call, o, out)
	}
	c.end(call, o, out)
	if call.Action != contracts.ActionDelegate {
		return
	}
	reply := jsonl.As[jsonl.Fields](jsonl.Raw(o.text))
	if child := reply["agent_id"].String(); child != "" {
		out.emit(spawn(child, call.AgentType, call.ID))
	} else if task := reply["task_name"].String(); task != "" && !call.Spawned && out.keys != nil {
		out.emit(spawn("", task, call.ID))
	}
}

// endCopies is called after copied history. The output of a copied call may still follow, and is no more this thread's.
func (c *calls) endCopies() {
	for _, call := range c.Open {
		call.Ended = true
	}
}

// polled gives the end of a process to the call that started it, so that a
// failure counts once, and returns what is left as the poll's own output.
func (c *calls) polled(poll *open, o toolOutput, out sink) toolOutput {
	ofScript := strings.HasPrefix(poll.Polls, cellPrefix)
	if !ofScript && !o.exit.Known && o.running == "" {
		return o // the poll itself failed, or was cut off
	}
	if started := c.find(func(call *open) bool { return call.Running == poll.Polls }); started != nil && o.running != poll.Polls {
		c.end(started, o, out)
	}
	return toolOutput{text: o.text, status: contracts.StatusOK}
}

func (c *calls) end(call *open, o toolOutput, out sink) {
	if call.Running = o.running; o.running != "" {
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
		c.forget(call)
	}
}

// item reads a completed item, which knows more of a call's end than its output does.
func (c *calls) item(it *item, out sink) {
	e, ok := it.call()
	if !ok {
		return
	}
	if strings.HasPrefix(it.ID, "exec-") {
		c.scriptItem(it, e, out)
	} else if call := c.byID(it.ID); call != nil && !call.Ended && call.Action != contracts.ActionPoll {
		call.Ended = true
		out.emit(it.result(e))
	}
}

// settle ends a turn. A command that is left running, such as a server, gets a
// result without a status, which gives way to its exit if that is ever told.
func (c *calls) settle(out sink) {
	for _, call := range c.Open {
		if call.Running != "" && !call.Ended && !call.Settled {
			call.Settled = true
			out.emit(contracts.Event{Kind: contracts.KindResult, Call: call.ID})
		}
	}
}
