package openhands

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// toolEvent holds the fields of the SDK's events about a tool call.
type toolEvent struct {
	Tool     string    `json:"tool_name"`
	Call     string    `json:"tool_call_id"`
	Action   jsonl.Raw `json:"action"`
	ToolCall struct {
		Arguments jsonl.Raw `json:"arguments"`
	} `json:"tool_call"`

	Observation jsonl.Raw `json:"observation"`
	ActionID    string    `json:"action_id"`
	Rejection   string    `json:"rejection_reason"`

	// These describe a call by another agent that OpenHands drives over ACP.
	ToolKind  string    `json:"tool_kind"`
	Status    string    `json:"status"`
	RawInput  jsonl.Raw `json:"raw_input"`
	RawOutput jsonl.Raw `json:"raw_output"`
	IsError   bool      `json:"is_error"`
}

type observation struct {
	Kind    string    `json:"kind"`
	Content jsonl.Raw `json:"content"`
	IsError bool      `json:"is_error"`
	// In 2025 the text was in output or message, and error was a boolean or a message.
	Output  jsonl.Raw `json:"output"`
	Message jsonl.Raw `json:"message"`
	Error   jsonl.Raw `json:"error"`
	commandResult
	Subagent string `json:"subagent"`
}

// commandResult says how a command ended, in the SDK and in V0.
type commandResult struct {
	Exit     contracts.Count `json:"exit_code"`
	Metadata struct {
		Exit contracts.Count `json:"exit_code"`
		Dir  string          `json:"working_dir"`
	} `json:"metadata"`
}

// result returns the result event. It has no status if the command is still running, which the exit code -1 indicates.
func (s *commandResult) result(failed bool, text string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindResult, Status: contracts.StatusOK, Text: text}
	switch exit := cmp.Or(s.Exit, s.Metadata.Exit); {
	case exit == contracts.Known(-1):
		e.Status = ""
	case exit.Known:
		e.Exit, e.Status = exit, toolcall.StatusOf(exit)
	}
	if failed {
		e.Status = contracts.StatusFailed
	}
	return e
}

// setDirOnce takes the working directory from the first command that shows one.
func (s *commandResult) setDirOnce(hasDir *bool, out *contracts.Output) {
	if !*hasDir && s.Metadata.Dir != "" {
		*hasDir = true
		out.Session(contracts.Session{Dir: s.Metadata.Dir})
	}
}

func (e *toolEvent) emitCall(em emitter) {
	// The action has the arguments without the model's notes on risk and purpose,
	// which would make equal calls differ. It is null if they were invalid.
	input := e.Action
	if input == nil {
		input = jsonl.Raw(e.ToolCall.Arguments.String())
	}
	call := toolcall.Event(e.Call, e.Tool, input)
	action := jsonl.As[struct {
		Kind string `json:"kind"`
	}](e.Action)
	if action.Kind == "MCPToolAction" {
		call = toolcall.MCP(e.Call, e.Tool, input)
	}
	em.emit(call)
}

func (e *toolEvent) emitResult(em emitter, result contracts.Event) {
	result.Kind, result.Call, result.NativeParent = contracts.KindResult, e.Call, e.ActionID
	em.emit(result)
}

func (n *normalizer) readObservation(e *event, em emitter) {
	o := jsonl.As[observation](e.Observation)
	o.setDirOnce(&n.HasDir, em.Output)
	problem := o.Error.String()
	failed := o.IsError || problem != "" || string(o.Error) == "true"
	result := o.result(failed, cmp.Or(problem, o.Content.Text(), o.Output.String(), o.Message.String()))
	if o.Kind == "TaskObservation" {
		em.emit(contracts.Event{Kind: contracts.KindSpawn, Call: e.Call, Name: o.Subagent})
		em.emit(contracts.Event{Kind: contracts.KindReturn, Status: result.Status})
	}
	e.emitResult(em, result)
	if o.Kind == "FinishObservation" {
		em.emitText(contracts.KindReply, "", result.Text)
		n.emitOutcome(em, contracts.Event{State: contracts.StateCompleted})
	}
}

// readACPCall reads one of several reports about an ACP agent's call. The last report has the result.
func (e *toolEvent) readACPCall(em emitter) {
	call := toolcall.Event(e.Call, cmp.Or(e.ToolKind, "other"), e.RawInput)
	call.Key, call.Revision = e.Call, int64(len(e.RawInput))
	em.emit(call)
	if failed := e.IsError || e.Status == "failed"; failed || e.Status == "completed" {
		e.emitResult(em, new(commandResult).result(failed, e.RawOutput.Text()))
	}
}
