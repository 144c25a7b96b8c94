package copilot

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// child returns the subagent that an event of its start or end is about.
func (r *recordReader) child() string { return cmp.Or(r.AgentID, r.Data.Call) }

func (r *recordReader) readSpawn() {
	parent := r.Calls.Get(keyOf(r.Data.Call)).Agent
	if parent != "" {
		r.Agents.Put(keyOf(r.child()), agent{Parent: parent})
	}
	r.emitFor(parent, contracts.Event{Kind: contracts.KindSpawn, Child: r.child(), Name: r.Data.AgentName, Call: r.Data.Call})
}

// readReturn leaves out the subagent's tokens, which its own responses and the session's totals have too.
func (r *recordReader) readReturn() {
	d := &r.Data
	e := contracts.Event{Kind: contracts.KindReturn, Child: r.child(), Call: d.Call, Status: contracts.StatusOK, Model: d.Model, Value: d.ToolCalls}
	switch {
	case strings.HasSuffix(r.Type, ".failed"):
		e.Status = contracts.StatusFailed
		// A subagent that could not start has no other event, and would seem to have lost its records.
		r.emitFor(e.Child, contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateFailed, Text: d.Error.String()})
	case d.Cancelled:
		e.Status = contracts.StatusAborted
	}
	child, _ := r.Agents.Take(keyOf(e.Child))
	r.emitFor(child.Parent, e)
}
