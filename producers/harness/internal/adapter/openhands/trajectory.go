package openhands

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

// trajectory reads the V0 events of one run.
type trajectory struct {
	*v0State
	out        *contracts.Output
	accounting completion.Accounting
	// listed holds the run's own list of responses, if it has one. Unlike the
	// events, it has those that made no call.
	listed map[string]completion.Tokens
	// seen holds the responses that have been emitted for an event.
	seen map[string]bool
}

func newTrajectory(v0 *v0State, session contracts.Session, out *contracts.Output) *trajectory {
	session.Channel = channelV0
	out.Session(session)
	return &trajectory{v0State: v0, out: out, listed: map[string]completion.Tokens{}, seen: map[string]bool{}}
}

func (n *normalizer) readV0Event(e v0Event, out *contracts.Output) {
	newTrajectory(&n.V0, n.folder, out).readEvent(&e)
}

func readTrajectory(history []jsonl.Raw, session contracts.Session, out *contracts.Output) {
	if session.ID == "" {
		session.ID = out.ContentKey()
	}
	newTrajectory(new(v0State), session, out).read(history, nil)
}

func (t *trajectory) read(history []jsonl.Raw, listed []responseUsage) {
	var elements []jsonl.Raw
	for _, element := range history {
		// Evaluations of 2024 pair each action with its observation.
		if element.IsArray() {
			elements = append(elements, jsonl.As[[]jsonl.Raw](element)...)
		} else {
			elements = append(elements, element)
		}
	}
	var run []completion.Tokens
	events := make([]v0Event, len(elements))
	for i, element := range elements {
		events[i] = decodeV0Event(element)
		run = append(run, events[i].ToolCall.Response.Tokens())
	}
	for _, r := range listed {
		t.listed[r.Response] = r.Tokens
		run = append(run, r.Tokens)
	}
	t.accounting = completion.AccountingFor(run...)
	for i, element := range elements {
		if element != nil {
			t.out.Element(element)
			t.readEvent(&events[i])
		}
	}
}

// emitResponse emits the response that an action came from. A plain message does not name its response.
func (t *trajectory) emitResponse(e *v0Event, em emitter) {
	r := &e.ToolCall.Response
	tokens, ok := t.listed[r.ID]
	if len(t.listed) > 0 && (!ok || r.ID == "") {
		return
	}
	if !t.seen[r.ID] {
		t.seen[r.ID] = r.ID != ""
		em.emit(contracts.Event{Kind: contracts.KindResponse, Model: r.Model, Usage: t.accounting.Usage(cmp.Or(tokens, r.Tokens())), Key: r.ID})
	}
	// Later versions put running totals on each action, which cover plain messages too.
	if m := &e.Metrics; len(t.listed) == 0 && m.totalTokens() > 0 {
		em.emit(contracts.Event{Kind: contracts.KindUsage, Usage: t.accounting.Usage(m.Total), Cumulative: true, Key: "total", Revision: m.totalTokens()})
		if completion.IsCost(m.Cost) {
			em.emit(contracts.Event{Kind: contracts.KindCost, Value: &m.Cost, Key: "total", Revision: m.totalTokens()})
		}
	}
}
