package copilot

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// endStep ends the turn if the step's response called no tool. The event that says so itself, session.idle, is not saved.
func (r *recordReader) endStep() {
	last := r.actor.Response
	switch {
	case !last.HasMessage || last.HasCalls:
	case last.FinishReason == "length":
		r.emitOutcome(contracts.StateStopped, contracts.CauseBudget, "the response reached its token limit")
	case last.FinishReason == "content_filter":
		r.emitOutcome(contracts.StateStopped, contracts.CausePolicy, "the provider filtered the response")
	default:
		r.emitOutcome(contracts.StateCompleted, "", "")
	}
	r.actor.Response.HasMessage = false
}

// requestErrors lists the types of session.error that say that a request failed for good.
var requestErrors = []string{"authentication", "authorization", "context_limit", "model_call", "policy", "query", "quota", "rate_limit"}

// readEnding reads the events that end a request, a turn or a process.
func (r *recordReader) readEnding() {
	d := &r.Data
	switch r.Type {
	case "model.call_failure":
		r.actor.RequestFailed = true
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: cmp.Or(d.ErrorMessage, "the request failed")})
	case "session.error":
		r.readError()
	case "abort":
		r.actor.Response.HasMessage = false
		if d.Reason == "autopilot_credit_limit" {
			r.emitOutcome(contracts.StateStopped, contracts.CauseBudget, "the session reached its limit of credits")
		} else {
			r.emitOutcome(contracts.StateInterrupted, "", "")
		}
	case "session.task_complete":
		r.readTaskComplete()
	case "session.shutdown":
		r.readTotals()
		if d.ShutdownType == "error" && !r.Faulted {
			r.emitOutcome(contracts.StateFailed, contracts.CauseInfrastructure, d.ErrorReason)
		}
	case "result":
		if r.Exit.N != 0 && !r.Faulted {
			r.emitOutcome(contracts.StateFailed, "", fmt.Sprint("the program exited with ", r.Exit.N))
		}
		r.endStream()
	}
}

func (r *recordReader) readError() {
	d := &r.Data
	if !d.StatusCode.Known && !slices.Contains(requestErrors, d.ErrorType) {
		r.emitNotice(cmp.Or(d.ErrorType, "error"), d.Message)
		return
	}
	if !r.actor.RequestFailed {
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: d.Message})
	}
	r.actor.RequestFailed, r.actor.Response.HasMessage = false, false
	r.emitOutcome(contracts.StateFailed, contracts.CauseInfrastructure, d.Message)
}

// readTaskComplete reads the end of a turn in autopilot, where the agent's last words are the argument of a call.
func (r *recordReader) readTaskComplete() {
	d := &r.Data
	isBlocked := d.Outcome == "blocked"
	if !isBlocked && d.Success != nil && !*d.Success {
		return // the agent has to go on
	}
	if d.Summary != "" {
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: d.Summary})
	}
	if isBlocked {
		r.emitOutcome(contracts.StateStopped, "", cmp.Or(d.Reason, "the task is blocked"))
	} else {
		r.emitOutcome(contracts.StateCompleted, "", "")
	}
}

func (r *recordReader) emitOutcome(state contracts.State, cause contracts.Cause, text string) {
	if r.agent() == "" {
		r.Faulted = state != contracts.StateCompleted
	}
	r.emit(contracts.Event{Kind: contracts.KindOutcome, State: state, Cause: cause, Text: text})
}
