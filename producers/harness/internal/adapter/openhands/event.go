package openhands

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// event is one event of the SDK, of any kind.
type event struct {
	Kind   string         `json:"kind"`
	ID     jsonl.Raw      `json:"id"`
	Parent string         `json:"parent_id"`
	Time   contracts.Time `json:"timestamp"`
	Source string         `json:"source"`

	SystemPrompt struct {
		Text jsonl.Raw `json:"text"`
	} `json:"system_prompt"`
	Message struct {
		Content   jsonl.Raw `json:"content"`
		Reasoning jsonl.Raw `json:"reasoning_content"`
	} `json:"llm_message"`
	Extended  jsonl.Raw `json:"extended_content"`
	Thought   jsonl.Raw `json:"thought"`
	Reasoning jsonl.Raw `json:"reasoning_content"`
	Response  string    `json:"llm_response_id"`

	toolEvent

	Key   string    `json:"key"`
	Value jsonl.Raw `json:"value"`

	Error  jsonl.Raw `json:"error"`
	Code   string    `json:"code"`
	Detail string    `json:"detail"`
	Hook   string    `json:"hook_event_type"`
	Reason string    `json:"reason"`

	RejectedBy string `json:"rejection_source"`
}

// emitter emits the events of one record, and fills in their time and ids from common.
type emitter struct {
	*contracts.Output
	common contracts.Event
}

func (em emitter) emit(e contracts.Event) {
	e.Time, e.Agent, e.NativeID = em.common.Time, em.common.Agent, em.common.NativeID
	e.NativeParent = cmp.Or(e.NativeParent, em.common.NativeParent)
	e.Key = cmp.Or(e.Key, em.common.Key)
	em.Emit(e)
}

// emitText emits text, unless it is blank.
func (em emitter) emitText(kind contracts.Kind, name, text string) {
	if strings.TrimSpace(text) != "" {
		em.emit(contracts.Event{Kind: kind, Name: name, Text: text})
	}
}

func (n *normalizer) readEvent(e *event, out *contracts.Output) {
	id := e.ID.String()
	out.Type(e.Kind)
	n.setSession(e, out)
	em := emitter{out, contracts.Event{Time: e.Time, NativeID: id, NativeParent: e.Parent, Key: id}}
	switch e.Kind {
	case "SystemPromptEvent":
		em.emit(contracts.Event{Kind: contracts.KindStart})
		em.emitText(contracts.KindInjection, "system", e.SystemPrompt.Text.String())
	case "MessageEvent":
		n.readMessage(e, em)
	case "ActionEvent":
		n.Ended = false
		n.emitResponse(e, e.Reasoning, em)
		em.emitText(contracts.KindReply, "", stripReasoning(e.Thought.Text()))
		e.emitCall(em)
	case "ObservationEvent":
		n.readObservation(e, em)
	case "AgentErrorEvent":
		e.emitResult(em, contracts.Event{Status: contracts.StatusFailed, Text: e.Error.String()})
	case "UserRejectObservation":
		e.emitResult(em, e.rejection())
	case "ACPToolCallEvent":
		e.readACPCall(em)
	case "Condensation":
		em.emit(contracts.Event{Kind: contracts.KindCompaction})
	case "HookExecutionEvent":
		em.emit(contracts.Event{Kind: contracts.KindNotice, Name: "hook/" + e.Hook, Text: e.Reason})
	case "PauseEvent", "InterruptEvent":
		n.emitOutcome(em, contracts.Event{State: contracts.StateInterrupted})
	case "ConversationErrorEvent":
		n.emitFailure(e, em)
	case "ConversationStateUpdateEvent":
		n.readStateUpdate(e, em)
	}
}

// rejection returns the result of a call that a person or a hook refused.
func (e *event) rejection() contracts.Event {
	result := contracts.Event{Status: contracts.StatusDenied, Text: e.Rejection, DeniedBy: contracts.DeniedByPerson}
	if e.RejectedBy == "hook" {
		result.DeniedBy = contracts.DeniedByHook
	} else if strings.TrimSuffix(e.Rejection, ".") != "User rejected the action" { // the default
		result.Reason = e.Rejection
	}
	return result
}

// setSession sets the event's session. The server starts a stream with the full state, which has the conversation's id. An
// id that arrives later is ignored, because it would split the attempt.
func (n *normalizer) setSession(e *event, out *contracts.Output) {
	if n.folder.ID != "" {
		out.Session(n.folder)
		if e.canStartStream() {
			out.Session(contracts.Session{Alias: e.ID.String()})
		}
		return
	}
	if n.StreamID != "" {
		return
	}
	n.StreamID = e.ID.String()
	if e.Key == "full_state" {
		n.StreamID = cmp.Or(jsonl.As[record](e.Value).ID.String(), n.StreamID)
	}
	out.Session(contracts.Session{ID: n.StreamID, Channel: channelStream})
}

// canStartStream reports whether a stream may start with the event, and so be named after it.
func (e *event) canStartStream() bool {
	switch e.Kind {
	case "SystemPromptEvent":
		return true
	case "MessageEvent":
		return e.Source == "user"
	case "ConversationStateUpdateEvent":
		return e.Value.String() == "running"
	}
	return false
}

// criticFollowUp is the start of the message that the SDK's critic sends in the user's role.
const criticFollowUp = "The task appears incomplete (iteration "

func (n *normalizer) readMessage(e *event, em emitter) {
	text := e.Message.Content.Text()
	switch {
	case e.Source == "agent":
		n.emitResponse(e, e.Message.Reasoning, em)
		// Text without a call ends the turn. After an empty response the agent continues.
		text = stripReasoning(text)
		if text != "" {
			em.emitText(contracts.KindReply, "", text)
			n.emitOutcome(em, contracts.Event{State: contracts.StateCompleted})
		}
	case e.Source != "user":
		em.emitText(contracts.KindInjection, e.Source, text)
	case strings.HasPrefix(text, criticFollowUp):
		em.emitText(contracts.KindInjection, "critic", text)
	default:
		n.Ended = false
		em.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
		em.emitText(contracts.KindInjection, "skill", e.Extended.Text())
	}
}

// emitResponse emits the response that an event came from. Its tokens are in the state.
func (n *normalizer) emitResponse(e *event, reasoning jsonl.Raw, em emitter) {
	// If a stream has running totals, the response has already been emitted for them.
	if e.Response != "" && len(n.TokenTotals) == 0 {
		em.emit(contracts.Event{Kind: contracts.KindResponse, Key: e.Response})
	}
	if len(reasoning) > len(`""`) {
		em.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
}

// stripReasoning removes the reasoning that some models put before their text.
func stripReasoning(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}

func (n *normalizer) emitOutcome(em emitter, outcome contracts.Event) {
	n.Ended = true
	outcome.Kind = contracts.KindOutcome
	em.emit(outcome)
}

// emitFailure ends a run with an error. The error's code names a limit or the class of an exception.
func (n *normalizer) emitFailure(e *event, em emitter) {
	outcome := contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseInfrastructure, Text: e.Code + ": " + e.Detail}
	switch e.Code {
	case "MaxIterationsReached", "MaxBudgetReached", "LLMContextWindowExceedError":
		outcome.State, outcome.Cause = contracts.StateStopped, contracts.CauseBudget
	case "LLMContentPolicyViolationError":
		outcome.Cause = contracts.CausePolicy
	}
	if strings.HasPrefix(e.Code, "LLM") || strings.HasPrefix(e.Detail, "litellm.") {
		em.emitText(contracts.KindProviderError, "", outcome.Text)
	}
	n.emitOutcome(em, outcome)
}
