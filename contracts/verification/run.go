package verification

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// State is the state of a run.
type State string

// The states. A gate without a run is Clarifying.
const (
	Clarifying            State = "CLARIFYING"
	Planned               State = "PLANNED"
	Implementing          State = "IMPLEMENTING"
	Verifying             State = "VERIFYING"
	AwaitingApproval      State = "AWAITING_HUMAN_APPROVAL"
	AwaitingAuthorization State = "AWAITING_AUTHORIZATION"
	Complete              State = "COMPLETE"
	Blocked               State = "BLOCKED"
	Stale                 State = "STALE"
	Cancelled             State = "CANCELLED"
	Superseded            State = "SUPERSEDED"
)

// Active reports whether a run in this state still waits for work or for a person.
func (s State) Active() bool { return s.Leads(Cancelled) }

// Actor is who makes a transition. It is self-declared, and not authenticated.
type Actor string

// The actors.
const (
	Human Actor = "human"
	CI    Actor = "ci"
	Agent Actor = "agent"
	Gate  Actor = "gate"
)

// Run is one pass of a contract through the gate, from its plan to its approval.
type Run struct {
	ID    string `json:"runId"`
	State State  `json:"state"`
	// Gate names the contract's file in one working tree, which has one active run at most.
	Gate string `json:"gate"`
	Plan
	SupersededBy string `json:"supersededBy,omitzero"`
	// Source is what the evidence is bound to. It is null before the checks start, and Verification until they end.
	Source        *Source       `json:"source"`
	Verification  *Verification `json:"verification"`
	Approval      *Decision     `json:"approval"`
	Authorization *Decision     `json:"authorization"`
	History       []Transition  `json:"history"`
	// After is the position of the gate's last fact before this run.
	After uint64 `json:"after"`
}

// Plan is what a run freezes when it opens.
type Plan struct {
	// Path is the path of the contract's file.
	Path           string   `json:"path"`
	Contract       Contract `json:"contract"`
	ContractDigest string   `json:"contractDigest"`
	// ContractApproved says that a person agreed to exactly this contract. It is false
	// for one that CI prepared, and for one that changed before a retry.
	ContractApproved bool `json:"contractApproved"`
	// ChosenProfile is set if the profile was not left to the file.
	ChosenProfile string     `json:"chosenProfile,omitzero"`
	Baseline      Source     `json:"baseline"`
	AllowDirty    bool       `json:"allowDirty"`
	Context       []Snapshot `json:"context"`
	ContextHash   string     `json:"contextHash,omitzero"`
	Supersedes    string     `json:"supersedes,omitzero"`
}

// Source is the state of a working tree.
type Source struct {
	// Commit is empty in a repository that has none.
	Commit string `json:"commit"`
	// Digest covers the commit, and the content of every file that differs from it or is untracked.
	Digest string `json:"digest"`
	// Changed counts those files, and Files gives a hash for the first of them, by path.
	Changed int               `json:"changed"`
	Files   map[string]string `json:"files"`
}

// Transition is one change of state.
type Transition struct {
	From State          `json:"from"`
	To   State          `json:"to"`
	Time contracts.Time `json:"time"`
	By   Actor          `json:"by"`
	// Account is the user of the operating system that ran the command.
	Account string `json:"account,omitzero"`
	Reason  string `json:"reason,omitzero"`
}

// Decision is a person's answer to the evidence for one contract and one source.
type Decision struct {
	Approved       bool   `json:"approved"`
	ContractDigest string `json:"contractDigest"`
	SourceDigest   string `json:"sourceDigest"`
	// Target is the tracker that an authorization is for.
	Target string `json:"target,omitzero"`
}

// Last returns the transition that brought the run to its state.
func (r *Run) Last() Transition { return r.History[len(r.History)-1] }

// Reached reports whether the run has ever been in a state.
func (r *Run) Reached(state State) bool {
	return slices.ContainsFunc(r.History, func(t Transition) bool { return t.To == state })
}

// Summary is a run in a list.
type Summary struct {
	ID      string         `json:"runId"`
	State   State          `json:"state"`
	Reason  string         `json:"reason"`
	Gate    string         `json:"gate"`
	Path    string         `json:"path"`
	Project string         `json:"project"`
	Intent  string         `json:"intent"`
	Opened  contracts.Time `json:"opened"`
	Updated contracts.Time `json:"updated"`
	Checks  int            `json:"checks"`
	// Passed counts the checks that passed. It and DurationMs are null until the checks have run.
	Passed       contracts.Count `json:"passed"`
	DurationMs   contracts.Count `json:"durationMs"`
	Supersedes   string          `json:"supersedes,omitzero"`
	SupersededBy string          `json:"supersededBy,omitzero"`
}

// Summary returns the run as it is listed.
func (r *Run) Summary() Summary {
	s := Summary{
		ID: r.ID, State: r.State, Reason: r.Last().Reason, Gate: r.Gate, Path: r.Path, Project: r.Contract.Project, Intent: r.Contract.Task.Intent,
		Opened: r.History[0].Time, Updated: r.Last().Time, Checks: len(r.Contract.Checks), Supersedes: r.Supersedes, SupersededBy: r.SupersededBy,
	}
	if v := r.Verification; v != nil {
		s.Passed, s.DurationMs = contracts.Known(int64(v.PassedChecks())), contracts.Known(v.DurationMs)
	}
	return s
}
