package openhands

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

// trajectory reads the V0 events of one run.
type trajectory struct {
	*v0Progress
	out     *contracts.Output
	buckets completion.Buckets
	// listed holds the run's own list of responses, if it has one. Unlike the
	// events, it has those that made no call.
	listed map[string]completion.Tokens
	// seen marks the responses that an event has told of.
	seen map[string]bool
}

func newTrajectory(progress *v0Progress, session contracts.Session, out *contracts.Output) *trajectory {
	session.Channel = channelV0
	out.Session(session)
	return &trajectory{v0Progress: progress, out: out, listed: map[string]completion.Tokens{}, seen: map[string]bool{}}
}

func (n *normalizer) looseV0(e v0Event, out *contracts.Output) {
	newTrajectory(&n.V0, n.folder, out).event(&e)
}

func readTrajectory(history []jsonl.Raw, session contracts.Session, out *contracts.Output) {
	if session.ID == "" {
		session.ID = out.ContentKey()
	}
	newTrajectory(new(v0Progress), session, out).read(history, nil)
}

func (t *trajectory) read(history []jsonl.Raw, listed []spending) {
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
		events[i] = v0EventOf(element)
		run = append(run, events[i].ToolCall.Response.Tokens())
	}
	for _, r := range listed {
		t.listed[r.Response] = r.Tokens
		run = append(run, r.Tokens)
	}
	t.buckets = completion.BucketsFor(run...)
	for i, element := range elements {
		if element != nil {
			t.out.Element(element)
			t.event(&events[i])
		}
	}
}

// response emits the response that an action came from. A plain message does not name its own.
func (t *trajectory) response(e *v0Event, w emitter) {
	r := &e.ToolCall.Response
	tokens, ok := t.listed[r.ID]
	if len(t.listed) > 0 && (!ok || r.ID == "") {
		return
	}
	if !t.seen[r.ID] {
		t.seen[r.ID] = r.ID != ""
		w.emit(contracts.Event{Kind: contracts.KindResponse, Model: r.Model, Usage: t.buckets.Usage(cmp.Or(tokens, r.Tokens())), Key: r.ID})
	}
	// Later versions put running totals on each action, which cover plain messages too.
	if m := &e.Metrics; len(t.listed) == 0 && m.spent() > 0 {
		w.emit(contracts.Event{Kind: contracts.KindUsage, Usage: t.buckets.Usage(m.Total), Cumulative: true, Key: "total", Revision: m.spent()})
		if completion.Priced(m.Cost) {
			w.emit(contracts.Event{Kind: contracts.KindCost, Value: &m.Cost, Key: "total", Revision: m.spent()})
		}
	}
}
