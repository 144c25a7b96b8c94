package copilot

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

func (r *recordReader) readUserMessage() {
	d := &r.Data
	origin, _, _ := strings.Cut(d.Source, "-")
	isAsked := origin == "" || origin == "user" || origin == "command" || origin == "schedule" || origin == "agent" && r.agent() != ""
	switch {
	case d.IsContinuation:
		r.emitInjection("autopilot", cmp.Or(d.Content, d.Transformed))
	case !isAsked:
		r.emitInjection(origin, cmp.Or(d.Content, d.Transformed))
	default:
		if r.agent() == "" {
			r.claimStream()
		}
		r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: d.Content})
	}
}

// readAssistantMessage reads a response, or one chunk of it.
func (r *recordReader) readAssistantMessage() {
	d := &r.Data
	open := &r.actor.Response
	// When a command in the background ends, the harness reads its output with a call that it writes in the model's name.
	if r.NamesRequests && d.request == (request{}) && d.Content == "" && !open.AwaitsMessage {
		for _, call := range d.Requests {
			r.Calls.Put(keyOf(call.Call), openCall{NotByModel: true, Shell: shellOf(call.Arguments)})
		}
		return
	}
	if !open.AwaitsMessage && d.Chunk == 0 && !open.isOf(d.RequestID) {
		*open = response{}
	}
	if len(d.Reasoning) > len(`""`) || len(d.Opaque) > len(`""`) {
		r.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	if strings.TrimSpace(d.Content) != "" {
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: d.Content})
	}
	r.emitResponse(&d.request)
	open.AwaitsMessage, open.HasMessage = false, true
	for _, call := range d.Requests {
		open.HasCalls = true
		r.emitCall(call, openCall{})
	}
	if !r.MarksSteps {
		r.endStep()
	}
}

func (r *recordReader) readNotification() {
	kind := &r.Data.Kind
	r.emitInjection(cmp.Or(kind.Type, "notification"), r.Data.Content)
	if kind.Exit.Known {
		r.emitBackgroundResult(r.Shells.Get(keyOf(kind.Shell)), kind.Exit, "")
	}
}
