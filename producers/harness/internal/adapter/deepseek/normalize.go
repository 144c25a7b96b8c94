package deepseek

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/lru"
)

// newestFormat is the highest version of a log whose specification the normalizer follows.
const newestFormat = 4

type normalizer struct {
	// ID is the id of the log's session.
	ID   string
	Seed seedTracker
	// Parents holds the parent of each subagent.
	Parents lru.Cache[string]
	// Models holds the model that each session last used.
	Models lru.Cache[string]
	// Responses holds the response that each session is receiving, in the formats that log a response's chunks.
	Responses lru.Cache[partialResponse]
	// Calls holds the calls that are waiting for their result, because a result does not name its tool.
	Calls lru.Cache[openCall]
	// Jobs holds the call that started each background command.
	Jobs lru.Cache[string]
	// Blocked holds the sessions in which a hook has just denied a call.
	Blocked lru.Cache[bool]
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(data, &r); err != nil {
		return err
	}
	switch {
	case r.Method != "":
		n.readNotification(&r, out)
	case r.JSONRPC != "" && len(r.Error) > 0:
		out.Type("rpc/error")
	case r.JSONRPC != "":
		out.Type("rpc/result")
	case r.Type == "session":
		n.readHeader(&r, out)
	default:
		out.Session(contracts.Session{ID: n.ID})
		n.read(n.ID, &r.event, out)
	}
	return nil
}

// readHeader reads a log's header. It emits no event, because a session whose id is a placeholder is named after the record
// of its first event, and the headers of such sessions are all alike.
func (n *normalizer) readHeader(r *record, out *contracts.Output) {
	out.Type(r.Type)
	*n = normalizer{ID: templateString(r.ID.String()).value(), Seed: newSeedTracker(r)}
	if r.Version > newestFormat {
		out.Gap(fmt.Sprintf("the log is of format %d, and the newest that ebo knows is %d", r.Version, newestFormat))
	}
	session := contracts.Session{ID: n.ID, Dir: r.Cwd.value(), Channel: channelSession}
	if r.Origin == "subagent" || r.DelegationDepth > 0 {
		session.Parent = r.ParentSession.value()
		n.Parents.Put(keyOf(n.ID, ""), session.Parent)
	} else {
		session.ForkOf = r.ParentSession.value()
	}
	out.Session(session)
}

func (n *normalizer) readNotification(r *record, out *contracts.Output) {
	id := r.Params.Session.value()
	if r.Method == "subagent.started" {
		n.Parents.Put(keyOf(r.Params.Child.value(), ""), r.Params.Parent.value())
	}
	out.Session(contracts.Session{ID: id, Parent: n.Parents.Get(keyOf(id, "")), Channel: channelRPC})
	if r.Method != "session.event" {
		out.Type(r.Method)
		return
	}
	n.read(id, &r.Params.Event, out)
}

// eventReader turns one native event of a session into ebo's events.
type eventReader struct {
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
	inherited := n.Seed.copied(e)
	r := eventReader{normalizer: n, event: e, session: session, inherited: inherited, out: out}
	d := &e.Data
	switch e.Type {
	case "session/end-seed":
		n.Seed.readEndMarker(e, out)
	case "user/message", "steering/message":
		r.readUserMessage()
	case "command/run":
		r.readCommand()
	case "assistant/message":
		r.readAssistantMessage()
	case "assistant/attempt":
		r.readFailedRequest()
	case "assistant/chunk":
		r.addChunk(d.Chunk, e.Time)
	case "llm/retry", "step/end":
		r.endPartialResponse()
	case "request/context":
		n.Models.Put(keyOf(session, ""), d.Model)
		out.Session(contracts.Session{Model: d.Model})
	case "session/title":
		// A fallback is only the first words of the prompt.
		if d.Source.Kind != "fallback" && !inherited {
			out.Session(contracts.Session{Title: d.Title})
		}
	case "session/title-llm-request", "web/deepseek-search-llm-request":
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: e.Type, SideRequest: true})
	case "compaction/summary", "compact/summary": // a compaction without a summary has failed
		r.readCompaction()
	case "turn/end":
		r.endPartialResponse()
		r.readTurnEnd()
	case "tool/call":
		r.emitCall(d.CallID, jsonl.Raw(d.Arguments.String()))
	case "tool/code-dispatch-start", "tool/ptc-dispatch-start":
		r.emitCall(d.SubCallID, d.Arguments)
	case "tool/result":
		r.readToolResult()
	case "tool/code-dispatch", "tool/ptc-dispatch":
		r.emitResult(d.SubCallID, d.Content.Text(), d.IsError)
	case "tool-workflow/agent-start":
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Name: "workflow", Child: d.Child.value(), Text: d.Label})
	case "approval/asked":
		r.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: d.CallID, Tool: d.ToolName, Text: d.Reason.String(), Reason: d.Reason.String()})
	case "hook/result":
		if d.Point == "PreToolUse" && (d.Decision == "block" || d.Decision == "deny") {
			n.Blocked.Put(keyOf(session, ""), true)
		}
	}
}

// emit adds an event whose key is built from the record's own time and step.
func (r eventReader) emit(e contracts.Event) {
	r.emitWithPrefix(r.keyPrefix(r.Time), e)
}

// emitWithPrefix adds an event whose key starts with the given prefix.
func (r eventReader) emitWithPrefix(prefix string, e contracts.Event) {
	e.Time, e.Inherited = r.Time, r.inherited
	if r.Seq.Known {
		e.NativeID = strconv.FormatInt(r.Seq.N, 10)
	}
	// Without an id, the sessions of a stream cannot be told apart.
	if r.session != "" && prefix != "" {
		e.Key = prefix + "/" + cmp.Or(e.Call, e.Child, r.messageID(e))
	}
	r.out.Emit(e)
}

// keyPrefix identifies a point in the session by its time and step. That survives an upgrade of the log, which keeps times
// and steps but renumbers the events.
func (r eventReader) keyPrefix(at contracts.Time) string {
	switch {
	case at != 0:
		return fmt.Sprintf("%d/%d.%d", at, r.Data.Turn, r.Data.Step)
	case r.Seq.Known:
		return strconv.FormatInt(r.Seq.N, 10)
	}
	return ""
}

// messageID distinguishes the messages that have the same key prefix. It ignores the ids that an upgrade invents for
// messages without one.
func (r eventReader) messageID(e contracts.Event) string {
	if id := r.Data.body().ID; id != "" && !strings.HasPrefix(id, "legacy-message:") {
		return id
	}
	return strconv.FormatUint(keyOf(e.Name, e.Text), 16)
}

// keyOf returns the cache key for an id in a session. Ids recur between the sessions of one stream.
func keyOf(session, id string) uint64 { return xxhash.Sum64String(session + "\x00" + id) }
