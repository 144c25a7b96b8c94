package pi

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type normalizer struct {
	// Fallback is the id in the file's name, which names the session if no header does.
	Fallback string
	// Forked is when a fork was made, for as long as its entries are older than that.
	Forked contracts.Time
	Model  string
	// Turn identifies the latest prompt, and Outcomes counts the ways it has seemed to end.
	Turn     string
	Outcomes int64
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(data, &r); err != nil {
		return err
	}
	out.Type(r.Type)
	// Both channels have the same header, so only what follows it tells them apart.
	switch {
	case r.Type == "session":
		n.header(&r, out)
		return nil
	case slices.Contains(entryTypes, r.Type):
		out.Session(contracts.Session{ID: n.Fallback, Channel: channelSession})
	case slices.Contains(eventTypes, r.Type):
		out.Session(contracts.Session{ID: n.Fallback, Channel: channelJSON})
	}
	if r.Type == "entry_appended" {
		r = jsonl.As[record](r.Entry)
		out.Type(r.Type)
	}
	n.entry(&r, out).read()
	return nil
}

func (n *normalizer) header(r *record, out *contracts.Output) {
	parent := cmp.Or(r.ParentSession, r.BranchedFrom)
	out.Session(contracts.Session{ID: cmp.Or(r.ID, n.Fallback), Dir: r.Cwd, Model: r.ModelID, ForkOf: sessionInName(parent)})
	*n = normalizer{Model: r.ModelID}
	if parent != "" {
		n.Forked = r.Timestamp
	}
}

// entry is one record being turned into events.
type entry struct {
	*normalizer
	r         *record
	out       *contracts.Output
	inherited bool
	parts     int
}

func (n *normalizer) entry(r *record, out *contracts.Output) *entry {
	// A fork copies history unmarked, but with its times. The first layout keeps
	// only those of the messages, and stamps the entries around them anew.
	written := cmp.Or(r.Message.Timestamp, r.Timestamp)
	if written >= n.Forked {
		n.Forked = 0
	}
	return &entry{normalizer: n, r: r, out: out, inherited: written != 0 && n.Forked != 0}
}

func (e *entry) read() {
	switch r := e.r; r.Type {
	case "message", "message_end": // the other events of JSON mode repeat the message, usage included
		e.message()
	case "model_change":
		e.use(r.ModelID)
	case "compaction":
		e.compaction(r)
	case "compaction_end", "auto_compaction_end":
		if r.Result.IsObject() {
			result := jsonl.As[record](r.Result)
			e.compaction(&result)
		}
	case "branch_summary":
		e.sideRequest(e.Model, r.Usage)
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: r.Type, Text: r.Summary.String()})
	case "custom_message":
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: r.CustomType, Text: r.Content.Text()})
	case "usage":
		e.sideRequest(r.Model, r.Usage)
	case "agent_settled":
		if r.Aborted {
			e.end(contracts.StateInterrupted, "", "")
		}
	}
}

func (e *entry) use(model string) {
	e.Model = cmp.Or(model, e.Model)
	e.out.Session(contracts.Session{Model: model})
}

func (e *entry) compaction(r *record) {
	e.sideRequest(e.Model, r.Usage)
	e.emit(contracts.Event{Kind: contracts.KindCompaction, Text: r.Summary.String(), SideRequest: !r.Usage.reported()})
}

// sideRequest counts a request that has no message, where its usage was recorded.
func (e *entry) sideRequest(model string, u usage) {
	if u.reported() {
		e.response(model, u)
	}
}

func (e *entry) response(model string, u usage) {
	e.emit(contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: u.tokens()})
	// Pi writes a cost of zero for a model that it has no prices for.
	if u.Cost.Total > 0 {
		e.emit(contracts.Event{Kind: contracts.KindCost, Model: model, Value: &u.Cost.Total})
	}
}

// end says how the turn has ended so far. Nothing tells whether a failed request
// will be retried, so a later outcome of the same turn takes this one's place.
func (e *entry) end(state contracts.State, cause contracts.Cause, text string) {
	e.Outcomes++
	e.emit(contracts.Event{Kind: contracts.KindOutcome, State: state, Cause: cause, Text: text, Key: e.Turn, Revision: e.Outcomes})
}

func (e *entry) emit(event contracts.Event) {
	event.Time = cmp.Or(e.r.Timestamp, e.r.Message.Timestamp)
	event.NativeID, event.NativeParent, event.Inherited = e.r.ID, e.r.ParentID, e.inherited
	if event.Key == "" && e.r.ID != "" {
		event.Key = e.r.ID + "/" + strconv.Itoa(e.parts)
	}
	e.parts++
	e.out.Emit(event)
}
