package query

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/verification"
)

// The queries about the verification gate and the guard.
// Lists are oldest first, and a prefix will do for the id of a run or a session.
// A run is in the state that was last recorded: no view can see that a file has changed since.
const (
	// GateRuns gives the runs of a gate, or without one of all gates.
	GateRuns Query[string, verification.Summary] = contracts.QuerySubjects + "gate-runs"
	// GateRunsInFull is like GateRuns, with each run in full.
	GateRunsInFull Query[string, *verification.Run] = contracts.QuerySubjects + "gate-runs-full"
	// GateRun gives one run in full.
	GateRun Query[string, *verification.Run] = contracts.QuerySubjects + "gate-run"
	// LatestGateRun gives a gate's latest run in full, if it has one.
	LatestGateRun Query[string, *verification.Run] = contracts.QuerySubjects + "gate-latest"
	// GuardSessions gives the recorded sessions of the run with exactly this id, or without one all.
	GuardSessions Query[string, guarded.Session] = contracts.QuerySubjects + "gate-sessions"
	// GuardActions gives a session's tool calls, or without one the pending calls of all sessions.
	GuardActions Query[string, guarded.Action] = contracts.QuerySubjects + "gate-actions"
)
