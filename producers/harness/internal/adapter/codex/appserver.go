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
	Items   itemStream    `json:",omitzero"`
	Threads []threadState `json:",omitzero"` // the most recently used last
	// SawCompactionItem is set once a compaction has come as an item. From then on thread/compacted is ignored, because it
	// repeats the item.
	SawCompactionItem bool `json:",omitzero"`
}

// threadState is the state of one thread.
type threadState struct {
	ID        string
	Parent    string       `json:",omitzero"`
	Model     string       `json:",omitzero"`
	Tier      string       `json:",omitzero"`
	LastTotal lastTotal    `json:",omitzero"`
	Total     totalTracker `json:",omitzero"`
	// BeforeFirstTurn is set from the opening of the thread until its first turn. Usage that arrives in that time is the earlier
	// usage of a resumed or forked thread.
	BeforeFirstTurn bool `json:",omitzero"`
}

// thread returns a thread's state, and adds it if it is not known yet. The pointer is valid until the next call.
func (a *appServer) thread(id string) (t *threadState, known bool) {
	entry := threadState{ID: id}
	i := slices.IndexFunc(a.Threads, func(t threadState) bool { return t.ID == id })
	if i >= 0 {
		entry = a.Threads[i]
		a.Threads = slices.Delete(a.Threads, i, i+1)
	}
	a.Threads = appendBounded(a.Threads, entry, maxThreads)
	return &a.Threads[len(a.Threads)-1], i >= 0
}

func (a *appServer) read(r *record, output *contracts.Output) {
	p := cmp.Or(r.Params, r.Result, &params{})
	it := cmp.Or(p.Item, &item{})
	out := emitter{Output: output, time: cmp.Or(r.Emitted, p.Completed, p.Started, p.Turn.Completed), turn: cmp.Or(p.TurnID, p.Turn.ID)}
	out.Type(qualifiedType(cmp.Or(r.Method, "reply"), it.Type))
	out.Session(contracts.Session{Channel: channelAppServer})
	// Only a reply that starts, resumes or forks a thread has a model next to the thread.
	opensThread := p.Thread.ID != "" && (r.Method == "thread/started" || p.Model != "")
	reportsWork := p.ThreadID != "" && (strings.HasPrefix(r.Method, "item/") || slices.Contains(turnMethods, r.Method))
	if opensThread {
		a.openThread(p, out)
	} else if reportsWork {
		a.readNotification(r.Method, p, it, out)
	}
}

func (a *appServer) openThread(p *params, out emitter) {
	s := p.Thread.session(p.Thread.ID, p.Thread.Source)
	t, known := a.thread(s.ID)
	t.Parent = cmp.Or(s.Parent, t.Parent)
	t.Model = cmp.Or(p.Model, p.Thread.Model, t.Model)
	t.Tier = cmp.Or(p.Tier, t.Tier)
	s.Parent, s.Model, s.Dir = t.Parent, t.Model, cmp.Or(s.Dir, p.Dir)
	s.Title = p.Thread.Name
	out.Session(s)
	if !known {
		t.BeforeFirstTurn = true
		out.time = cmp.Or(out.time, p.Thread.Created)
		out.emit(contracts.Event{Kind: contracts.KindStart})
	}
}

// turnMethods lists the notifications that report a thread's work, apart from those about items.
var turnMethods = []string{
	"thread/tokenUsage/updated", "turn/started", "turn/completed", "thread/compacted", "model/rerouted", "error", "warning",
	"thread/name/updated",
}

func (a *appServer) readNotification(method string, p *params, it *item, out emitter) {
	t, _ := a.thread(p.ThreadID)
	out.Session(contracts.Session{ID: t.ID, Parent: t.Parent, Model: t.Model})
	switch method {
	case "turn/started":
		t.BeforeFirstTurn = false
	case "item/started", "item/completed":
		t.BeforeFirstTurn = false
		a.readItem(method, it, *t, out)
	case "item/commandExecution/requestApproval":
		out.emit(permissionRequest(p.ItemID, toolShell, escalation{commandOf(p.Command), p.Reason.String()}))
	case "item/fileChange/requestApproval":
		out.emit(permissionRequest(p.ItemID, toolPatch, escalation{justification: p.Reason.String()}))
	case "item/permissions/requestApproval":
		out.emit(permissionRequest(p.ItemID, "request_permissions", escalation{justification: p.Reason.String()}))
	case "thread/tokenUsage/updated":
		s := snapshot{p.TokenUsage.Total, p.TokenUsage.Last}
		if t.LastTotal.update(s) && !t.BeforeFirstTurn {
			out.emit(s.response(t.Model, t.Tier))
			t.Total.add(s, true, out)
		}
	case "thread/name/updated":
		out.Session(contracts.Session{Title: p.ThreadName})
	case "thread/compacted":
		if !a.SawCompactionItem {
			out.emit(contracts.Event{Kind: contracts.KindCompaction, SideRequest: true})
		}
	case "model/rerouted":
		t.Model = cmp.Or(p.ToModel, t.Model)
	case "error":
		out.emit(parseError(p.Error).providerError())
	case "warning":
		out.emit(contracts.Event{Kind: contracts.KindNotice, Name: method, Text: p.Message.String()})
	case "turn/completed":
		switch p.Turn.Status {
		case "completed":
			out.emit(completedOutcome())
		case "failed":
			out.emit(parseError(p.Turn.Error).outcome())
		case "interrupted":
			out.emit(abortedOutcome(p.Turn.Status))
		}
	}
}

func (a *appServer) readItem(method string, it *item, parent threadState, out emitter) {
	a.SawCompactionItem = a.SawCompactionItem || it.Type == "contextCompaction"
	// A subagent's thread is not announced. Only an item of its parent links the two threads.
	for _, e := range it.delegations() {
		if e.Kind == contracts.KindSpawn && e.Child != parent.ID {
			child, _ := a.thread(e.Child)
			child.Parent = parent.ID
			child.Model = cmp.Or(it.Model, child.Model, parent.Model)
		}
	}
	if method == "item/started" {
		a.Items.start(it, out)
	} else {
		a.Items.complete(it, out)
	}
}
