package copilot

import (
	"cmp"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/lru"
)

type normalizer struct {
	// IDFromPath names a session whose file has lost its header.
	IDFromPath string `json:",omitzero"`
	Channel    string `json:",omitzero"`
	// Started is the header's time. Events before it are history that a fork has copied.
	Started contracts.Time `json:",omitzero"`
	// Alias is the id by which the output of the program is known until it names its session.
	Alias string `json:",omitzero"`
	// Model is the one that is selected, for the responses that name none.
	Model string `json:",omitzero"`
	// NamesRequests and MarksSteps are set once a record has shown that this version has ids of requests, and turn_start.
	NamesRequests bool `json:",omitzero"`
	MarksSteps    bool `json:",omitzero"`
	// Faulted is set if the main agent's last outcome was not a completion.
	Faulted bool `json:",omitzero"`

	Agents lru.Cache[agent]    `json:",omitzero"`
	Calls  lru.Cache[openCall] `json:",omitzero"`
	// Shells holds, for each command that runs in the background, the call that started it.
	Shells lru.Cache[backgroundCall] `json:",omitzero"`
	Totals totals                    `json:",omitzero"`
}

// agent is what is remembered of the main agent or a subagent.
type agent struct {
	// Parent is the subagent that started this one.
	Parent string `json:",omitzero"`
	// Response is the latest in the current step. Copilot calls a step a turn: one response, and the calls in it.
	Response response `json:",omitzero"`
	// RequestFailed is set if the latest request has been recorded as failed.
	RequestFailed bool `json:",omitzero"`
}

func keyOf(id string) uint64 { return xxhash.Sum64String(id) }

// recordReader reads one record.
type recordReader struct {
	*normalizer
	*record
	out *contracts.Output
	// actor is the state of the record's agent.
	actor agent
	// emitted counts the record's events.
	emitted int
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	r := recordReader{normalizer: n, record: &record{}, out: out}
	if err := jsonl.Decode(value, r.record); err != nil {
		return err
	}
	out.Type(r.Type)
	if r.Type == "session.start" {
		r.readHeader()
		return nil
	}
	if n.Channel == "" {
		r.beginWithoutHeader()
	}
	key := keyOf(r.agent())
	r.actor = n.Agents.Get(key)
	before := r.actor
	r.read()
	if r.actor != before {
		n.Agents.Put(key, r.actor)
	}
	return nil
}

func (r *recordReader) read() {
	switch r.Type {
	case "user.message":
		r.readUserMessage()
	case "assistant.turn_start":
		r.MarksSteps, r.actor.Response = true, response{}
	case "assistant.message":
		r.readAssistantMessage()
	case "assistant.turn_end":
		r.endStep()
	case "assistant.usage":
		r.readUsage(&r.Data.request)
	case "session.usage_record":
		r.readUsage(&r.Data.Usage)
	case "session.compaction_complete":
		r.readCompaction()
	case "tool.execution_start":
		r.readCallStart()
	case "tool.user_requested":
		r.Calls.Put(keyOf(r.Data.Call), openCall{NotByModel: true})
		r.emitNotice("user-command", string(r.Data.Arguments))
	case "tool.execution_complete":
		r.readResult()
	case "permission.requested", "permission.completed":
		r.readPermission()
	case "subagent.started", "custom_agent.started":
		r.readSpawn()
	case "subagent.completed", "subagent.failed", "custom_agent.completed", "custom_agent.failed":
		r.readReturn()
	case "system.message":
		r.emitInjection("system", r.Data.Content)
	case "skill.invoked":
		r.emitInjection("skill", cmp.Or(r.Data.Content, r.Data.Name))
	case "system.notification":
		r.readNotification()
	case "model.call_failure", "session.error", "abort", "session.task_complete", "session.shutdown", "result":
		r.readEnding()
	default:
		r.readSessionEvent()
	}
}

// nextKey returns the key of the record's next event. Ids of events are the only ones that are unique across sessions:
// some providers number their responses and calls.
func (r *recordReader) nextKey() string {
	if r.ID == "" {
		return ""
	}
	return r.ID + "/" + strconv.Itoa(r.emitted)
}

func (r *recordReader) emit(e contracts.Event) { r.emitFor(r.agent(), e) }

func (r *recordReader) emitFor(agent string, e contracts.Event) {
	r.nameStream()
	e.Agent, e.Time, e.NativeID, e.NativeParent = agent, r.Time, r.ID, r.Parent
	e.Key = cmp.Or(e.Key, r.nextKey())
	r.emitted++
	r.out.Emit(e)
}

func (r *recordReader) emitInjection(name, text string) {
	if text != "" {
		r.emit(contracts.Event{Kind: contracts.KindInjection, Name: name, Text: text})
	}
}

// emitNotice leaves out what the output has before its prompt, because the first event names the output's session.
func (r *recordReader) emitNotice(name, text string) {
	if r.Channel == channelSession || r.Alias != "" {
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: name, Text: text})
	}
}
