package process

import (
	"bytes"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// End says how a program ended.
type End string

// The ways in which a program ends. In the last four, ebo stopped the program or never started it.
const (
	// Exited is a natural end, with any exit code.
	Exited End = "exited"
	// Signalled is an end by a signal that no limit caused: a crash, or a kill from outside.
	Signalled End = "signalled"
	// TimedOut says that the program ran for longer than its Timeout.
	TimedOut End = "timed-out"
	// Overflowed says that the program wrote more than its MaxOutput.
	Overflowed End = "overflowed"
	// Cancelled says that the context ended, or that the output could not be written.
	Cancelled End = "cancelled"
	// NotStarted says that the program could not be started.
	NotStarted End = "not-started"
)

// Result describes how a program ended.
type Result struct {
	End End
	// Code is the exit code, or -1 if there is none. Signal is the signal that ended the program, or 0.
	Code   int
	Signal syscall.Signal
	// Cause says why a program was not started or was cancelled: the context's cause, or a writer's error.
	Cause error
	// Stdout is the output, if the command had no writer for it. Stderr is the last 64 KiB of the standard error.
	Stdout, Stderr []byte
	Took           time.Duration

	program   string
	timeout   time.Duration
	maxOutput int64
}

func (r *Result) setEnd(ended status, cause error) {
	r.Code, r.Signal = ended.Code, ended.Signal
	switch {
	case errors.Is(cause, errTimeout):
		r.End = TimedOut
	case errors.Is(cause, errOverflow):
		r.End = Overflowed
	case cause != nil:
		r.End, r.Cause = Cancelled, cause
	case ended.Signal != 0:
		r.End = Signalled
	default:
		r.End = Exited
	}
}

// OK reports whether the program exited by itself with 0.
func (r Result) OK() bool { return r.End == Exited && r.Code == 0 }

// String says how the program ended, to follow its name in a sentence.
func (r Result) String() string {
	switch r.End {
	case Exited:
		return fmt.Sprintf("exited with %d", r.Code)
	case Signalled:
		return fmt.Sprintf("was ended by signal %d (%v)", r.Signal, r.Signal)
	case TimedOut:
		return fmt.Sprintf("ran for more than %v", r.timeout)
	case Overflowed:
		return "wrote more than " + humanize.IBytes(uint64(r.maxOutput))
	case Cancelled:
		return fmt.Sprintf("was stopped: %v", r.Cause)
	}
	return fmt.Sprintf("could not start: %v", r.Cause)
}

// Err returns nil if the result is OK. Otherwise it names the program, its end and
// the last line of its standard error, and wraps the cause.
func (r Result) Err() error {
	if r.OK() {
		return nil
	}
	return failure{r}
}

type failure struct{ Result }

func (f failure) Unwrap() error { return f.Cause }

func (f failure) Error() string {
	last := bytes.TrimSpace(f.Stderr)
	last = last[bytes.LastIndexByte(last, '\n')+1:]
	if len(last) == 0 {
		return f.program + " " + f.String()
	}
	return fmt.Sprintf("%s %s: %.300s", f.program, f.String(), bytes.ToValidUTF8(last, []byte("?")))
}
