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
	shell
	State  string `json:"agent_state"`
	Reason string `json:"reason"`
	// An editor's output was here in early 2025, when content held a diff.
	Formatted jsonl.Raw `json:"formatted_output_and_error"`
}

// v0EventOf decodes an element of a history. The resolver writes an event's own fields
// in place of args and extras, and leaves out its id, time and source.
func v0EventOf(element jsonl.Raw) v0Event {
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

// v0Progress is what one V0 event needs to know of those before it.
type v0Progress struct {
	Working bool
	Located bool
	// Awaiting is set from a call until its result.
	Awaiting bool `json:",omitzero"`
	// Delegation is the call whose subagent is at work. Its events are among the parent's, unmarked.
	Delegation string
}

// unnumbered stands for the id of every call in the files of 2024, whose events have none.
const unnumbered = "call"

func (t *trajectory) event(e *v0Event) {
	id := string(e.ID)
	w := emitter{t.out, contracts.Event{Time: e.Time, NativeID: id, NativeParent: string(e.Cause), Key: id}}
	if t.Delegation != "" && e.Observation != "delegate" {
		w.stamp.Agent = "delegate-" + t.Delegation
	}
	if e.Action != "" {
		t.out.Type("action/" + e.Action)
		t.action(e, w)
	} else if e.Observation != "" {
		t.out.Type("observation/" + e.Observation)
		t.observation(e, w)
	}
}

func (t *trajectory) action(e *v0Event, w emitter) {
	args := jsonl.As[v0Args](e.Args)
	switch e.Action {
	case "system":
		w.Session(contracts.Session{Version: args.Version})
		w.say(contracts.KindInjection, "system", args.Content.String())
	case "condensation":
		w.emit(contracts.Event{Kind: contracts.KindCompaction})
	case "message":
		if e.Source == "user" {
			t.Working = true
			w.emit(contracts.Event{Kind: contracts.KindPrompt, Text: args.Content.String()})
			return
		}
		t.response(e, w)
		w.say(contracts.KindReply, "", spoken(args.Content.String()))
		if args.Wait {
			t.end(w, contracts.Event{State: contracts.StateCompleted})
		}
	case "reject":
		t.end(w, contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseTask, Text: args.Thought})
	case "browse", "browse_interactive", "call_tool_mcp", "delegate", "edit", "finish", "read", "run", "run_ipython", "task_tracking", "think", "write":
		// People can run commands and edit files in the same session.
		if e.Source != "user" {
			t.call(e, &args, w)
		}
	}
}

func (t *trajectory) call(e *v0Event, args *v0Args, w emitter) {
	id, tool := cmp.Or(string(e.ID), unnumbered), cmp.Or(e.ToolCall.Name, e.Action)
	if args.Confirmation == "awaiting_confirmation" {
		// The action is recorded again with the answer.
		w.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: id, Tool: tool})
		return
	}
	t.Working, t.Awaiting = true, true
	t.response(e, w)
	// What the model wrote is preferred, as args holds its thought too, and for a time held an edit as Python.
	input := e.ToolCall.Response.Arguments(e.ToolCall.ID)
	if len(input) == 0 {
		input = e.Args
	}
	call := toolcall.Event(id, tool, input)
	if e.Action == "call_tool_mcp" {
		call = toolcall.MCP(id, tool, input)
	}
	if e.Action != "finish" && e.Action != "think" {
		w.say(contracts.KindReply, "", spoken(args.Thought))
	}
	w.emit(call)
	switch e.Action {
	case "delegate":
		t.Delegation = id
		w.emit(contracts.Event{Kind: contracts.KindSpawn, Call: id, Child: "delegate-" + id, Name: args.Agent})
	case "finish":
		// It has no observation, and cannot fail.
		w.emit(contracts.Event{Kind: contracts.KindResult, Call: id, Status: contracts.StatusOK})
		w.say(contracts.KindReply, "", cmp.Or(args.FinalThought, spoken(args.Thought)))
		t.end(w, contracts.Event{State: contracts.StateCompleted})
	}
}

func (t *trajectory) observation(e *v0Event, w emitter) {
	text := cmp.Or(e.Extras.Formatted.String(), e.Content.String())
	result := e.Extras.result(e.Observation == "error", text)
	result.Call = cmp.Or(string(e.Cause), unnumbered)
	switch e.Observation {
	case "agent_state_changed":
		t.stateChange(e, w)
		return
	case "error", "loop_detection":
		if e.Cause == nil && (e.ID != nil || !t.Awaiting) {
			// A response that could not be parsed never became a call.
			w.say(contracts.KindNotice, e.Observation, text)
			return
		}
	case "user_rejected":
		result.Status = contracts.StatusDenied
	case "delegate":
		if t.Delegation != "" {
			result.Call, t.Delegation, t.Working = t.Delegation, "", true
			w.emit(contracts.Event{Kind: contracts.KindReturn, Child: "delegate-" + result.Call})
		}
	case "edit", "read":
		if strings.HasPrefix(text, "ERROR:") {
			result.Status = contracts.StatusFailed
		}
	case "run":
		e.Extras.locate(&t.Located, t.out)
	case "run_ipython":
		// A cell that raised is told by nothing but its text.
		result.Status = ""
	case "browse", "download", "mcp", "task_tracking", "think", "write":
	default:
		return
	}
	if e.Source != "user" || result.Status == contracts.StatusDenied {
		t.Awaiting = false
		w.emit(result)
	}
}

func (t *trajectory) stateChange(e *v0Event, w emitter) {
	switch state := e.Extras.State; {
	case state == "error":
		t.end(w, v0Failure(e.Extras.Reason))
	// Closing a session stops it too, long after its work has ended.
	case !t.Working:
	case state == "finished":
		t.end(w, contracts.Event{State: contracts.StateCompleted})
	case state == "stopped" || state == "paused":
		t.end(w, contracts.Event{State: contracts.StateInterrupted})
	}
}

func (t *trajectory) end(w emitter, outcome contracts.Event) {
	t.Working, outcome.Kind = false, contracts.KindOutcome
	w.emit(outcome)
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
