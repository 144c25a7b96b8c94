package claude

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func (r *recordReader) readSystem() {
	switch r.Subtype {
	case "init":
		r.out.Session(contracts.Session{Model: modelName(r.Model)})
		// A process repeats this record at the start of each turn.
		if r.Process.Session != r.Session {
			r.Process.Session = r.Session
			r.emit(contracts.Event{Kind: contracts.KindStart})
		}
	case "compact_boundary":
		r.emit(contracts.Event{Kind: contracts.KindCompaction, SideRequest: true})
	case "api_error":
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: errorText(r.Error)})
	case "api_retry":
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: strings.TrimSpace(string(r.ErrorStatus) + " " + r.Error.String())})
	case "turn_duration", "stop_hook_summary":
		for _, h := range r.StopHooks {
			r.noteCheckHook("Stop", h.Command)
		}
		// Many versions write no stop reason, so these records are the only sign that a turn has ended.
		if r.Replied {
			r.emitTurnOutcome(contracts.Event{State: contracts.StateCompleted})
		}
	case "task_started":
		r.markSpawned(r.TaskCall, r.TaskID)
	case "task_notification":
		r.endNotifiedTask(r.TaskID, r.Status, r.Summary, r.Usage.Calls)
	case "informational", "local_command", "microcompact_boundary":
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: r.Subtype, Text: r.Content.String()})
	}
}

// errorText returns the message of an error. The error's shape depends on the client library.
func errorText(raw jsonl.Raw) string {
	fields := jsonl.As[jsonl.Fields](raw)
	return cmp.Or(raw.String(), fields["formatted"].String(), fields["message"].String(), string(raw))
}

// readTurnResult reads a stream's result record.
func (r *recordReader) readTurnResult() {
	r.emitTurnUsage()
	outcome := contracts.Event{Kind: contracts.KindOutcome}
	outcome.State, outcome.Cause = r.terminalState()
	if outcome.State != contracts.StateCompleted {
		outcome.Name = cmp.Or(r.TerminalReason, r.Subtype)
		outcome.Text = cmp.Or(r.Result.String(), r.Errors.Text())
	}
	r.emit(outcome)
}

// terminalState returns how a turn ended. It prefers the terminal reason to the subtype, which is "success" even after
// a fatal error.
func (r *recordReader) terminalState() (contracts.State, contracts.Cause) {
	reason := r.TerminalReason
	if reason == "" || reason == "completed" {
		reason = r.Subtype
	}
	switch reason {
	case "aborted_tools", "aborted_streaming":
		return contracts.StateInterrupted, ""
	case "max_turns", "error_max_turns", "budget_exhausted", "error_max_budget_usd":
		return contracts.StateStopped, contracts.CauseBudget
	case "blocking_limit", "prompt_too_long", "rapid_refill_breaker":
		return contracts.StateFailed, contracts.CauseBudget
	case "hook_stopped", "stop_hook_prevented", "tool_deferred":
		return contracts.StateStopped, contracts.CausePolicy
	case "malformed_tool_use_exhausted", "structured_output_retry_exhausted", "error_max_structured_output_retries":
		return contracts.StateFailed, contracts.CauseTask
	case "api_error", "model_error", "image_error", "turn_setup_failed":
		return contracts.StateFailed, contracts.CauseInfrastructure
	}
	switch {
	case r.StopReason == "refusal":
		return contracts.StateFailed, contracts.CausePolicy
	case reason == "success" && r.IsError:
		return contracts.StateFailed, contracts.CauseInfrastructure
	case reason == "success":
		return contracts.StateCompleted, ""
	case r.IsError || strings.HasPrefix(r.Subtype, "error"):
		return contracts.StateFailed, ""
	default:
		return contracts.StateUnknown, ""
	}
}
