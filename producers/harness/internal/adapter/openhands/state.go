package openhands

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// state is base_state.json. The server's meta.json has its settings, without stats.
type state struct {
	Agent     agent `json:"agent"`
	Workspace struct {
		Dir string `json:"working_dir"`
	} `json:"workspace"`
	Execution   string    `json:"execution_status"`
	AgentStatus string    `json:"agent_status"` // its name in 2025
	Stats       jsonl.Raw `json:"stats"`
	Title       jsonl.Raw `json:"title"`
}

type agent struct {
	Kind string `json:"kind"`
	LLM  struct {
		Model   string `json:"model"`
		UsageID string `json:"usage_id"`
	} `json:"llm"`
}

func (n *normalizer) readBaseState(r *record, out *contracts.Output) {
	session := cmp.Or(n.folder, contracts.Session{ID: r.ID.String()})
	// Only this file says which conversation a renamed or copied folder holds.
	id := conversationID(r.ID.String())
	if id != "" && session.Parent == "" && conversationID(session.ID) == "" {
		session.Alias = session.ID
		session.ID = id
	}
	out.Session(session)
	if r.Stats == nil {
		out.Type("meta")
		out.Session(contracts.Session{Title: r.Title.String()})
		return
	}
	out.Type("base_state")
	n.readState(&r.state, emitter{out, contracts.Event{Key: r.ID.String()}})
}

func (n *normalizer) readState(s *state, em emitter) {
	em.Session(contracts.Session{Model: s.Agent.LLM.Model, Dir: s.Workspace.Dir})
	n.HasDir = n.HasDir || s.Workspace.Dir != ""
	if s.Agent.Kind == "ACPAgent" {
		n.ACPUsageID = cmp.Or(s.Agent.LLM.UsageID, "default")
	}
	n.emitUsage(n.parseStats(s.Stats), em)
	n.readStatus(cmp.Or(s.Execution, s.AgentStatus), em)
}

func (n *normalizer) readStateUpdate(e *event, em emitter) {
	switch {
	case e.Key == "execution_status" || e.Key == "agent_status":
		n.readStatus(e.Value.String(), em)
	case n.folder.ID != "":
		// The server also saves its updates in the folder, but base_state.json has the latest and most complete state.
	case e.Key == "full_state":
		n.readState(new(jsonl.As[state](e.Value)), em)
	case e.Key == "stats":
		n.readRunningTotals(n.parseStats(e.Value), em)
	}
}

// readRunningTotals reads running totals, and emits a response for each total that has grown. The server sends the totals after
// each response and before the response's events, so a response that was emitted from those events would seem to lack
// tokens.
func (n *normalizer) readRunningTotals(entries []usageEntry, em emitter) {
	totals := map[string]int64{}
	for _, a := range entries {
		totals[a.usageID] = a.totalTokens()
		if a.totalTokens() > n.TokenTotals[a.usageID] && len(a.Responses) == 0 {
			em.emit(contracts.Event{Kind: contracts.KindResponse, Model: a.Model, Key: em.common.Key + "/" + a.usageID})
		}
	}
	n.TokenTotals = totals
	n.emitUsage(entries, em)
}

// readStatus emits the outcome for a final status, unless an event has already ended the run. An event says more about the
// cause.
func (n *normalizer) readStatus(status string, em emitter) {
	switch {
	case status == "running":
		n.Ended = false
	case n.Ended:
	case status == "finished":
		n.emitOutcome(em, contracts.Event{State: contracts.StateCompleted})
	case status == "error":
		n.emitOutcome(em, contracts.Event{State: contracts.StateFailed})
	case status == "stuck":
		n.emitOutcome(em, contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseTask, Text: "stuck in a loop"})
	}
}
