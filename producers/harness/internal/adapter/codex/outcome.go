package codex

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// fault is why a turn or a call failed.
type fault struct {
	Message string    `json:"message"`
	Info    jsonl.Raw `json:"codex_error_info,case:ignore"`
}

func faultOf(raw jsonl.Raw) fault {
	if raw.IsString() {
		return fault{Message: raw.String()}
	}
	return jsonl.As[fault](raw)
}

func (f fault) cause() contracts.Cause {
	switch fold(f.Info.String()) {
	case "contextwindowexceeded", "sessionbudgetexceeded":
		return contracts.CauseBudget
	case "cyberpolicy":
		return contracts.CausePolicy
	}
	return contracts.CauseInfrastructure
}

func (f fault) providerError() contracts.Event {
	return contracts.Event{Kind: contracts.KindProviderError, Text: f.Message}
}

func (f fault) outcome() contracts.Event {
	return contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateFailed, Cause: f.cause(), Text: f.Message}
}

func completed() contracts.Event {
	return contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateCompleted}
}

func aborted(reason string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateStopped, Text: reason}
	switch cmp.Or(reason, "interrupted") {
	case "interrupted":
		e.State = contracts.StateInterrupted
	case "budget_limited":
		e.Cause = contracts.CauseBudget
	}
	return e
}
