package codex

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// errorInfo describes why a turn or a call failed.
type errorInfo struct {
	Message string    `json:"message"`
	Info    jsonl.Raw `json:"codex_error_info,case:ignore"`
}

func parseError(raw jsonl.Raw) errorInfo {
	if raw.IsString() {
		return errorInfo{Message: raw.String()}
	}
	return jsonl.As[errorInfo](raw)
}

func (f errorInfo) cause() contracts.Cause {
	switch foldName(f.Info.String()) {
	case "contextwindowexceeded", "sessionbudgetexceeded":
		return contracts.CauseBudget
	case "cyberpolicy":
		return contracts.CausePolicy
	}
	return contracts.CauseInfrastructure
}

func (f errorInfo) providerError() contracts.Event {
	return contracts.Event{Kind: contracts.KindProviderError, Text: f.Message}
}

func (f errorInfo) outcome() contracts.Event {
	return contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateFailed, Cause: f.cause(), Text: f.Message}
}

func completedOutcome() contracts.Event {
	return contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateCompleted}
}

func abortedOutcome(reason string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateStopped, Text: reason}
	switch cmp.Or(reason, "interrupted") {
	case "interrupted":
		e.State = contracts.StateInterrupted
	case "budget_limited":
		e.Cause = contracts.CauseBudget
	}
	return e
}
