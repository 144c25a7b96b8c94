package opencode

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ebo/ebo/contracts"
)

// userMessage is what the parts of the latest user message need to know.
type userMessage struct {
	ID      string
	Created contracts.Time
	// Prompt is the id of the part that is the prompt.
	Prompt string
	// Shell is set for a command that the user ran, and AutoCompaction for a compaction that the agent goes on after.
	Shell, AutoCompaction bool
}

// assistantMessage is what the parts of the latest assistant message need to know.
type assistantMessage struct {
	ID, Model          string
	Created, Completed contracts.Time
	// FirstUsage describes the first counts of tokens that were seen for the message.
	FirstUsage string
	// Summary is set for a compaction's response. RefusedBy is set once a refusal has ended the turn.
	Summary, HasCalls bool
	RefusedBy         contracts.Denier
}

// begin makes a message the one that the next parts belong to. A row that has changed is read again.
func (r *reader) begin(m *message) {
	created := m.Time.Created
	if created >= max(r.User.Created, r.Assistant.Created) {
		r.Copying = created != 0 && created < r.Created
	}
	switch cmp.Or(m.Role, m.Type) {
	case "user":
		if m.ID != r.User.ID && created >= r.User.Created {
			r.User = userMessage{ID: m.ID, Created: created}
		}
	case "assistant", "compaction":
		r.beginAssistant(m.ID)
		a := &r.Assistant
		a.Model = contracts.Clip(cmp.Or(m.ModelID, m.Model.ID, a.Model), 256)
		a.Created, a.Completed, a.Summary = created, m.Time.Completed, string(m.Summary) == "true"
		r.out.Session(contracts.Session{Model: a.Model})
	}
}

func (r *reader) beginAssistant(id string) {
	if id != r.Assistant.ID {
		r.Assistant = assistantMessage{ID: id, Model: r.Assistant.Model}
	}
}

func (r *reader) readMessage(m *message) {
	r.out.Type("message/" + cmp.Or(m.Role, m.Type))
	r.begin(m)
	if m.Role == "" {
		r.readMessageV2(m)
		return
	}
	if m.Role != "assistant" {
		return
	}
	if m.Tokens.reported() {
		r.emitResponse(m.Tokens)
	}
	r.emitCost(m.ID, m.Cost)
	if m.Error.occurred() {
		r.emitFailure(m.ID, m.Error, m.Time.ended())
	}
}

// emitResponse emits the current message's response. A message and its step-finish part have the same
// tokens, and count once. If it has several steps, it has only the last one's tokens.
func (r *reader) emitResponse(t tokens) {
	a, usage := &r.Assistant, t.usage(r.Version)
	key, counts := a.ID, fmt.Sprint(usage.Input.N, usage.CacheRead.N, usage.CacheWrite.N, usage.Output.N)
	a.FirstUsage = cmp.Or(a.FirstUsage, counts)
	if counts != a.FirstUsage {
		key += " " + counts
	}
	r.emit(contracts.Event{Kind: contracts.KindResponse, Model: a.Model, Usage: usage, Time: a.Created, Key: key, Revision: 1})
}

// emitUnfinishedResponse emits a response that has begun. It stays without tokens if it never ends.
func (r *reader) emitUnfinishedResponse() {
	if a := &r.Assistant; a.FirstUsage == "" {
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: a.Model, Usage: contracts.Usage{NotFinal: true}, Time: a.Created, Key: a.ID})
	}
}

// emitCost leaves out a cost of zero, which OpenCode writes for a model that it has no prices for. A message's cost grows with its steps.
func (r *reader) emitCost(key string, usd float64) {
	if a := &r.Assistant; usd > 0 {
		r.emit(contracts.Event{Kind: contracts.KindCost, Model: a.Model, Value: &usd, Time: a.Created, Key: key, Revision: int64(math.Min(usd, 1e6) * 1e9)})
	}
}

func (r *reader) emitFailure(key string, f failure, at contracts.Time) {
	outcome := contracts.Event{Kind: contracts.KindOutcome, Text: f.text(), Time: at, Key: key, Revision: 1}
	switch {
	case f.aborted():
		outcome.State = contracts.StateInterrupted
	case f.kind() == "MessageOutputLengthError":
		outcome.State, outcome.Cause = contracts.StateStopped, contracts.CauseBudget
	default:
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Model: r.Assistant.Model, Text: f.text(), Time: at, Key: key})
		outcome.State, outcome.Cause = contracts.StateFailed, contracts.CauseInfrastructure
	}
	r.emit(outcome)
}

// emitEnd emits the outcome of the turn, if a step that finished for this reason ends it.
func (r *reader) emitEnd(reason string) {
	a := &r.Assistant
	e := contracts.Event{Kind: contracts.KindOutcome, Time: a.Completed, Key: a.ID}
	switch {
	case a.RefusedBy == contracts.DeniedByPerson:
		e.State, e.Text = contracts.StateInterrupted, "a call was refused"
	case a.RefusedBy != "":
		e.State, e.Cause, e.Text = contracts.StateStopped, contracts.CausePolicy, "a call needed a permission that nobody could give"
	case a.HasCalls || a.Summary && r.User.AutoCompaction:
		// Some providers finish a step with calls as they do the last one.
		return
	case reason == "length":
		e.State, e.Cause, e.Text = contracts.StateStopped, contracts.CauseBudget, "the response reached its token limit"
	case reason == "content-filter":
		e.State, e.Cause, e.Text = contracts.StateStopped, contracts.CausePolicy, "the provider filtered the response"
	case reason == "stop":
		e.State = contracts.StateCompleted
	default:
		return
	}
	r.emit(e)
}
