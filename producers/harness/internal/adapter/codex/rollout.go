package codex

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// rollout reads a session's file. The file records most things twice: as the response item that the model saw, which
// every version keeps, and as an event for the user interface. Events are read only for what they add.
type rollout struct {
	idFromName string // the id in the file's name

	ID       string         `json:",omitzero"`
	Model    string         `json:",omitzero"`
	Tier     string         `json:",omitzero"`
	Turn     string         `json:",omitzero"`
	History  historyTracker `json:",omitzero"`
	Calls    callTracker    `json:",omitzero"`
	Messages messageReader  `json:",omitzero"`
	Keys     keyGenerator   `json:",omitzero"`

	// Created is the time of the header.
	Created contracts.Time `json:",omitzero"`
	// Copied is set if the latest record was copied from the parent.
	Copied bool `json:",omitzero"`
	// ForeignTurn is set during a turn that Codex took over from another harness.
	ForeignTurn bool `json:",omitzero"`

	LastTotal lastTotal    `json:",omitzero"`
	Total     totalTracker `json:",omitzero"`
	// TotalInherited is set if the running total may include work that is not this file's own.
	TotalInherited bool `json:",omitzero"`
	// CacheWritesUnknown is set while a count of zero cache writes is only a default that a migration filled in.
	CacheWritesUnknown bool `json:",omitzero"`
	// HasUsageRecords is set by the first token_usage_record. From then on, token_count only repeats those records.
	HasUsageRecords bool `json:",omitzero"`
	// BeforeOwnResponse is set, in a file that continues another one, until the first response. Usage that arrives in that time
	// belongs to the other file.
	BeforeOwnResponse bool `json:",omitzero"`

	// FailureCause is the cause of an error in this turn, for versions whose task_complete does not say.
	FailureCause contracts.Cause `json:",omitzero"`
	// Aborted is set from an aborted turn until the next turn. Items that arrive in that time belong to calls that were
	// cut off.
	Aborted bool `json:",omitzero"`
}

func (n *rollout) read(r *record, output *contracts.Output) {
	p := r.Payload
	if n.ID == "" && (r.Type != "session_meta" || p.ID == "") {
		n.ID = n.idFromName
		output.Session(contracts.Session{ID: n.ID, Channel: channelRollout})
	}
	if r.Type == "event_msg" && (p.Type == "task_started" || p.Type == "turn_started") {
		n.Turn = p.TurnID
		n.FailureCause, n.Aborted = "", false
		n.History.startTurn(p.TurnID, n.ID)
		n.Keys.setTurn(p.TurnID)
		n.ForeignTurn = strings.HasPrefix(p.TurnID, "external-import-turn-")
	}
	inherited := n.History.copied(r)
	out := emitter{Output: output, time: r.Timestamp, turn: n.Turn, inherited: inherited, keys: &n.Keys, foreign: n.ForeignTurn}
	// If a subagent has compacted its context, a migration keeps only its last turns, and gives them all the header's
	// time.
	out.timeReplaced = !out.inherited && n.History.beforeStart(r) && r.Timestamp == n.Created
	if n.Copied && !out.inherited {
		n.Calls.endCopiedCalls()
	}
	n.Copied = out.inherited
	n.TotalInherited = n.TotalInherited || out.inherited || out.foreign
	switch r.Type {
	case "response_item":
		out.Type(qualifiedType(r.Type, p.Type))
		// A compaction's output is a summary, which would look like a final answer.
		if !r.Metadata.CompactionOutput {
			n.readResponseItem(p, out)
		}
		return
	case "event_msg":
		n.readEvent(p, out)
		return
	case "session_meta":
		n.readHeader(p, out)
	case "turn_context":
		n.setModel(p.Model, out)
	case "token_usage_record":
		n.HasUsageRecords = true
		e := p.Usage.configuredResponse(cmp.Or(p.Model, n.Model), n.Tier)
		e.NativeID, e.Key = p.ResponseID, p.ResponseID
		out.emit(e)
	case "compacted":
		// If the provider does not reveal the summary, the record has no text, and only a token_usage_record has its
		// usage.
		out.emit(contracts.Event{Kind: contracts.KindCompaction, SideRequest: !n.HasUsageRecords && p.Message.String() == ""})
	}
	out.Type(r.Type)
}

// readEarly reads the layout in which a header is followed by bare response items.
func (n *rollout) readEarly(r *record, p payload, output *contracts.Output) {
	out := emitter{Output: output, time: r.Timestamp}
	switch {
	case r.RecordType != "":
		out.Type(r.RecordType)
	case r.Type == "" && p.ID != "" && r.Timestamp != 0:
		n.ID = p.ID
		out.Type("header")
		out.Session(contracts.Session{ID: p.ID, Channel: channelEarly, Branch: p.Git.Branch, Remote: p.Git.Remote})
		out.emit(contracts.Event{Kind: contracts.KindStart})
	default:
		out.Type(r.Type)
		n.readResponseItem(&p, out)
	}
}

func (n *rollout) readHeader(p *payload, out emitter) {
	if n.ID != "" && p.ID != n.ID {
		n.History.startCopy(out.time)
		return
	}
	if n.ID == "" {
		n.ID = p.ID
		n.Created = out.time
		n.History = newHistoryTracker(p, out.time)
		n.CacheWritesUnknown = p.HistoryMode == "paginated" && predatesCacheWrites(p.CLIVersion)
		n.TotalInherited = p.ForkOf != "" || p.HistoryBase != nil
		n.BeforeOwnResponse = n.TotalInherited || p.HistoryStart > 0
		out.emit(contracts.Event{Kind: contracts.KindStart})
	}
	s := p.session(p.ID, p.Source)
	s.Channel = channelRollout
	out.Session(s)
}

func (n *rollout) setModel(model string, out emitter) {
	n.Model = cmp.Or(model, n.Model)
	if !out.inherited {
		out.Session(contracts.Session{Model: n.Model})
	}
}

func (n *rollout) readResponseItem(p *payload, out emitter) {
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
		n.Calls.readOutputItem(p, out)
		return
	case "web_search_call":
		emitHostedCall(toolWeb, p, out)
	case "image_generation_call":
		emitHostedCall(toolImage, p, out)
	default:
		return
	}
	n.BeforeOwnResponse = n.BeforeOwnResponse && out.inherited
	n.Messages.AwaitingEcho = false
}

// emitHostedCall emits a call that the provider ran. Such a call has no output, and often no id.
func emitHostedCall(tool string, p *payload, out emitter) {
	call := namedCall(tool)
	call.Call, call.NativeID, call.Input = cmp.Or(p.ID, tool), p.ID, p.Action
	out.emit(call)
	out.emit(p.result(call))
}

func (n *rollout) readEvent(p *payload, out emitter) {
	it := cmp.Or(p.Item, &item{})
	out.Type(qualifiedType(qualifiedType("event_msg", p.Type), it.Type))
	switch p.Type {
	case "item_completed":
		n.readItem(it, out)
	case "exec_command_end", "patch_apply_end", "mcp_tool_call_end", "sub_agent_activity":
		n.readItem(p.asItem(), out)
	case "user_message":
		if p.Kind == "" || p.Kind == "plain" {
			n.Messages.readEcho(p.Message.String(), out)
		}
	case "token_count":
		n.readTokenCount(snapshot{p.Info.Total, p.Info.Last}, out)
	case "thread_settings_applied":
		n.Tier = p.Settings.Tier
		n.setModel(p.Settings.Model, out)
	case "thread_name_updated":
		if !out.inherited {
			out.Session(contracts.Session{Title: p.ThreadName})
		}
	case "thread_rolled_back":
		out.emit(contracts.Event{Kind: contracts.KindNotice, Name: p.Type})
	case "error":
		f := errorInfo{Message: p.Message.String(), Info: p.ErrorInfo}
		n.FailureCause = f.cause()
		out.emit(f.providerError())
	case "task_complete", "turn_complete":
		n.Calls.emitProvisionalResults(out)
		n.emitOutcome(p, out)
		n.endTurn()
	case "turn_aborted":
		n.Aborted = true
		n.Calls.emitProvisionalResults(out)
		out.emit(abortedOutcome(p.Reason))
		n.endTurn()
	}
}

func (n *rollout) endTurn() {
	n.Keys.setTurn("")
	n.ForeignTurn = false
}

func (n *rollout) emitOutcome(p *payload, out emitter) {
	e := completedOutcome()
	if n.FailureCause != "" {
		e.State, e.Cause = contracts.StateFailed, n.FailureCause
	} else if len(p.Error) > 0 {
		f := parseError(p.Error)
		out.emit(f.providerError())
		e = f.outcome()
	}
	out.emit(e)
}

func (n *rollout) readItem(it *item, out emitter) {
	if it.Type == "UserMessage" {
		n.Messages.readEcho(it.Content.Text(), out)
	} else if !n.Aborted {
		n.Calls.readItem(it, out)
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
		call := cmp.Or(p.Invocation, &item{})
		result := jsonl.As[jsonl.Fields](p.Result)
		it.Type, it.Server, it.Tool, it.Arguments = "McpToolCall", call.Server, call.Tool, call.Arguments
		it.Result, it.Error = result["Ok"], result["Err"]
	}
	return &it
}
