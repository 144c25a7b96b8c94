package pi

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type normalizer struct {
	// IDFromName is the id in the file's name, which names the session if no header does.
	IDFromName string
	// ForkTime is the time at which the session was forked. It is reset at the first entry that is not older than that.
	ForkTime contracts.Time
	Model    string
	// Turn identifies the latest prompt.
	Turn string
	// Outcomes counts the outcomes that have been emitted for the turn. Each one replaces the one before.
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
		n.readHeader(&r, out)
		return nil
	case slices.Contains(entryTypes, r.Type):
		out.Session(contracts.Session{ID: n.IDFromName, Channel: channelSession})
	case slices.Contains(eventTypes, r.Type):
		out.Session(contracts.Session{ID: n.IDFromName, Channel: channelJSON})
	}
	if r.Type == "entry_appended" {
		r = jsonl.As[record](r.Entry)
		out.Type(r.Type)
	}
	n.newEntryReader(&r, out).read()
	return nil
}

func (n *normalizer) readHeader(r *record, out *contracts.Output) {
	parent := cmp.Or(r.ParentSession, r.BranchedFrom)
	out.Session(contracts.Session{ID: cmp.Or(r.ID, n.IDFromName), Dir: r.Cwd, Model: r.ModelID, ForkOf: sessionInName(parent)})
	*n = normalizer{Model: r.ModelID}
	if parent != "" {
		n.ForkTime = r.Timestamp
	}
}

// entryReader turns one record into events.
type entryReader struct {
	*normalizer
	record    *record
	out       *contracts.Output
	inherited bool
	emitted   int
}

func (n *normalizer) newEntryReader(r *record, out *contracts.Output) *entryReader {
	// A fork copies history without marking it, but keeps its times. The first layout keeps only the times of the
	// messages, and gives new times to the entries around them.
	written := cmp.Or(r.Message.Timestamp, r.Timestamp)
	if written >= n.ForkTime {
		n.ForkTime = 0
	}
	return &entryReader{normalizer: n, record: r, out: out, inherited: written != 0 && n.ForkTime != 0}
}

func (e *entryReader) read() {
	switch r := e.record; r.Type {
	case "message", "message_end": // the other events of JSON mode repeat the message, usage included
		e.readMessage()
	case "session_info", "session_info_changed":
		e.out.Session(contracts.Session{Title: r.Name})
	case "model_change":
		e.setModel(r.ModelID)
	case "compaction":
		e.emitCompaction(r)
	case "compaction_end", "auto_compaction_end":
		if r.Result.IsObject() {
			result := jsonl.As[record](r.Result)
			e.emitCompaction(&result)
		}
	case "branch_summary":
		e.emitSideRequest(e.Model, r.Usage)
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: r.Type, Text: r.Summary.String()})
	case "custom_message":
		e.emit(contracts.Event{Kind: contracts.KindInjection, Name: r.CustomType, Text: r.Content.Text()})
	case "usage":
		e.emitSideRequest(r.Model, r.Usage)
	case "agent_settled":
		if r.Aborted {
			e.emitOutcome(contracts.StateInterrupted, "", "")
		}
	}
}

func (e *entryReader) setModel(model string) {
	e.Model = cmp.Or(model, e.Model)
	e.out.Session(contracts.Session{Model: model})
}

func (e *entryReader) emitCompaction(r *record) {
	e.emitSideRequest(e.Model, r.Usage)
	e.emit(contracts.Event{Kind: contracts.KindCompaction, Text: r.Summary.String(), SideRequest: !r.Usage.reported()})
}

// emitSideRequest emits a response for a request that has no message, if its usage was recorded.
func (e *entryReader) emitSideRequest(model string, u usage) {
	if u.reported() {
		e.emitResponse(model, u)
	}
}

func (e *entryReader) emitResponse(model string, u usage) {
	e.emit(contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: u.tokens()})
	// Pi writes a cost of zero for a model that it has no prices for.
	if u.Cost.Total > 0 {
		e.emit(contracts.Event{Kind: contracts.KindCost, Model: model, Value: &u.Cost.Total})
	}
}

// emitOutcome emits the turn's outcome so far. Nothing shows whether a failed request will be retried, so a later outcome of
// the same turn replaces this one.
func (e *entryReader) emitOutcome(state contracts.State, cause contracts.Cause, text string) {
	e.Outcomes++
	e.emit(contracts.Event{Kind: contracts.KindOutcome, State: state, Cause: cause, Text: text, Key: e.Turn, Revision: e.Outcomes})
}

func (e *entryReader) emit(event contracts.Event) {
	event.Time = cmp.Or(e.record.Timestamp, e.record.Message.Timestamp)
	event.NativeID, event.NativeParent, event.Inherited = e.record.ID, e.record.ParentID, e.inherited
	if event.Key == "" && e.record.ID != "" {
		event.Key = e.record.ID + "/" + strconv.Itoa(e.emitted)
	}
	e.emitted++
	e.out.Emit(event)
}
