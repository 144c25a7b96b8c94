package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

const maxThreads = 128

// appServer reads JSON-RPC messages, in which threads interleave.
type appServer struct {
	Items   itemStream `json:",omitzero"`
	Threads []served   `json:",omitzero"` // the latest last
	// Itemised is set once a compaction came as an item, which thread/compacted repeats.
	Itemised bool `json:",omitzero"`
}

// served is what is known of one thread.
type served struct {
	ID     string
	Parent string       `json:",omitzero"`
	Model  string       `json:",omitzero"`
	Tier   string       `json:",omitzero"`
	Tokens meter        `json:",omitzero"`
	Total  runningTotal `json:",omitzero"`
	// Opened lasts until the first turn. Usage that comes in that time is a
	// resumed or forked thread's earlier one.
	Opened bool `json:",omitzero"`
}

// thread returns a thread's entry, which is valid until the next call.
func (a *appServer) thread(id string) (t *served, known bool) {
	entry := served{ID: id}
	i := slices.IndexFunc(a.Threads, func(t served) bool { return t.ID == id })
	if i >= 0 {
		entry = a.Threads[i]
		a.Threads = slices.Delete(a.Threads, i, i+1)
	}
	a.Threads = remember(a.Threads, entry, maxThreads)
	return &a.Threads[len(a.Threads)-1], i >= 0
}

func (a *appServer) read(r *record, output *contracts.Output) {
	p := cmp.Or(r.Params, r.Result, &params{})
	it := cmp.Or(p.Item, &item{})
	out := sink{Output: output, time: cmp.Or(r.Emitted, p.Completed, p.Started, p.Turn.Completed), turn: cmp.Or(p.TurnID, p.Turn.ID)}
	out.Type(nested(cmp.Or(r.Method, "reply"), it.Type))
	out.Session(contracts.Session{Channel: channelAppServer})
	// Only a reply that starts, resumes or forks a thread names a model beside it.
	if p.Thread.ID != "" && (r.Method == "thread/started" || p.Model != "") {
		a.open(p, out)
	} else if p.ThreadID != "" && (strings.HasPrefix(r.Method, "item/") || slices.Contains(turnMethods, r.Method)) {
		a.notify(r.Method, p, it, out)
	}
}

func (a *appServer) open(p *params, out sink) {
	s := p.Thread.session(p.Thread.ID, p.Thread.Source)
	t, known := a.thread(s.ID)
	t.Parent, t.Model, t.Tier = cmp.Or(s.Parent, t.Parent), cmp.Or(p.Model, p.Thread.Model, t.Model), cmp.Or(p.Tier, t.Tier)
	s.Parent, s.Model, s.Dir = t.Parent, t.Model, cmp.Or(s.Dir, p.Dir)
	out.Session(s)
	if !known {
		t.Opened, out.time = true, cmp.Or(out.time, p.Thread.Created)
		out.emit(contracts.Event{Kind: contracts.KindStart})
	}
}

// turnMethods are the notifications, other than those of items, that tell of a thread's work.
var turnMethods = []string{
	"thread/tokenUsage/updated", "turn/started", "turn/completed", "thread/compacted", "model/rerouted", "error", "warning",
}

func (a *appServer) notify(method string, p *params, it *item, out sink) {
	t, _ := a.thread(p.ThreadID)
	out.Session(contracts.Session{ID: t.ID, Parent: t.Parent, Model: t.Model})
	switch method {
	case "turn/started":
		t.Opened = false
	case "item/started", "item/completed":
		t.Opened = false
		a.item(method, it, *t, out)
	case "item/commandExecution/requestApproval":
		out.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: p.ItemID, Tool: toolShell})
	case "item/fileChange/requestApproval":
		out.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: p.ItemID, Tool: toolPatch})
	case "item/permissions/requestApproval":
		out.emit(contracts.Event{Kind: contracts.KindPermissionRequest, Call: p.ItemID, Tool: "request_permissions"})
	case "thread/tokenUsage/updated":
		s := snapshot{p.TokenUsage.Total, p.TokenUsage.Last}
		if t.Tokens.moved(s) && !t.Opened {
			out.emit(s.response(t.Model, t.Tier))
			t.Total.add(s, true, out)
		}
	case "thread/compacted":
		if !a.Itemised {
			out.emit(contracts.Event{Kind: contracts.KindCompaction, SideRequest: true})
		}
	case "model/rerouted":
		t.Model = cmp.Or(p.ToModel, t.Model)
	case "error":
		out.emit(faultOf(p.Error).providerError())
	case "warning":
		out.emit(contracts.Event{Kind: contracts.KindNotice, Name: method, Text: p.Message.String()})
	case "turn/completed":
		switch p.Turn.Status {
		case "completed":
			out.emit(completed())
		case "failed":
			out.emit(faultOf(p.Turn.Error).outcome())
		case "interrupted":
			out.emit(aborted(p.Turn.Status))
		}
	}
}

func (a *appServer) item(method string, it *item, of served, out sink) {
	a.Itemised = a.Itemised || it.Type == "contextCompaction"
	// A subagent's thread is not announced: only its parent's item ties the two.
	for _, e := range it.delegations() {
		if e.Kind == contracts.KindSpawn && e.Child != of.ID {
			child, _ := a.thread(e.Child)
			child.Parent, child.Model = of.ID, cmp.Or(it.Model, child.Model, of.Model)
		}
	}
	if method == "item/started" {
		a.Items.start(it, out)
	} else {
		a.Items.complete(it, out)
	}
}
