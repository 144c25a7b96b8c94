package openhands

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/homedir"
)

const (
	channelFolder = "conversation"
	channelStream = "stream"
	channelV0     = "v0"
)

var harness = &contracts.Harness{
	Name: "openhands", Title: "OpenHands", Version: 5,
	Aliases: []string{"openhands", "opendevin"},
	// A fork copies events with their ids, and does not name its origin.
	Channels: []contracts.Channel{
		{Name: channelFolder, CopiesHistory: true, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsProviderErrors: contracts.Partial,
		})},
		{Name: channelStream, CopiesHistory: true, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsProviderErrors: contracts.Partial, contracts.ShowsTokens: contracts.Partial,
			contracts.ShowsSubagents: contracts.Partial,
		})},
		{Name: channelV0, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsProviderErrors: contracts.Unsupported, contracts.ShowsTokens: contracts.Partial,
			contracts.ShowsSubagents: contracts.Partial,
		})},
	},
	Types: strings.Fields(`
		base_state meta
		ACPToolCallEvent ActionEvent AgentErrorEvent Condensation CondensationRequest CondensationSummaryEvent
		ConversationErrorEvent ConversationStateUpdateEvent HookExecutionEvent InterruptEvent LLMCompletionLogEvent
		MessageEvent ObservationEvent PauseEvent StreamingDeltaEvent SystemPromptEvent TokenEvent UserRejectObservation

		evaluation/*
		action/browse action/browse_interactive action/call_tool_mcp action/change_agent_state action/condensation
		action/condensation_request action/delegate action/edit action/finish action/initialize action/loop_recovery
		action/message action/null action/read action/recall action/reject action/run action/run_ipython action/start
		action/system action/task_tracking action/think action/write
		observation/agent_state_changed observation/browse observation/condense observation/delegate
		observation/download observation/edit observation/error observation/loop_detection observation/mcp
		observation/null observation/read observation/recall observation/run observation/run_ipython
		observation/success observation/task_tracking observation/think observation/user_rejected observation/write`),
	ProjectFiles: []string{".openhands"},
	Folders: func(home string, getenv func(string) string) []string {
		usual := filepath.Join(home, ".openhands")
		return []string{
			cmp.Or(getenv("OPENHANDS_CONVERSATIONS_DIR"), filepath.Join(cmp.Or(getenv("OPENHANDS_PERSISTENCE_DIR"), usual), "conversations")),
			filepath.Join(cmp.Or(homedir.Expand(home, getenv("FILE_STORE_PATH")), usual), "sessions"),
		}
	},
}

type adapter struct{}

// New returns the adapter for OpenHands.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

func (adapter) Recognise(path string, r jsonl.Fields) bool {
	hasEventFields := r.Has("id", "timestamp", "source")
	switch {
	case hasEventFields && r.Has("kind"):
		kind := r["kind"].String()
		return harness.Understands(kind) || strings.HasSuffix(kind, "Event") && eventFile.MatchString(path)
	case hasEventFields && !r.Has("args") && !r.Has("extras"):
		// The kind comes last, so a long event is cut off before it.
		return r.Has("system_prompt") || r.Has("llm_message") || r.Has("thought") || r.Has("tool_name", "tool_call_id") ||
			eventFile.MatchString(path) || isV0(r)
	case r.Has("id", "agent"):
		return isState(r)
	case r.Has("instance_id", "metadata"):
		return r.Has("history") && jsonl.As[evaluationSetup](r["metadata"]).Agent != ""
	case r["issue"].IsObject():
		// The resolver's instruction and patch come before its history, which may be cut off.
		return jsonl.As[issue](r["issue"]).Number.Known && (r.Has("history") || r.Has("issue_type", "instruction"))
	default:
		return isV0(r)
	}
}

func isState(r jsonl.Fields) bool {
	return r.Has("confirmation_policy", "max_iterations") && jsonl.As[agent](r["agent"]).Kind != ""
}

func isV0(r jsonl.Fields) bool {
	if !r.Has("message") && !r.Has("source") {
		return false
	}
	isAction := r.Has("args") && harness.Understands("action/"+r["action"].String())
	isObservation := r.Has("content") && harness.Understands("observation/"+r["observation"].String())
	return isAction || isObservation
}

func (adapter) NewNormalizer(path string) contracts.Normalizer {
	return &normalizer{folder: conversationOf(path)}
}

type normalizer struct {
	// folder is the conversation that the path names. It has no ID for a stream or a trajectory.
	folder contracts.Session

	// StreamID identifies a stream. It is the id of the conversation, or else of the stream's first event.
	StreamID string
	// TokenTotals holds the latest token total that a stream reported for each usage id.
	TokenTotals map[string]int64
	// ACPUsageID is the usage id that belongs to an ACP agent, if the state has named one.
	ACPUsageID string `json:",omitzero"`
	// Ended is set from an outcome until the next prompt or call.
	Ended bool
	// HasDir is set once the working directory is known. Later directories are ignored, because commands change it.
	HasDir bool
	// V0 is the state for V0 events that come one to a line.
	V0 v0State
}

// record is any top-level object of any of the files.
type record struct {
	event
	state
	evaluation
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	if jsonl.Raw(value).IsArray() {
		var history []jsonl.Raw
		if err := jsonl.Decode(value, &history); err != nil {
			return err
		}
		if len(history) > 0 {
			first := jsonl.As[jsonl.Fields](history[0])
			if first.Has("kind") || first.Has("instance_id") || first.Has("issue") {
				return nil // someone joined lines into an array, and they are passed again one by one
			}
		}
		readTrajectory(history, n.folder, out)
		return nil
	}
	var r record
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	switch {
	case r.Kind != "":
		n.readEvent(&r.event, out)
	case r.Action.IsString() || r.Observation.IsString():
		n.readV0Event(decodeV0Event(value), out)
	case r.History != nil || r.Instance != nil:
		r.readRun(r.Error, out)
	case r.Agent.Kind != "":
		n.readBaseState(&r, out)
	}
	return nil
}
