package codex

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// rollout reads a session's file. Most things are in it twice: as the response
// item that the model saw, which every version keeps, and as an event for the
// user interface, which is read only for what it adds.
type rollout struct {
	named string // the id in the file's name

	ID       string   `json:",omitzero"`
	Model    string   `json:",omitzero"`
	Tier     string   `json:",omitzero"`
	Turn     string   `json:",omitzero"`
	History  history  `json:",omitzero"`
	Calls    calls    `json:",omitzero"`
	Messages messages `json:",omitzero"`
	Keys     keys     `json:",omitzero"`

	// Created is the time of the header.
	Created contracts.Time `json:",omitzero"`
	// Copied says whether the latest record was the parent's, and Imported lasts for a turn of another harness's.
	Copied   bool `json:",omitzero"`
	Imported bool `json:",omitzero"`

	Tokens meter        `json:",omitzero"`
	Total  runningTotal `json:",omitzero"`
	// Continued is set if the running total may take in work that is not this file's own.
	Continued bool `json:",omitzero"`
	// NoWrites is set while a count of zero cache writes is only what a migration filled in.
	NoWrites bool `json:",omitzero"`
	// Recorded is set by the first token_usage_record, which token_count repeats.
	Recorded bool `json:",omitzero"`
	// Forked lasts until the first response of a file that continues another. Usage that comes in that time is the other's.
	Forked bool `json:",omitzero"`

	// Failed is the cause of an error in this turn, for versions whose task_complete does not say.
	Failed contracts.Cause `json:",omitzero"`
	// Aborted lasts until the next turn. Items in that time are of calls that were cut off.
	Aborted bool `json:",omitzero"`
}

func (n *rollout) read(r *record, output *contracts.Output) {
	p := r.Payload
	if n.ID == "" && (r.Type != "session_meta" || p.ID == "") {
		n.ID = n.named
		output.Session(contracts.Session{ID: n.ID, Channel: channelRollout})
	}
	if r.Type == "event_msg" && (p.Type == "task_started" || p.Type == "turn_started") {
		n.Turn, n.Failed, n.Aborted = p.TurnID, "", false
		n.History.startTurn(p.TurnID, n.ID)
		n.Keys.enter(p.TurnID)
		n.Imported = strings.HasPrefix(p.TurnID, "external-import-turn-")
	}
	out := sink{Output: output, time: r.Timestamp, turn: n.Turn, inherited: n.History.copied(r), keys: &n.Keys, imported: n.Imported}
	// Migration cuts a subagent that has compacted its context down to its last turns, all at the header's time.
	out.undated = !out.inherited && n.History.beforeStart(r) && r.Timestamp == n.Created
	if n.Copied && !out.inherited {
		n.Calls.endCopies()
	}
	n.Copied = out.inherited
	n.Continued = n.Continued || out.inherited || out.imported
	switch r.Type {
	case "response_item":
		out.Type(nested(r.Type, p.Type))
		if !r.Metadata.CompactionOutput { // a summary, which reads like a final answer
			n.responseItem(p, out)
		}
		return
	case "event_msg":
		n.event(p, out)
		return
	case "session_meta":
		n.header(p, out)
	case "turn_context":
		n.setModel(p.Model, out)
	case "token_usage_record":
		n.Recorded = true
		e := p.Usage.configuredResponse(cmp.Or(p.Model, n.Model), n.Tier)
		e.NativeID, e.Key = p.ResponseID, p.ResponseID
		out.emit(e)
	case "compacted":
		// A summary that the provider keeps to itself has no text, and no usage but in a token_usage_record.
		out.emit(contracts.Event{Kind: contracts.KindCompaction, SideRequest: !n.Recorded && p.Message.String() == ""})
	}
	out.Type(r.Type)
}

// readEarly reads the layout in which a header is followed by bare response items.
func (n *rollout) readEarly(r *record, p payload, output *contracts.Output) {
	out := sink{Output: output, time: r.Timestamp}
	switch {
	case r.RecordType != "":
		out.Type(r.RecordType)
	case r.Type == "" && p.ID != "" && r.Timestamp != 0:
		n.ID = p.ID
		out.Type("header")
		out.Session(contracts.Session{ID: p.ID, Channel: channelEarly})
		out.emit(contracts.Event{Kind: contracts.KindStart})
	default:
		out.Type(r.Type)
		n.responseItem(&p, out)
	}
}

func (n *rollout) header(p *payload, out sink) {
	if n.ID != "" && p.ID != n.ID {
		n.History.startCopy(out.time)
		return
	}
	if n.ID == "" {
		n.ID, n.Created, n.History = p.ID, out.time, historyOf(p, out.time)
		n.NoWrites = p.HistoryMode == "paginated" && predatesCacheWrites(p.CLIVersion)
		n.Continued = p.ForkOf != "" || p.HistoryBase != nil
		n.Forked = n.Continued || p.HistoryStart > 0
		out.emit(contracts.Event{Kind: contracts.KindStart})
	}
	s := p.session(p.ID, p.Source)
	s.Channel = channelRollout
	out.Session(s)
}

func (n *rollout) setModel(model string, out sink) {
	if n.Model = cmp.Or(model, n.Model); !out.inherited {
		out.Session(contracts.Session{Model: n.Model})
	}
}

func (n *rollout) responseItem(p *payload, out sink) {
	switch p.Type {
	case "message", "agent_message":
		n.Messages.read(p, out)
		if p.Role != "assistant" {
			return
		}
	case "reasoning":
		out.emit(contracts.Event{Kind: contracts.KindReasoning, NativeID: p.ID})
	case "function_call", "custom_tool_call", "local_shell_call", "tool_search_call":
		n.Calls.begin(p, out)
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		n.Calls.output(p, out)
		return
	case "web_search_call":
		hosted(toolWeb, p, out)
	case "image_generation_call":
		hosted(toolImage, p, out)
	default:
		return
	}
	n.Forked, n.Messages.Unechoed = n.Forked && out.inherited, false
}

// hosted reads a call that the provider ran, which has no output and often no id.
func hosted(tool string, p *payload, out sink) {
	call := namedCall(tool)
	call.Call, call.NativeID, call.Input = cmp.Or(p.ID, tool), p.ID, p.Action
	out.emit(call)
	out.emit(p.result(call))
}

func (n *rollout) event(p *payload, out sink) {
	it := cmp.Or(p.Item, &item{})
	out.Type(nested(nested("event_msg", p.Type), it.Type))
	switch p.Type {
	case "item_completed":
		n.item(it, out)
	case "exec_command_end", "patch_apply_end", "mcp_tool_call_end", "sub_agent_activity":
		n.item(p.asItem(), out)
	case "user_message":
		if p.Kind == "" || p.Kind == "plain" {
			n.Messages.echo(p.Message.String(), out)
		}
	case "token_count":
		n.tokenCount(snapshot{p.Info.Total, p.Info.Last}, out)
	case "thread_settings_applied":
		n.Tier = p.Settings.Tier
		n.setModel(p.Settings.Model, out)
	case "thread_rolled_back":
		out.emit(contracts.Event{Kind: contracts.KindNotice, Name: p.Type})
	case "error":
		f := fault{Message: p.Message.String(), Info: p.ErrorInfo}
		n.Failed = f.cause()
		out.emit(f.providerError())
	case "task_complete", "turn_complete":
		n.Calls.settle(out)
		n.complete(p, out)
		n.endTurn()
	case "turn_aborted":
		n.Aborted = true
		n.Calls.settle(out)
		out.emit(aborted(p.Reason))
		n.endTurn()
	}
}

func (n *rollout) endTurn() {
	n.Keys.enter("")
	n.Imported = false
}

func (n *rollout) complete(p *payload, out sink) {
	e := completed()
	if n.Failed != "" {
		e.State, e.Cause = contracts.StateFailed, n.Failed
	} else if len(p.Error) > 0 {
		f := faultOf(p.Error)
		out.emit(f.providerError())
		e = f.outcome()
	}
	out.emit(e)
}

func (n *rollout) item(it *item, out sink) {
	if it.Type == "UserMessage" {
		n.Messages.echo(it.Content.Text(), out)
	} else if !n.Aborted {
		n.Calls.item(it, out)
	}
	for _, e := range it.delegations() {
		if call := n.Calls.byID(e.Call); call != nil && e.Kind == contracts.KindSpawn {
			call.Spawned = true
		}
		out.emit(e)
	}
}

// asItem returns the item that later versions write in place of this event.
func (p *payload) asItem() *item {
	it := p.item
	it.ID = cmp.Or(p.CallID, p.EventID)
	switch p.Type {
	case "exec_command_end":
		it.Type = "CommandExecution"
	case "patch_apply_end":
		it.Type = "FileChange"
	case "mcp_tool_call_end":
		call, result := cmp.Or(p.Invocation, &item{}), jsonl.As[jsonl.Fields](p.Result)
		it.Type, it.Server, it.Tool, it.Arguments = "McpToolCall", call.Server, call.Tool, call.Arguments
		it.Result, it.Error = result["Ok"], result["Err"]
	}
	return &it
}
