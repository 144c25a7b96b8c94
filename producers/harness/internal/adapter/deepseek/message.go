package deepseek

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func (r reading) userMessage() {
	m := r.Data.body()
	e := contracts.Event{Kind: contracts.KindPrompt, Text: m.Content.Text()}
	if from := m.Source; !r.asks(from) {
		e.Kind, e.Name = contracts.KindInjection, cmp.Or(from.Plugin, strings.TrimPrefix(from.Kind, "plugin:"))
	}
	r.Data.Turn = 0 // only steering/message has one, and an upgrade drops it
	r.emit(e)
}

// asks reports whether a message is from the user, or from the agent that a subagent works for.
func (r reading) asks(from source) bool {
	if from.Kind == "agent-message" {
		return from.Sender != "" && from.Sender == r.Parents.get(keyOf(r.session, ""))
	}
	return from.Kind == "user" || from.Kind == "coordinator"
}

// command reads a slash command. A goal is what the user asked, though the
// model hears of it only in messages of the harness's.
func (r reading) command() {
	args := strings.TrimSpace(r.Data.Args)
	controls := []string{"", "clear", "pause", "resume", "edit"}
	if r.Data.Name == "goal" && !slices.Contains(controls, strings.ToLower(args)) {
		r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: args})
		return
	}
	r.emit(contracts.Event{Kind: contracts.KindNotice, Name: "/" + r.Data.Name, Text: args})
}

// assistantMessage leaves the calls to their own events, which are written only for those that start.
func (r reading) assistantMessage() {
	r.Streams.take(keyOf(r.session, "")) // its chunks repeat it, usage included
	m := r.Data.body()
	model := cmp.Or(m.Source.Model, r.Data.Provenance.Model)
	r.Models.put(keyOf(r.session, ""), model)
	r.out.Session(contracts.Session{Model: model})
	r.emit(contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: r.Data.Usage.tokens()})
	var said []string
	reasoned := false
	for _, b := range jsonl.As[[]block](m.Content) {
		r.out.Type("block/" + b.Type)
		reasoned = reasoned || b.Type == "reasoning"
		if b.Type == "text" {
			said = append(said, b.Text.String())
		}
	}
	if reasoned {
		r.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	if text := strings.Join(said, "\n"); strings.TrimSpace(text) != "" {
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
}

func (r reading) compaction() {
	if r.Data.Usage != nil {
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: r.Data.Model, Usage: r.Data.Usage.tokens()})
	}
	r.emit(contracts.Event{Kind: contracts.KindCompaction, Text: r.Data.Summary.Text(), SideRequest: r.Data.Usage == nil})
}

func (r reading) turnEnd() {
	why := jsonl.As[reason](r.Data.Reason)
	e := contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateUnknown, Text: why.Kind}
	switch {
	case why.Kind == "completed":
		e.State, e.Text = contracts.StateCompleted, ""
	case why.Kind == "error":
		e.State, e.Cause = contracts.StateFailed, contracts.CauseInfrastructure
		e.Text = cmp.Or(why.Error.Message, why.Failure.Message, why.Message)
	case why.Kind == "max-tokens":
		e.State, e.Cause = contracts.StateStopped, contracts.CauseBudget
	case why.Kind == "blocked", why.Kind == "aborted" && why.Reason.Kind == "hook":
		e.State, e.Cause = contracts.StateStopped, contracts.CausePolicy
	case why.Kind == "aborted", why.Kind == "disposed": // an upgrade calls both aborted
		e.State, e.Text = contracts.StateInterrupted, "aborted"
	case why.Kind == "interrupted":
		e.State = contracts.StateInterrupted
	case why.Kind == "forked": // closes a turn that was copied while the parent went on with it
		return
	}
	r.emit(e)
}
