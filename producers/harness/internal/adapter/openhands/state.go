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
}

type agent struct {
	Kind string `json:"kind"`
	LLM  struct {
		Model string `json:"model"`
		Use   string `json:"usage_id"`
	} `json:"llm"`
}

func (n *normalizer) baseState(r *record, out *contracts.Output) {
	session := cmp.Or(n.folder, contracts.Session{ID: r.ID.String()})
	// Only this file says which conversation a renamed folder holds, or a copy of one.
	if id := conversationID(r.ID.String()); id != "" && session.Parent == "" && conversationID(session.ID) == "" {
		session.ID, session.Alias = id, session.ID
	}
	out.Session(session)
	if r.Stats == nil {
		out.Type("meta")
		return
	}
	out.Type("base_state")
	n.state(&r.state, emitter{out, contracts.Event{Key: r.ID.String()}})
}

func (n *normalizer) state(s *state, w emitter) {
	w.Session(contracts.Session{Model: s.Agent.LLM.Model, Dir: s.Workspace.Dir})
	n.Located = n.Located || s.Workspace.Dir != ""
	if s.Agent.Kind == "ACPAgent" {
		n.ACP = cmp.Or(s.Agent.LLM.Use, "default")
	}
	n.account(n.accountsOf(s.Stats), w)
	n.status(cmp.Or(s.Execution, s.AgentStatus), w)
}

func (n *normalizer) update(e *event, w emitter) {
	switch {
	case e.Key == "execution_status" || e.Key == "agent_status":
		n.status(e.Value.String(), w)
	case n.folder.ID != "":
		// The server saves its updates too, but base_state.json has the last and the fullest.
	case e.Key == "full_state":
		n.state(new(jsonl.As[state](e.Value)), w)
	case e.Key == "stats":
		n.snapshot(n.accountsOf(e.Value), w)
	}
}

// snapshot reads running totals. The server sends them after each response and
// before its events, so a response taken from those would seem to lack tokens.
func (n *normalizer) snapshot(accounts []account, w emitter) {
	spent := map[string]int64{}
	for _, a := range accounts {
		spent[a.use] = a.spent()
		if a.spent() > n.Spent[a.use] && len(a.Responses) == 0 {
			w.emit(contracts.Event{Kind: contracts.KindResponse, Model: a.Model, Key: w.stamp.Key + "/" + a.use})
		}
	}
	n.Spent = spent
	n.account(accounts, w)
}

// status ends a run that no event has ended, as an event says more of the cause.
func (n *normalizer) status(status string, w emitter) {
	switch {
	case status == "running":
		n.Ended = false
	case n.Ended:
	case status == "finished":
		n.end(w, contracts.Event{State: contracts.StateCompleted})
	case status == "error":
		n.end(w, contracts.Event{State: contracts.StateFailed})
	case status == "stuck":
		n.end(w, contracts.Event{State: contracts.StateFailed, Cause: contracts.CauseTask, Text: "stuck in a loop"})
	}
}
