package recording

import (
	"slices"
	"syscall"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/process"
)

// interruptions are the signals that a person or a program sends, as opposed to those that a crash causes.
var interruptions = []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGPIPE}

// EndingOf translates a program's exit into the ending of its attempt. A caller that has stopped the program may know the
// state and the cause better.
func EndingOf(r process.Result) contracts.Ending {
	e := contracts.Ending{State: contracts.StateFailed, Cause: contracts.CauseInfrastructure, Text: r.String()}
	if r.Code >= 0 {
		e.Exit = contracts.Known(int64(r.Code))
	}
	if err := r.Err(); err != nil {
		e.Text = err.Error() // This includes the last line of its standard error.
	}
	switch {
	case r.OK():
		e.State, e.Cause = contracts.StateUnknown, ""
	case r.End == process.TimedOut:
		e.State, e.Cause = contracts.StateStopped, contracts.CauseBudget
	case r.End == process.Overflowed:
		e.State, e.Cause, e.CutOff = contracts.StateStopped, contracts.CauseBudget, "the program "+r.String()
	case r.End == process.Cancelled || slices.Contains(interruptions, r.Signal):
		e.State, e.Cause = contracts.StateInterrupted, ""
	}
	return e
}
