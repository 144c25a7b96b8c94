package deepseek

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func (r eventReader) readUserMessage() {
	m := r.Data.body()
	e := contracts.Event{Kind: contracts.KindPrompt, Text: m.Content.Text()}
	if from := m.Source; !r.isPrompt(from) {
		e.Kind, e.Name = contracts.KindInjection, cmp.Or(from.Plugin, strings.TrimPrefix(from.Kind, "plugin:"))
	}
	r.Data.Turn = 0 // keep the turn out of the key: only steering/message has one, and an upgrade drops it
	r.emit(e)
}

// isPrompt reports whether a message is from the user, or from the agent that a subagent works for.
func (r eventReader) isPrompt(from messageSource) bool {
	if from.Kind == "agent-message" {
		return from.Sender != "" && from.Sender == r.Parents.Get(keyOf(r.session, ""))
	}
	return from.Kind == "user" || from.Kind == "coordinator"
}

// readCommand reads a slash command. A goal counts as the user's prompt, although the model sees it only in messages from
// the harness.
func (r eventReader) readCommand() {
	args := strings.TrimSpace(r.Data.Args)
	controls := []string{"", "clear", "pause", "resume", "edit"}
	if r.Data.Name == "goal" && !slices.Contains(controls, strings.ToLower(args)) {
		r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: args})
		return
	}
	r.emit(contracts.Event{Kind: contracts.KindNotice, Name: "/" + r.Data.Name, Text: args})
}

// readAssistantMessage emits a response and its text. It skips the calls, because each call that starts has its own event.
func (r eventReader) readAssistantMessage() {
	r.Responses.Take(keyOf(r.session, "")) // the chunks repeat this message, including its usage
	m := r.Data.body()
	model := cmp.Or(m.Source.Model, r.Data.Provenance.Model)
	r.Models.Put(keyOf(r.session, ""), model)
	r.out.Session(contracts.Session{Model: model})
	r.emit(contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: r.Data.Usage.tokens()})
	var texts []string
	reasoned := false
	for _, b := range jsonl.As[[]block](m.Content) {
		r.out.Type("block/" + b.Type)
		reasoned = reasoned || b.Type == "reasoning"
		if b.Type == "text" {
			texts = append(texts, b.Text.String())
		}
	}
	if reasoned {
		r.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	if text := strings.Join(texts, "\n"); strings.TrimSpace(text) != "" {
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
}

func (r eventReader) readCompaction() {
	if r.Data.Usage != nil {
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: r.Data.Model, Usage: r.Data.Usage.tokens()})
	}
	r.emit(contracts.Event{Kind: contracts.KindCompaction, Text: r.Data.Summary.Text(), SideRequest: r.Data.Usage == nil})
}

func (r eventReader) readTurnEnd() {
	reason := jsonl.As[endReason](r.Data.Reason)
	e := contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateUnknown, Text: reason.Kind}
	switch {
	case reason.Kind == "completed":
		e.State, e.Text = contracts.StateCompleted, ""
	case reason.Kind == "error":
		e.State, e.Cause = contracts.StateFailed, contracts.CauseInfrastructure
		e.Text = cmp.Or(reason.Error.Message, reason.Failure.Message, reason.Message)
	case reason.Kind == "max-tokens":
		e.State, e.Cause = contracts.StateStopped, contracts.CauseBudget
	case reason.Kind == "blocked", reason.Kind == "aborted" && reason.Reason.Kind == "hook":
		e.State, e.Cause = contracts.StateStopped, contracts.CausePolicy
	case reason.Kind == "aborted", reason.Kind == "disposed": // an upgrade of the log renames both to "aborted"
		e.State, e.Text = contracts.StateInterrupted, "aborted"
	case reason.Kind == "interrupted": // written later, to close a turn that a crash left open
		e.State, e.Cause = contracts.StateInterrupted, contracts.CauseInfrastructure
	case reason.Kind == "forked":
		// This only closes the copy of a turn that the parent continued.
		return
	}
	r.emit(e)
}
