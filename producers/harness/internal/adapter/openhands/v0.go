package openhands

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// v0Event is an action or an observation.
type v0Event struct {
	ID     jsonl.Raw      `json:"id"`
	Time   contracts.Time `json:"timestamp"`
	Source string         `json:"source"`

	Action   string    `json:"action"`
	Args     jsonl.Raw `json:"args"`
	ToolCall struct {
		Name     string              `json:"function_name"`
		ID       string              `json:"tool_call_id"`
		Response completion.Response `json:"model_response"`
	} `json:"tool_call_metadata"`
	Metrics metrics `json:"llm_metrics"`

	Observation string    `json:"observation"`
	Cause       jsonl.Raw `json:"cause"`
	Content     jsonl.Raw `json:"content"`
	Extras      *v0Extras `json:"extras"`
}

type v0Extras struct {
	commandResult
	State  string `json:"agent_state"`
	Reason string `json:"reason"`
	// In early 2025 this field held an editor's output, and content held a diff.
	Formatted jsonl.Raw `json:"formatted_output_and_error"`
}

// decodeV0Event decodes an element of a history. The resolver writes an event's own fields
// in place of args and extras, and leaves out its id, time and source.
func decodeV0Event(element jsonl.Raw) v0Event {
	e := jsonl.As[v0Event](element)
	switch {
	case e.Action != "" && e.Args == nil:
		e.Args = element
		// Only the agent's messages wait for an answer.
		if e.Source == "" && e.Action == "message" && !jsonl.As[v0Args](element).Wait {
			e.Source = "user"
		}
	case e.Observation != "" && e.Extras == nil:
		e.Extras = new(jsonl.As[v0Extras](element))
	}
	return e
}

type v0Args struct {
	Content      jsonl.Raw `json:"content"`
	Thought      string    `json:"thought"`
	FinalThought string    `json:"final_thought"`
	Wait         bool      `json:"wait_for_response"`
	Confirmation string    `json:"confirmation_state"`
	Agent        string    `json:"agent"`
	Version      string    `json:"openhands_version"`
}

// v0State is the state that is carried from one V0 event to the next.
type v0State struct {
	Working bool
	HasDir  bool
	// AwaitingResult is set from a call until its result.
	AwaitingResult bool `json:",omitzero"`
	// Delegation is the id of the call whose subagent is running. The subagent's events are mixed with the parent's,
	// and are not marked.
	Delegation string
}

// defaultCallID is used as the id of every call in files from 2024, whose events have no ids.
const defaultCallID = "call"

func (t *trajectory) readEvent(e *v0Event) {
	id := string(e.ID)
	em := emitter{t.out, contracts.Event{Time: e.Time, NativeID: id, NativeParent: string(e.Cause), Key: id}}
	if t.Delegation != "" && e.Observation != "delegate" {
		em.common.Agent = "delegate-" + t.Delegation
	}
	if e.Action != "" {
		t.out.Type("action/" + e.Action)
		t.readAction(e, em)
	} else if e.Observation != "" {
		t.out.Type("observation/" + e.Observation)
		t.readObservation(e, em)
	}
}

func (t *trajectory) readAction(e *v0Event, em emitter) {
	args := jsonl.As[v0Args](e.Args)
	switch e.Action {
	case "system":
		em.Session(contracts.Session{Version: args.Version})
		em.emitText(contracts.KindInjection, "system", args.Content.String())
	case "condensation":
		em.emit(contracts.Event{Kind: contracts.KindCompaction})
	case "message":
		if e.Source == "user" {
			t.Working = true
			em.emit(contracts.Event{Kind: contracts.KindPrompt, Text: args.Content.String()})
			return
		}
		t.emitResponse(e, em)
		em.emitText(contracts.KindReply, "", stripReasoning(args.Content.String()))
		if args.Wait {
			t.emitOutcome(em, contracts.Event{State: contracts.StateCompleted})
		}
	case "reject":
		t.emitOutcome(em, contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseTask, Text: args.Thought})
	case "browse", "browse_interactive", "call_tool_mcp", "delegate", "edit", "finish", "read", "run", "run_ipython", "task_tracking", "think", "write":
		// People can run commands and edit files in the same session.
		if e.Source != "user" {
			t.emitCall(e, &args, em)
		}
	}
}

func (t *trajectory) emitCall(e *v0Event, args *v0Args, em emitter) {
	id := cmp.Or(string(e.ID), defaultCallID)
	tool := cmp.Or(e.ToolCall.Name, e.Action)
	if args.Confirmation == "awaiting_confirmation" {
		// The action is recorded again with the answer.
		em.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: id, Tool: tool})
		return
	}
	t.Working, t.AwaitingResult = true, true
	t.emitResponse(e, em)
	// Prefer the arguments that the model wrote. The args field also holds the model's thought, and in some versions
	// held an edit as Python code.
	input := e.ToolCall.Response.Arguments(e.ToolCall.ID)
	if len(input) == 0 {
		input = e.Args
	}
	call := toolcall.Event(id, tool, input)
	if e.Action == "call_tool_mcp" {
		call = toolcall.MCP(id, tool, input)
	}
	if e.Action != "finish" && e.Action != "think" {
		em.emitText(contracts.KindReply, "", stripReasoning(args.Thought))
	}
	em.emit(call)
	switch e.Action {
	case "delegate":
		t.Delegation = id
		em.emit(contracts.Event{Kind: contracts.KindSpawn, Call: id, Child: "delegate-" + id, Name: args.Agent})
	case "finish":
		// The finish action has no observation, and cannot fail.
		em.emit(contracts.Event{Kind: contracts.KindResult, Call: id, Status: contracts.StatusOK})
		em.emitText(contracts.KindReply, "", cmp.Or(args.FinalThought, stripReasoning(args.Thought)))
		t.emitOutcome(em, contracts.Event{State: contracts.StateCompleted})
	}
}

func (t *trajectory) readObservation(e *v0Event, em emitter) {
	text := cmp.Or(e.Extras.Formatted.String(), e.Content.String())
	result := e.Extras.result(e.Observation == "error", text)
	result.Call = cmp.Or(string(e.Cause), defaultCallID)
	switch e.Observation {
	case "agent_state_changed":
		t.readStateChange(e, em)
		return
	case "error", "loop_detection":
		if e.Cause == nil && (e.ID != nil || !t.AwaitingResult) {
			// A response that could not be parsed never became a call.
			em.emitText(contracts.KindNotice, e.Observation, text)
			return
		}
	case "user_rejected":
		result.Status, result.DeniedBy = contracts.StatusDenied, contracts.DeniedByPerson
	case "delegate":
		if t.Delegation != "" {
			result.Call = t.Delegation
			t.Delegation = ""
			t.Working = true
			em.emit(contracts.Event{Kind: contracts.KindReturn, Child: "delegate-" + result.Call})
		}
	case "edit", "read":
		if strings.HasPrefix(text, "ERROR:") {
			result.Status = contracts.StatusFailed
		}
	case "run":
		e.Extras.setDirOnce(&t.HasDir, t.out)
	case "run_ipython":
		// Only a cell's text shows whether it raised an exception.
		result.Status = ""
	case "browse", "download", "mcp", "task_tracking", "think", "write":
	default:
		return
	}
	if e.Source != "user" || result.Status == contracts.StatusDenied {
		t.AwaitingResult = false
		em.emit(result)
	}
}

func (t *trajectory) readStateChange(e *v0Event, em emitter) {
	switch state := e.Extras.State; {
	case state == "error":
		t.emitOutcome(em, v0Failure(e.Extras.Reason))
	// Closing a session stops it too, long after its work has ended.
	case !t.Working:
	case state == "finished":
		t.emitOutcome(em, contracts.Event{State: contracts.StateCompleted})
	case state == "stopped" || state == "paused":
		t.emitOutcome(em, contracts.Event{State: contracts.StateInterrupted})
	}
}

func (t *trajectory) emitOutcome(em emitter, outcome contracts.Event) {
	t.Working = false
	outcome.Kind = contracts.KindOutcome
	em.emit(outcome)
}

func v0Failure(reason string) contracts.Event {
	outcome := contracts.Event{State: contracts.StateFailed, Text: reason}
	switch {
	case strings.Contains(reason, "reached maximum"):
		outcome.State, outcome.Cause = contracts.StateStopped, contracts.CauseBudget
	case strings.Contains(reason, "stuck in a loop"):
		outcome.Cause = contracts.CauseTask
	case reason != "":
		outcome.Cause = contracts.CauseInfrastructure
	}
	return outcome
}
