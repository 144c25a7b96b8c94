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
	// HasDir is set once the session's working directory is known. Directories in later records are ignored, because
	// they follow the shell's cd.
	HasDir bool `json:",omitzero"`
	Forked bool `json:",omitzero"`
	// Main and Subagent are the latest responses of the main agent and of any subagent.
	Main, Subagent response
	// PromptTokens is the sum of the prompt tokens of all responses. It is the only figure that a fork's total can be
	// compared with.
	PromptTokens int64 `json:",omitzero"`
	// Replied is set while the main agent's latest message is a reply without a call, which may have ended the turn.
	Replied bool   `json:",omitzero"`
	Tasks   []task `json:",omitzero"`
	// OtherCalls counts the main agent's calls that have a placeholder for an id, start no subagent, and have no result yet.
	OtherCalls int `json:",omitzero"`
	Process    processTotals
	Titles     titleReader `json:",omitzero"`

	Telemetry telemetry.Reader `json:",omitzero"`
}

// recordReader turns one record into events.
type recordReader struct {
	*normalizer
	*record
	out      *contracts.Output
	isStream bool
	agent    string
}

// recordPool saves an allocation for each line. A record struct is often larger than its line.
var recordPool = sync.Pool{New: func() any { return new(record) }}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	r := recordReader{normalizer: n, record: recordPool.Get().(*record), out: out}
	defer func() {
		*r.record = record{}
		recordPool.Put(r.record)
	}()
	if err := jsonl.Decode(value, r.record); err != nil {
		return err
	}
	if !r.Empty() {
		n.Telemetry.Read(&r.Export, telemetryConfig, out, readTelemetry)
		return nil
	}
	r.identify()
	out.Type(r.nativeType())
	switch r.Type {
	case "user":
		r.readUser()
	case "assistant":
		r.readAssistant()
	case "system":
		r.readSystem()
	case "attachment":
		r.readAttachment()
	case "progress":
		r.readProgress()
	case "custom-title", "ai-title", "summary":
		r.Titles.read(r.record, out)
	case "pr-link":
		// The record is written again whenever the session is opened, so its time is not that of any work.
		if r.HasDir && r.PullRequest != "" {
			out.Emit(contracts.Event{Kind: contracts.KindPullRequest, Text: r.PullRequest})
		}
	case "cost-state":
		r.readCostState()
	case "stream_event":
		r.readStreamEvent()
	case "result":
		r.readTurnResult()
	case "control_request":
		if r.Request.Subtype == "can_use_tool" {
			command := jsonl.As[jsonl.Fields](r.Request.Input)["command"].String()
			r.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: r.Request.Call, Tool: r.Request.Tool, Command: command})
		}
	}
	return nil
}

func (r *recordReader) nativeType() string {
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

// identify determines the record's session, channel and agent.
func (r *recordReader) identify() {
	// Some transcript records have both spellings of the id.
	r.isStream = r.SessionID == "" && r.StreamSession != ""
	session := contracts.Session{ID: cmp.Or(r.SessionID, r.StreamSession), Version: cmp.Or(r.Version, r.StreamVersion), Branch: r.Branch}
	if r.isSubagentMeta() {
		if dir, _, ok := strings.Cut(path.Dir(r.path)+"/", "/subagents/"); ok {
			session.ID = path.Base(dir)
		}
	}
	if session.ID != "" {
		session.Channel = channelTranscript
		if r.isStream {
			session.Channel = channelStream
		}
		if session.ID != r.Session {
			r.Session = session.ID
			r.HasDir, r.Forked, r.PromptTokens = false, false, 0
			r.Titles = titleReader{}
		}
	}
	if !r.HasDir && r.Dir != "" {
		session.Dir = r.Dir
		r.HasDir = true
	}
	if origin := cmp.Or(r.ForkedFrom.SessionID, r.RequestSession); origin != "" && origin != r.Session {
		session.ForkOf = origin
		r.Forked = true
	}
	r.out.Session(session)
	if r.UUID != "" && !r.isStream && !r.IsSidechain {
		r.Titles.remember(r.UUID)
	}

	r.Time = cmp.Or(r.Time, r.WrittenAt)
	switch {
	case r.ParentCall != "":
		r.agent = r.markSpawned(r.ParentCall, r.StreamAgent)
	case r.IsSidechain:
		// Before 2.0, subagents wrote to the main file and had no id.
		r.agent = cmp.Or(r.AgentID, "sidechain")
	}
}

// isSubagentMeta reports whether the record is the small file that describes a
// subagent. Only its path names the session.
func (r *recordReader) isSubagentMeta() bool {
	return r.Type == "" && r.AgentType != "" && isSubagentMeta(r.path)
}

func isSubagentMeta(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "agent-") && strings.Contains(name, ".meta.json")
}

// emit fills in the fields that all events of a record share. A fork or a resume copies records together with their
// uuid, so the uuid is the default key.
func (r *recordReader) emit(e contracts.Event) {
	e.Agent, e.NativeID, e.NativeParent = r.agent, r.UUID, r.ParentUUID
	e.Time = cmp.Or(e.Time, r.Time)
	e.Key = cmp.Or(e.Key, r.UUID)
	r.out.Emit(e)
}

// isUniqueID reports whether an id is long enough to be random. Gateways to other
// models give ids such as "relay" and "call_0", which recur.
func isUniqueID(id string) bool { return len(id) >= 20 }

// callKey returns a key for a call or its result that is unique across all sessions.
func (r *recordReader) callKey(id string) string {
	if isUniqueID(id) {
		return id
	}
	return r.partKey(id)
}

// partKey returns a key for one of several events of the same kind in a record.
func (r *recordReader) partKey(part string) string {
	if r.UUID == "" {
		return ""
	}
	return r.UUID + "/" + part
}

func (r *recordReader) readAttachment() {
	switch a := &r.Attachment; {
	case a.Type == "queued_command":
		// This is text that the user typed, or that a task reported, while the agent was working.
		r.readUserText(a.Prompt)
	case a.Type == "hook_success":
		r.noteCheckHook(a.Event, a.Command)
	case slices.Contains(injectedAttachments, a.Type):
		r.emit(contracts.Event{Kind: contracts.KindInjection, Name: a.Type, Text: a.Content.Text()})
	}
}

// readProgress reads hook progress, and the subagent records that early 2.1 versions nest in the parent's file. Those get
// the same keys as in the subagent's own file, so they count once.
func (r *recordReader) readProgress() {
	if r.Progress.Type == "hook_progress" {
		r.noteCheckHook(r.Progress.Event, r.Progress.Command)
	}
	if r.Progress.Type != "agent_progress" || r.Progress.Record == nil {
		return
	}
	inner := recordReader{normalizer: r.normalizer, record: r.Progress.Record, out: r.out}
	inner.agent = cmp.Or(r.markSpawned(r.ProgressOf, r.Progress.AgentID), "sidechain")
	switch inner.Type {
	case "assistant":
		inner.readAssistant()
	case "user":
		inner.readToolResults()
	}
}
