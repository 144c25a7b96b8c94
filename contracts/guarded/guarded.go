// Package guarded holds the facts that record an agent's session behind the guard, and the state machine of its tool calls.
// Prompts, arguments and results are stored only as hashes.
package guarded

import (
	"crypto/sha256"
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// Entry is one event, with the session's state after it. So a writer needs only the last entry to make the next one, however long
// the session is.
type Entry struct {
	Event   Event   `json:"event"`
	Session Session `json:"session"`
	// Action is the action that the event is about, in its state after the event.
	Action *Action `json:"action,omitzero"`
	// InputHash is the hash of the prompt that starts a turn.
	InputHash string `json:"inputHash,omitzero"`
}

// Event is something that happens in a session.
type Event string

// The events of a session.
const (
	Opened      Event = "opened"
	TurnStarted Event = "turn"
	Ended       Event = "ended"
	// SentBack and LetStop are the hook's answers when an agent wants to stop: it must continue, or it may stop.
	SentBack Event = "sent-back"
	LetStop  Event = "let-stop"
	// Pinned fixes the policy and settings of a hooked session. PolicySeen notes a changed policy file that is invalid, or that
	// equals the pinned policy again.
	Pinned     Event = "pinned"
	PolicySeen Event = "policy-seen"
)

// The events of an action.
const (
	Requested Event = "requested"
	Approved  Event = "approved"
	Refused   Event = "refused"
	Forbidden Event = "forbidden"
	Began     Event = "began"
	Returned  Event = "returned"
	Lost      Event = "lost"
	Retried   Event = "retried"
	GivenUp   Event = "given-up"
	HandedOn  Event = "handed-on"
	Withdrawn Event = "withdrawn"
)

// Session is one agent's work, across restarts of its process.
type Session struct {
	ID string `json:"id"`
	// Name is the agent's name for the session.
	Name  string `json:"name"`
	Agent Agent  `json:"agent"`
	// Run is the id of the gate run that the session works on, if that is known.
	Run string `json:"runId,omitzero"`
	// Hooked is set for a harness that runs its tools itself, so that neither turns nor results are seen.
	Hooked bool `json:"hooked,omitzero"`
	// Owner is a fencing token. It changes whenever the session is opened, so that the previous process can record nothing more.
	Owner   string         `json:"owner,omitzero"`
	Opened  contracts.Time `json:"opened"`
	Turns   int            `json:"turns"`
	Calls   int            `json:"calls"`
	Blocked int            `json:"blocked"`
	// SentBack counts how often in a row the agent was kept from stopping.
	SentBack int `json:"sentBack,omitzero"`
	// Policy is the policy that the hook applies, even if its file has since changed.
	Policy Pin `json:"policy,omitzero"`
	// SeenPolicy is the digest that the file had when the hook last looked.
	SeenPolicy string `json:"seenPolicy,omitzero"`
	// Settings is a digest of those settings of the harness that keep the hook in place.
	Settings string `json:"settings,omitzero"`
	// Ending is empty until the session ends.
	Ending string `json:"ending,omitzero"`
	// Pending holds the actions that have not ended.
	Pending []Action `json:"pending"`
}

// Agent identifies the program that a session belongs to.
type Agent struct {
	ID           string   `json:"id"`
	Version      string   `json:"version,omitzero"`
	Capabilities []string `json:"capabilities,omitempty"`
}

// Effect is what a policy says of a call.
type Effect string

// The effects.
const (
	Allow   Effect = "allow"
	Approve Effect = "approve"
	Block   Effect = "block"
)

// Verdict is an effect, with the rule that gave it.
type Verdict struct {
	Effect Effect `json:"effect"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// State is the state of an action.
type State string

// The states in which an action is pending.
const (
	AwaitingApproval State = "awaiting-approval"
	Ready            State = "ready"
	Started          State = "started"
	// Ambiguous says that the action started and its result is lost, so it may or may not have had its effect.
	Ambiguous State = "ambiguous"
)

// The states in which an action has ended.
const (
	Blocked   State = "blocked"
	Rejected  State = "rejected"
	Completed State = "completed"
	Failed    State = "failed"
	Abandoned State = "abandoned"
	// Admitted says that a hooked harness was allowed to run the action.
	Admitted State = "admitted"
)

// Pending reports whether an action in this state has yet to end.
func (s State) Pending() bool {
	return s == AwaitingApproval || s == Ready || s == Started || s == Ambiguous
}

// Action is one call of a tool.
type Action struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	// Name is the agent's id for the call.
	Name          string `json:"name"`
	Turn          int    `json:"turn,omitzero"`
	Tool          string `json:"tool"`
	ArgumentsHash string `json:"argumentsHash"`
	Verdict
	State     State          `json:"state"`
	Requested contracts.Time `json:"requested"`
	// Executions counts how often the action was started. Only a person's retry starts it again.
	Executions int `json:"executions"`
	// DecidedBy is the account of the person who last answered for the action.
	DecidedBy string  `json:"decidedBy,omitzero"`
	Result    *Result `json:"result,omitzero"`
}

// Next tells a person how to answer the action, if it is waiting for an answer.
func (a Action) Next() string {
	switch a.State {
	case AwaitingApproval:
		return fmt.Sprintf("a person answers with 'ebo gate approve-tool %s [rejected] --by human'", a.ID)
	case Ambiguous:
		return fmt.Sprintf("a person finds out whether it had its effect, and answers with 'ebo gate recover-tool %s retry|abandon --by human'", a.ID)
	}
	return ""
}

// Result is how an execution ended.
type Result struct {
	OutputHash string `json:"outputHash"`
	// Failure is a code, and empty for a success.
	Failure     string      `json:"failure,omitzero"`
	DurationMs  int64       `json:"durationMs"`
	Attestation Attestation `json:"attestation"`
}

// Attestation says what ran a tool.
type Attestation struct {
	Runtime     string `json:"runtime"`
	ImageDigest string `json:"imageDigest,omitzero"`
	// ProfileHash covers all that a container was started with.
	ProfileHash string `json:"profileHash,omitzero"`
}

// Hash returns the digest that is recorded in place of some content.
func Hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// SessionID names an agent's session.
func SessionID(agent, name string) string { return contracts.DeriveID("guarded", agent, name) }

// ActionID names a call of a session.
func ActionID(session, name string) string { return contracts.DeriveID("action", session, name) }
