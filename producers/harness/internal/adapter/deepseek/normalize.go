package deepseek

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// newestFormat is the highest version of a log whose specification the normalizer follows.
const newestFormat = 4

type normalizer struct {
	// ID is a log's session.
	ID   string
	Seed seed
	// Parents has the parent of each subagent, and Models the model that each session last asked.
	Parents recent[string]
	Models  recent[string]
	// Streams has the response that each session is receiving, in the formats that log its chunks.
	Streams recent[stream]
	// Calls has the calls that await their result, which names no tool.
	Calls recent[openCall]
	// Jobs has the call that started each command in the background.
	Jobs recent[string]
	// Blocked has the sessions in which a hook has just refused a call.
	Blocked recent[bool]
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(data, &r); err != nil {
		return err
	}
	switch {
	case r.Method != "":
		n.notification(&r, out)
	case r.JSONRPC != "" && len(r.Error) > 0:
		out.Type("rpc/error")
	case r.JSONRPC != "":
		out.Type("rpc/result")
	case r.Type == "session":
		n.header(&r, out)
	default:
		out.Session(contracts.Session{ID: n.ID})
		n.read(n.ID, &r.event, out)
	}
	return nil
}

// header gives no event, since the first event names a session whose id is a
// placeholder, and such headers are all alike.
func (n *normalizer) header(r *record, out *contracts.Output) {
	out.Type(r.Type)
	*n = normalizer{ID: given(r.ID.String()).value(), Seed: seedOf(r)}
	if r.Version > newestFormat {
		out.Gap(fmt.Sprintf("the log is of format %d, and the newest that ebo knows is %d", r.Version, newestFormat))
	}
	session := contracts.Session{ID: n.ID, Dir: r.Cwd.value(), Channel: channelSession}
	if r.Origin == "subagent" || r.DelegationDepth > 0 {
		session.Parent = r.ParentSession.value()
		n.Parents.put(keyOf(n.ID, ""), session.Parent)
	} else {
		session.ForkOf = r.ParentSession.value()
	}
	out.Session(session)
}

func (n *normalizer) notification(r *record, out *contracts.Output) {
	id := r.Params.Session.value()
	if r.Method == "subagent.started" {
		n.Parents.put(keyOf(r.Params.Child.value(), ""), r.Params.Parent.value())
	}
	out.Session(contracts.Session{ID: id, Parent: n.Parents.get(keyOf(id, "")), Channel: channelRPC})
	if r.Method != "session.event" {
		out.Type(r.Method)
		return
	}
	n.read(id, &r.Params.Event, out)
}

// reading is one event of a session being turned into ours.
type reading struct {
	*normalizer
	*event
	session   string
	inherited bool
	out       *contracts.Output
}

func (n *normalizer) read(session string, e *event, out *contracts.Output) {
	out.Type(e.Type)
	// Compaction writes shortened copies of earlier messages and results.
	if e.SurfaceOp.IsObject() {
		return
	}
	r, d := reading{n, e, session, n.Seed.copied(e), out}, &e.Data
	switch e.Type {
	case "session/end-seed":
		n.Seed.mark(e, out)
	case "user/message", "steering/message":
		r.userMessage()
	case "command/run":
		r.command()
	case "assistant/message":
		r.assistantMessage()
	case "assistant/attempt":
		r.attempt()
	case "assistant/chunk":
		r.addChunk(d.Chunk, e.Time)
	case "llm/retry", "step/end":
		r.endStream()
	case "request/context":
		n.Models.put(keyOf(session, ""), d.Model)
		out.Session(contracts.Session{Model: d.Model})
	case "session/title-llm-request", "web/deepseek-search-llm-request":
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: e.Type, SideRequest: true})
	case "compaction/summary", "compact/summary": // a compaction that only starts and ends has failed
		r.compaction()
	case "turn/end":
		r.endStream()
		r.turnEnd()
	case "tool/call":
		r.call(d.CallID, jsonl.Raw(d.Arguments.String()))
	case "tool/code-dispatch-start", "tool/ptc-dispatch-start":
		r.call(d.SubCallID, d.Arguments)
	case "tool/result":
		r.toolResult()
	case "tool/code-dispatch", "tool/ptc-dispatch":
		r.result(d.SubCallID, d.Content.Text(), d.IsError)
	case "tool-workflow/agent-start":
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Name: "workflow", Child: d.Child.value(), Text: d.Label})
	case "approval/asked":
		r.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: d.CallID, Tool: d.ToolName, Text: d.Reason.String()})
	case "hook/result":
		if d.Point == "PreToolUse" && (d.Decision == "block" || d.Decision == "deny") {
			n.Blocked.put(keyOf(session, ""), true)
		}
	}
}

// emit adds an event that the record's own time and step identify.
func (r reading) emit(e contracts.Event) {
	r.emitAs(r.place(r.Time), e)
}

// emitAs adds an event whose key begins with a place.
func (r reading) emitAs(place string, e contracts.Event) {
	e.Time, e.Inherited = r.Time, r.inherited
	if r.Seq.Known {
		e.NativeID = strconv.FormatInt(r.Seq.N, 10)
	}
	// Without an id, the sessions of a stream cannot be told apart.
	if r.session != "" && place != "" {
		e.Key = place + "/" + cmp.Or(e.Call, e.Child, r.messageID(e))
	}
	r.out.Emit(e)
}

// place says where in its session something happened, in a way that survives an upgrade
// of the log, which keeps times and steps and renumbers the events.
func (r reading) place(at contracts.Time) string {
	switch {
	case at != 0:
		return fmt.Sprintf("%d/%d.%d", at, r.Data.Turn, r.Data.Step)
	case r.Seq.Known:
		return strconv.FormatInt(r.Seq.N, 10)
	}
	return ""
}

// messageID tells apart the messages of one place. An upgrade makes up ids for those that have none.
func (r reading) messageID(e contracts.Event) string {
	if id := r.Data.body().ID; id != "" && !strings.HasPrefix(id, "legacy-message:") {
		return id
	}
	return strconv.FormatUint(keyOf(e.Name, e.Text), 16)
}
