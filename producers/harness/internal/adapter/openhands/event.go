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
}

// emitter gives the events of one record its time and identity.
type emitter struct {
	*contracts.Output
	stamp contracts.Event
}

func (w emitter) emit(e contracts.Event) {
	e.Time, e.Agent, e.NativeID = w.stamp.Time, w.stamp.Agent, w.stamp.NativeID
	e.NativeParent, e.Key = cmp.Or(e.NativeParent, w.stamp.NativeParent), cmp.Or(e.Key, w.stamp.Key)
	w.Emit(e)
}

// say emits text, unless it is blank.
func (w emitter) say(kind contracts.Kind, name, text string) {
	if strings.TrimSpace(text) != "" {
		w.emit(contracts.Event{Kind: kind, Name: name, Text: text})
	}
}

func (n *normalizer) event(e *event, out *contracts.Output) {
	id := e.ID.String()
	out.Type(e.Kind)
	n.enter(e, out)
	w := emitter{out, contracts.Event{Time: e.Time, NativeID: id, NativeParent: e.Parent, Key: id}}
	switch e.Kind {
	case "SystemPromptEvent":
		w.emit(contracts.Event{Kind: contracts.KindStart})
		w.say(contracts.KindInjection, "system", e.SystemPrompt.Text.String())
	case "MessageEvent":
		n.message(e, w)
	case "ActionEvent":
		n.Ended = false
		n.response(e, e.Reasoning, w)
		w.say(contracts.KindReply, "", spoken(e.Thought.Text()))
		e.call(w)
	case "ObservationEvent":
		n.observation(e, w)
	case "AgentErrorEvent":
		e.answer(w, contracts.Event{Status: contracts.StatusFailed, Text: e.Error.String()})
	case "UserRejectObservation":
		e.answer(w, contracts.Event{Status: contracts.StatusDenied, Text: e.Rejection})
	case "ACPToolCallEvent":
		e.acpCall(w)
	case "Condensation":
		w.emit(contracts.Event{Kind: contracts.KindCompaction})
	case "HookExecutionEvent":
		w.emit(contracts.Event{Kind: contracts.KindNotice, Name: "hook/" + e.Hook, Text: e.Reason})
	case "PauseEvent", "InterruptEvent":
		n.end(w, contracts.Event{State: contracts.StateInterrupted})
	case "ConversationErrorEvent":
		n.fail(e, w)
	case "ConversationStateUpdateEvent":
		n.update(e, w)
	}
}

// enter names the session. The server opens a stream with the whole state, which
// has the conversation's id. An id that came later would split the attempt.
func (n *normalizer) enter(e *event, out *contracts.Output) {
	if n.folder.ID != "" {
		out.Session(n.folder)
		if e.opensRun() {
			out.Session(contracts.Session{Alias: e.ID.String()})
		}
		return
	}
	if n.Stream != "" {
		return
	}
	n.Stream = e.ID.String()
	if e.Key == "full_state" {
		n.Stream = cmp.Or(jsonl.As[record](e.Value).ID.String(), n.Stream)
	}
	out.Session(contracts.Session{ID: n.Stream, Channel: channelStream})
}

// opensRun reports whether a stream may start with the event, and so be named after it.
func (e *event) opensRun() bool {
	return e.Kind == "SystemPromptEvent" || e.Kind == "MessageEvent" && e.Source == "user" || e.Kind == "ConversationStateUpdateEvent" && e.Value.String() == "running"
}

// criticFollowUp starts what the SDK's critic sends in the user's name.
const criticFollowUp = "The task appears incomplete (iteration "

func (n *normalizer) message(e *event, w emitter) {
	text := e.Message.Content.Text()
	switch {
	case e.Source == "agent":
		n.response(e, e.Message.Reasoning, w)
		// Text without a call hands the turn back. After an empty response the agent goes on.
		if text = spoken(text); text != "" {
			w.say(contracts.KindReply, "", text)
			n.end(w, contracts.Event{State: contracts.StateCompleted})
		}
	case e.Source != "user":
		w.say(contracts.KindInjection, e.Source, text)
	case strings.HasPrefix(text, criticFollowUp):
		w.say(contracts.KindInjection, "critic", text)
	default:
		n.Ended = false
		w.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
		w.say(contracts.KindInjection, "skill", e.Extended.Text())
	}
}

// response emits the response that an event came from. Its tokens are in the state.
func (n *normalizer) response(e *event, reasoning jsonl.Raw, w emitter) {
	// A stream with totals has told of the response already.
	if e.Response != "" && len(n.Spent) == 0 {
		w.emit(contracts.Event{Kind: contracts.KindResponse, Key: e.Response})
	}
	if len(reasoning) > len(`""`) {
		w.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
}

// spoken leaves out the reasoning that some models put before their text.
func spoken(text string) string {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}

func (n *normalizer) end(w emitter, outcome contracts.Event) {
	n.Ended, outcome.Kind = true, contracts.KindOutcome
	w.emit(outcome)
}

// fail ends a run with an error, whose code is a limit or the class of an exception.
func (n *normalizer) fail(e *event, w emitter) {
	outcome := contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseInfrastructure, Text: e.Code + ": " + e.Detail}
	switch e.Code {
	case "MaxIterationsReached", "MaxBudgetReached", "LLMContextWindowExceedError":
		outcome.State, outcome.Cause = contracts.StateStopped, contracts.CauseBudget
	case "LLMContentPolicyViolationError":
		outcome.Cause = contracts.CausePolicy
	}
	if strings.HasPrefix(e.Code, "LLM") || strings.HasPrefix(e.Detail, "litellm.") {
		w.say(contracts.KindProviderError, "", outcome.Text)
	}
	n.end(w, outcome)
}
