package codex

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

const maxStarted = 256

// itemStream reads the items of exec and of the app server.
type itemStream struct {
	// Started holds the ids of calls that have started and not completed. Some items complete without having started.
	Started []string `json:",omitzero"`
}

func (s *itemStream) start(it *item, out emitter) {
	// A search has no query until it completes.
	if call, ok := it.call(); ok && call.Action != contracts.ActionWeb {
		s.Started = appendBounded(s.Started, it.ID, maxStarted)
		out.emit(call)
	}
}

func (s *itemStream) complete(it *item, out emitter) {
	if call, ok := it.call(); ok {
		if i := slices.Index(s.Started, it.ID); i >= 0 {
			s.Started = slices.Delete(s.Started, i, i+1)
		} else {
			out.emit(call)
		}
		out.emit(it.result(call))
	}
	switch foldName(it.Type) {
	case "usermessage":
		out.emit(contracts.Event{Kind: contracts.KindPrompt, NativeID: it.ID, Text: it.Content.Text()})
	case "agentmessage":
		out.emit(contracts.Event{Kind: contracts.KindReply, NativeID: it.ID, Text: it.Text.String()})
	case "reasoning":
		out.emit(contracts.Event{Kind: contracts.KindReasoning, NativeID: it.ID})
	case "contextcompaction":
		out.emit(contracts.Event{Kind: contracts.KindCompaction, NativeID: it.ID, SideRequest: true})
	case "error":
		out.emit(contracts.Event{Kind: contracts.KindNotice, Name: "warning", Text: it.Message.String()})
	case "subagentactivity":
		if it.Kind == "started" { // the call that started the subagent has no item
			out.emit(contracts.Event{Kind: contracts.KindCall, Call: it.ID, Tool: toolSpawn, Action: contracts.ActionDelegate, Input: []byte(it.AgentPath)})
			out.emit(contracts.Event{Kind: contracts.KindResult, Call: it.ID, Status: contracts.StatusOK})
		}
	}
	for _, e := range it.delegations() {
		out.emit(e)
	}
}

// execReader reads the output of "codex exec --json".
type execReader struct {
	Items itemStream `json:",omitzero"`
}

func (x *execReader) read(r *record, output *contracts.Output) {
	out := emitter{Output: output}
	it := cmp.Or(r.Item, &item{})
	out.Type(qualifiedType(r.Type, it.Type))
	switch r.Type {
	case "thread.started":
		x.Items.Started = nil // each process numbers its items from 0
		out.Session(contracts.Session{ID: r.ThreadID, Channel: channelExec})
		out.emit(contracts.Event{Kind: contracts.KindStart})
	case "item.started":
		x.Items.start(it, out)
	case "item.completed":
		x.Items.complete(it, out)
	case "error":
		out.emit(errorInfo{Message: r.Message.String()}.providerError())
	case "turn.failed":
		out.emit(parseError(r.Error).outcome())
	case "turn.completed":
		// The usage is the thread's total so far, earlier processes included.
		if r.Usage.sum() > 0 {
			out.emit(contracts.Event{Kind: contracts.KindUsage, Usage: r.Usage.usage(), Key: "thread", Revision: r.Usage.sum()})
		}
		out.emit(completedOutcome())
	default:
		return
	}
	out.Session(contracts.Session{Channel: channelExec})
}
