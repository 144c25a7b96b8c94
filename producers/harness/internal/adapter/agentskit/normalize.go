package agentskit

import (
	"cmp"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type record struct {
	SchemaVersion float64         `json:"schemaVersion"`
	RunID         string          `json:"runId"`
	Sequence      contracts.Count `json:"sequence"`
	At            contracts.Time  `json:"at"`
	ConfigHash    string          `json:"configHash"`
	SessionID     string          `json:"sessionId"`
	Type          string          `json:"type"`
	Payload       jsonl.Raw       `json:"payload"`
	PreviousHash  jsonl.Raw       `json:"previousHash"`
	EventHash     jsonl.Raw       `json:"eventHash"`
}

type payload struct {
	Project        string `json:"project"`
	From           string `json:"from"`
	To             string `json:"to"`
	Reason         string `json:"reason"`
	BudgetExceeded bool   `json:"budgetExceeded"`
	Decision       string `json:"decision"`
	AdapterID      string `json:"adapterId"`
	Status         string `json:"status"`
	ActionID       string `json:"actionId"`
	ToolID         string `json:"toolId"`
	ArgumentsHash  string `json:"argumentsHash"`
	PolicyID       string `json:"policyId"`
	ErrorCode      string `json:"errorCode"`
}

type normalizer struct {
	Chain chain
	// OverBudget is set if the last verification exceeded its budget.
	OverBudget bool
	// Ended is set once the run has a final state.
	Ended bool
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	// An array is skipped, because its elements are passed again one by one, and only they are links of the chain.
	if err := jsonl.Decode(data, &r); err != nil || jsonl.Raw(data).IsArray() {
		return err
	}
	out.Type(r.Type)
	n.Chain.add(&r, data, out)
	out.Session(contracts.Session{ID: n.Chain.Run})
	p := jsonl.As[payload](r.Payload)
	for _, e := range n.events(&r, &p, out) {
		e.Time, e.NativeID, e.NativeParent = r.At, strconv.FormatInt(r.Sequence.N, 10), r.SessionID
		out.Emit(e)
	}
	return nil
}

func (n *normalizer) events(r *record, p *payload, out *contracts.Output) []contracts.Event {
	id := r.SessionID + "/" + p.ActionID
	// Which record comes first for a call depends on the policy. So every record that can be first emits the call,
	// under the same key.
	call := contracts.Event{Kind: contracts.KindCall, Call: id, Key: id, Tool: p.ToolID, Action: contracts.ActionOther, Input: []byte(p.ArgumentsHash)}
	result := contracts.Event{Kind: contracts.KindResult, Call: id, Text: cmp.Or(p.ErrorCode, p.Reason)}
	switch r.Type {
	case "run.created":
		out.Session(contracts.Session{Dir: p.Project})
		return []contracts.Event{{Kind: contracts.KindStart, Name: p.Project}}
	case "state.transitioned":
		return n.transition(p, out)
	case "verification.completed":
		n.OverBudget = p.BudgetExceeded
	case "approval.recorded", "authorization.recorded", "tool.approval.recorded", "tool.recovery.recorded", "session.started", "session.resumed":
		return []contracts.Event{{Kind: contracts.KindNotice, Name: r.Type, Text: cmp.Or(p.Decision, p.AdapterID)}}
	case "session.ended":
		return []contracts.Event{{Kind: contracts.KindOutcome, State: cmp.Or(sessionStates[p.Status], contracts.StateUnknown)}}
	case "tool.requested":
		return []contracts.Event{call}
	case "tool.approval.requested":
		return []contracts.Event{call, {Kind: contracts.KindPermissionRequest, Call: id, Tool: p.ToolID, Text: p.Reason, Reason: p.Reason}}
	case "tool.blocked":
		result.Status = contracts.StatusDenied
		if p.PolicyID == "recovery" {
			// The call had started, and was abandoned after a crash.
			result.Status = contracts.StatusAborted
		}
		return []contracts.Event{call, result}
	case "tool.completed":
		result.Status = contracts.StatusOK
		return []contracts.Event{result}
	case "tool.failed":
		result.Status = contracts.StatusFailed
		return []contracts.Event{result}
	}
	return nil
}

var sessionStates = map[string]contracts.State{
	"completed": contracts.StateCompleted, "failed": contracts.StateFailed, "cancelled": contracts.StateInterrupted,
}

func (n *normalizer) transition(p *payload, out *contracts.Output) []contracts.Event {
	out.Label("gate", p.To)
	e := contracts.Event{Kind: contracts.KindOutcome, Name: p.To, Text: p.Reason, State: contracts.StateUnknown}
	passed := false
	switch p.To {
	case "COMPLETE":
		e.State = contracts.StateCompleted
		passed = true
	case "AWAITING_HUMAN_APPROVAL", "AWAITING_AUTHORIZATION":
		// The run is still open, however the agent's session ended.
		passed = true
	case "BLOCKED":
		e.State, e.Cause = n.blockedOutcome(p.From)
	case "CANCELLED", "STALE", "SUPERSEDED":
		e.State = contracts.StateStopped
		if n.Ended {
			e.Kind, e.State = contracts.KindNotice, ""
		}
	default:
		e.Kind, e.State = contracts.KindNotice, ""
	}
	if e.Kind == contracts.KindOutcome {
		n.Ended = e.State != contracts.StateUnknown
	}
	// The event that ends a verification has no verdict. The state that follows VERIFYING is the verdict.
	isVerdict := p.From == "VERIFYING" && (passed || p.To == "BLOCKED")
	if !isVerdict {
		return []contracts.Event{e}
	}
	check := contracts.Event{Kind: contracts.KindCheck, Name: "gate", Status: contracts.StatusFailed, Text: p.Reason}
	if passed {
		check.Status = contracts.StatusOK
	}
	// The gate itself does not trust a verdict from a log without a hash chain.
	if n.Chain.Head != "" {
		out.Label("verified", strconv.FormatBool(passed))
	}
	return []contracts.Event{check, e}
}

func (n *normalizer) blockedOutcome(from string) (contracts.State, contracts.Cause) {
	switch {
	case from != "VERIFYING": // a person rejected the run
		return contracts.StateStopped, contracts.CausePolicy
	case n.OverBudget:
		return contracts.StateStopped, contracts.CauseBudget
	default:
		return contracts.StateFailed, contracts.CauseTask
	}
}
