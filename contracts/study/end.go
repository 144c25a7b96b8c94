package study

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// End is how a runner saw an attempt end.
type End struct {
	How How `json:"how"`
	// Reason is a clause, such as "the harness exited with 1".
	Reason string `json:"reason"`
	// Exit is the harness's exit code, if it has one.
	Exit contracts.Count `json:"exit,omitzero"`
	Time contracts.Time  `json:"time"`
	// ByExit says that the program need not record its completion: it has completed if it exits with 0.
	ByExit bool `json:"byExit,omitzero"`
}

// How is a way of ending.
type How string

// The ways. In the first two the harness ended by itself, and its records help to decide the state.
const (
	// Exited is an exit with 0, or the end of a conversation with a server.
	Exited How = "exited"
	// Crashed is any other exit code, or a signal that does not ask a program to end.
	Crashed How = "crashed"
	// Signalled says that someone other than the runner asked the harness to end.
	Signalled How = "signalled"
	// Capped says that a cap of the attempt was crossed, and Exhausted that one of the study was.
	Capped    How = "capped"
	Exhausted How = "exhausted"
	// Broken says that the workspace, its setup, the launch or the conversation failed.
	Broken How = "broken"
	// DryRun says that a lab's lane was checked, and not started.
	DryRun How = "dry-run"
	// Cancelled says that the runner was asked to end, and Lost that it missed its heartbeats.
	Cancelled How = "cancelled"
	Lost      How = "lost"
)

// Abandoned reports whether the attempt ended only because its runner did.
func (e *End) Abandoned() bool { return e != nil && (e.How == Cancelled || e.How == Lost) }

// Finished reports whether the attempt is its run's last, unless a person asks for another.
func (e *End) Finished() bool { return e != nil && !e.Abandoned() && e.How != Signalled }

// Outcome is an attempt's state, with its cause.
type Outcome struct {
	State contracts.State `json:"state"`
	Cause contracts.Cause `json:"cause,omitzero"`
}

// Settle combines what the runner saw with the outcome that the harness recorded. It also
// says why the capture is incomplete, if it is.
func (e *End) Settle(recorded Outcome) (_ Outcome, cutOff string) {
	if e == nil {
		return Outcome{State: contracts.StateRunning}, ""
	}
	if e.How == DryRun {
		return Outcome{State: contracts.StateUnknown}, ""
	}
	unrecorded := cmp.Or(recorded.State, contracts.StateUnknown) == contracts.StateUnknown
	if unrecorded || e.How == Lost {
		cutOff = e.Reason
	}
	failed := Outcome{contracts.StateFailed, contracts.CauseInfrastructure}
	switch e.How {
	case Exited:
		if e.ByExit {
			return Outcome{State: contracts.StateCompleted}, ""
		}
		if unrecorded {
			return failed, e.Reason + " without its completion record"
		}
		return recorded, ""
	case Crashed:
		// A harness that gives up says why, and then exits with an error.
		if unrecorded || recorded.State == contracts.StateCompleted {
			return failed, cutOff
		}
		return recorded, ""
	case Capped, Exhausted:
		return Outcome{contracts.StateStopped, contracts.CauseBudget}, cutOff
	case Signalled, Cancelled:
		return Outcome{State: contracts.StateInterrupted}, cutOff
	case Lost:
		return Outcome{contracts.StateInterrupted, contracts.CauseInfrastructure}, cutOff
	default:
		return failed, cutOff
	}
}

// Verifiable reports whether the final workspace of an attempt with this outcome says
// something about the agent. It does for an attempt that reached its own cap: leaving that out
// would make a slow condition look better.
func (e *End) Verifiable(o Outcome) bool {
	return e.How != Exhausted && e.How != DryRun && o.State != contracts.StateInterrupted && o.Cause != contracts.CauseInfrastructure
}
