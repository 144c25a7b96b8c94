package copilot

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// response is one response of the model. Its usage and each chunk of its message are records of their own.
type response struct {
	// Request is the key of the provider's id for it.
	Request uint64 `json:",omitzero"`
	// Key, Revision, HasPrompt and Output are of its latest event. HasPrompt says that this has the prompt's tokens.
	Key       string `json:",omitzero"`
	Revision  int64  `json:",omitzero"`
	HasPrompt bool   `json:",omitzero"`
	Output    int64  `json:",omitzero"`

	AwaitsMessage bool   `json:",omitzero"`
	HasMessage    bool   `json:",omitzero"`
	HasCalls      bool   `json:",omitzero"`
	FinishReason  string `json:",omitzero"`
}

func (r *response) isOf(request string) bool {
	return contracts.KnownID(request) != "" && r.Request == keyOf(request)
}

// readUsage reads the tokens of one request. They usually come just before its message.
func (r *recordReader) readUsage(asked *request) {
	if strings.Contains(asked.Purpose, "compaction") {
		return // session.compaction_complete has them too
	}
	open := &r.actor.Response
	asked.RequestID = cmp.Or(asked.RequestID, asked.Accounting.ID)
	followsMessage := open.HasMessage && !open.HasPrompt && open.Request == 0
	if !open.isOf(asked.RequestID) && !followsMessage {
		// A request on the side, such as for a title, does not change how the step ends.
		*open = response{AwaitsMessage: true, HasMessage: open.HasMessage, HasCalls: open.HasCalls}
	}
	open.FinishReason = asked.FinishReason
	r.emitResponse(asked)
}

// emitResponse emits the agent's current response, or revises it if the record knows more of its tokens.
func (r *recordReader) emitResponse(asked *request) {
	open, usage := &r.actor.Response, asked.usage()
	r.actor.RequestFailed = false
	if contracts.KnownID(asked.RequestID) != "" {
		r.NamesRequests, open.Request = true, keyOf(asked.RequestID)
	}
	key := cmp.Or(open.Key, r.nextKey())
	isFirst := open.Revision == 0
	knowsMore := !open.HasPrompt && (usage.Input.Known || usage.Output.N > open.Output)
	// Without a key, a revision would count as another response.
	if !isFirst && (!knowsMore || contracts.KnownID(r.ID) == "") {
		return
	}
	model := cmp.Or(asked.Model, r.Model)
	r.Totals.addResponse(model, open, usage)
	open.Key, open.HasPrompt, open.Output = key, usage.Input.Known, usage.Output.N
	open.Revision++
	r.emit(contracts.Event{Kind: contracts.KindResponse, Key: key, Revision: open.Revision, Model: model, Usage: usage})
}

func (r *recordReader) readCompaction() {
	d := &r.Data
	isRecorded := d.Compaction != nil && d.Compaction.Input.N > 0
	if isRecorded {
		model := cmp.Or(d.Compaction.Model, d.Model, r.Model)
		r.Totals.addCompaction(model, d.Compaction.tokens)
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: d.Compaction.usage()})
	}
	if d.Success != nil && !*d.Success {
		r.emitNotice("compaction-failed", d.Error.String())
		return
	}
	r.emit(contracts.Event{Kind: contracts.KindCompaction, SideRequest: !isRecorded})
}
