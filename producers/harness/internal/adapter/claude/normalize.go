package claude

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/telemetry"
)

type normalizer struct {
	path string

	Session string
	// Placed is set once the session's directory is known. Later ones follow the shell's cd.
	Placed bool `json:",omitzero"`
	Forked bool `json:",omitzero"`
	// Main and Side are the latest responses of the main agent and of any subagent.
	Main, Side response
	// Prompts is the size of all responses' prompts, which is all that a fork's total can be held against.
	Prompts int64 `json:",omitzero"`
	// Replied is set while the main agent's last word may be the end of a turn.
	Replied bool   `json:",omitzero"`
	Tasks   []task `json:",omitzero"`
	Process process

	Telemetry telemetry.Reader `json:",omitzero"`
}

// reading is a record on its way to events.
type reading struct {
	*normalizer
	*record
	out    *contracts.Output
	stream bool
	agent  string
}

// records spares each line an allocation that is often larger than the line.
var records = sync.Pool{New: func() any { return new(record) }}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	r := reading{normalizer: n, record: records.Get().(*record), out: out}
	defer func() {
		*r.record = record{}
		records.Put(r.record)
	}()
	if err := jsonl.Decode(value, r.record); err != nil {
		return err
	}
	if !r.Empty() {
		n.Telemetry.Read(&r.Export, exports, out, readExported)
		return nil
	}
	r.identify()
	out.Type(r.nativeType())
	switch r.Type {
	case "user":
		r.user()
	case "assistant":
		r.assistant()
	case "system":
		r.system()
	case "attachment":
		r.attachment()
	case "progress":
		r.progress()
	case "cost-state":
		r.costState()
	case "stream_event":
		r.partial()
	case "result":
		r.endOfTurn()
	case "control_request":
		if r.Request.Subtype == "can_use_tool" {
			r.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: r.Request.Call, Tool: r.Request.Tool})
		}
	}
	return nil
}

func (r *reading) nativeType() string {
	switch {
	case r.Type == "attachment":
		return "attachment/" + r.Attachment.Type
	case r.Type == "progress":
		return "progress/" + r.Progress.Type
	case r.Type == "system" && r.Subtype != "":
		return "system/" + r.Subtype
	case r.isSubagentMeta():
		return "subagent-meta"
	default:
		return r.Type
	}
}

// identify settles the record's session, channel and agent.
func (r *reading) identify() {
	// Some transcript records have both spellings of the id.
	r.stream = r.SessionID == "" && r.StreamSession != ""
	session := contracts.Session{ID: cmp.Or(r.SessionID, r.StreamSession), Version: cmp.Or(r.Version, r.StreamVersion)}
	if r.isSubagentMeta() {
		if dir, _, ok := strings.Cut(path.Dir(r.path)+"/", "/subagents/"); ok {
			session.ID = path.Base(dir)
		}
	}
	if session.ID != "" {
		session.Channel = transcript
		if r.stream {
			session.Channel = stream
		}
		if session.ID != r.Session {
			r.Session, r.Placed, r.Forked, r.Prompts = session.ID, false, false, 0
		}
	}
	if !r.Placed && r.Dir != "" {
		session.Dir, r.Placed = r.Dir, true
	}
	if origin := cmp.Or(r.ForkedFrom.SessionID, r.RequestSession); origin != "" && origin != r.Session {
		session.ForkOf, r.Forked = origin, true
	}
	r.out.Session(session)

	r.Time = cmp.Or(r.Time, r.WrittenAt)
	switch {
	case r.ParentCall != "":
		r.agent = r.spawned(r.ParentCall, r.StreamAgent)
	case r.IsSidechain:
		// Before 2.0, subagents wrote to the main file and had no id.
		r.agent = cmp.Or(r.AgentID, "sidechain")
	}
}

// isSubagentMeta reports whether the record is the small file that describes a
// subagent. Only its path names the session.
func (r *reading) isSubagentMeta() bool {
	return r.Type == "" && r.AgentType != "" && isSubagentMeta(r.path)
}

func isSubagentMeta(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "agent-") && strings.Contains(name, ".meta.json")
}

// emit adds what all of a record's events share. A fork or a resume copies
// records with their uuid, which makes it the key where there is no better one.
func (r *reading) emit(e contracts.Event) {
	e.Agent, e.NativeID, e.NativeParent = r.agent, r.UUID, r.ParentUUID
	e.Time = cmp.Or(e.Time, r.Time)
	e.Key = cmp.Or(e.Key, r.UUID)
	r.out.Emit(e)
}

// unique reports whether an id is long enough to be random. Gateways to other
// models give ids such as "relay" and "call_0", which recur.
func unique(id string) bool { return len(id) >= 20 }

// callKey identifies a call, or its result, in all sessions.
func (r *reading) callKey(id string) string {
	if unique(id) {
		return id
	}
	return r.partKey(id)
}

// partKey identifies one of a record's several events of a kind.
func (r *reading) partKey(part string) string {
	if r.UUID == "" {
		return ""
	}
	return r.UUID + "/" + part
}

func (r *reading) attachment() {
	switch a := &r.Attachment; {
	case a.Type == "queued_command":
		// What was typed, or a task reported, while the agent worked.
		r.userText(a.Prompt)
	case a.Type == "hook_success":
		r.hookRan(a.Event, a.Command)
	case slices.Contains(injected, a.Type):
		r.emit(contracts.Event{Kind: contracts.KindInjection, Name: a.Type, Text: a.Content.Text()})
	}
}

// progress reads the subagent's records that early 2.1 nests in the parent's file.
// Their keys are those of the subagent's own file, so they count once.
func (r *reading) progress() {
	if r.Progress.Type == "hook_progress" {
		r.hookRan(r.Progress.Event, r.Progress.Command)
	}
	if r.Progress.Type != "agent_progress" || r.Progress.Record == nil {
		return
	}
	inner := reading{normalizer: r.normalizer, record: r.Progress.Record, out: r.out}
	inner.agent = cmp.Or(r.spawned(r.ProgressOf, r.Progress.AgentID), "sidechain")
	switch inner.Type {
	case "assistant":
		inner.assistant()
	case "user":
		inner.results()
	}
}
