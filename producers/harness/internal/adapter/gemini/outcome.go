package gemini

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

// endings lists how the messages start with which Gemini CLI ends a turn early.
var endings = []struct {
	prefix string
	state  contracts.State
	cause  contracts.Cause
}{
	{"[API Error", contracts.StateFailed, contracts.CauseInfrastructure},
	{"Request cancelled.", contracts.StateInterrupted, ""},
	{"User cancelled the request.", contracts.StateInterrupted, ""},
	{"Response truncated due to token limits", contracts.StateStopped, contracts.CauseBudget},
	{"The session has reached the maximum number of turns", contracts.StateStopped, contracts.CauseBudget},
	{"Maximum session turns exceeded", contracts.StateStopped, contracts.CauseBudget},
	{"Reached max session turns", contracts.StateStopped, contracts.CauseBudget},
	{"Response stopped due to malformed", contracts.StateFailed, ""},
	{"Response stopped due to unexpected", contracts.StateFailed, ""},
	{"Response stopped due to", contracts.StateFailed, contracts.CausePolicy},
	{"Agent execution stopped", contracts.StateStopped, contracts.CausePolicy},
	{"A potential loop was detected", contracts.StateStopped, contracts.CausePolicy},
	{"Loop detected", contracts.StateStopped, contracts.CausePolicy},
}

// outcomeOf returns the outcome that a message of the harness stands for. It has no state if the message ends nothing.
func outcomeOf(text string) contracts.Event {
	for _, ending := range endings {
		if strings.HasPrefix(strings.TrimLeft(text, "⚠️ "), ending.prefix) {
			return contracts.Event{Kind: contracts.KindOutcome, State: ending.state, Cause: ending.cause, Text: text}
		}
	}
	return contracts.Event{Kind: contracts.KindOutcome}
}

// outcome returns how a run ended that reported this error.
func (f *failure) outcome() contracts.Event {
	e := outcomeOf(f.Message)
	e.Text = f.Message
	switch isHTTPStatus := f.Code.N >= 400; {
	case f.Type == "FatalCancellationError":
		e.State, e.Cause = contracts.StateInterrupted, ""
	case e.State != "":
	case isHTTPStatus || f.Type == "FatalAuthenticationError":
		e.State, e.Cause = contracts.StateFailed, contracts.CauseInfrastructure
	default:
		e.State = contracts.StateFailed
	}
	return e
}
