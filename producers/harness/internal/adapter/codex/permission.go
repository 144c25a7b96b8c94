package codex

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

// escalation is a command that the model asks to run with more than the sandbox allows. A rollout
// records no approvals, so the call's arguments are its only sign of a request for permission.
type escalation struct{ command, justification string }

// escalates reports whether a value of sandbox_permissions asks for permission.
func escalates(permissions string) bool {
	return permissions == "require_escalated" || permissions == "with_additional_permissions"
}

func permissionRequest(call, tool string, asked escalation) contracts.Event {
	return contracts.Event{Kind: contracts.KindPermissionRequest, Call: call, Tool: tool, Command: asked.command, Reason: asked.justification}
}

// denierOf returns who refused a call, or nothing if its output does not say.
func denierOf(output string) contracts.Denier {
	switch {
	case strings.Contains(output, "rejected by user"), strings.HasPrefix(output, "user rejected"):
		return contracts.DeniedByPerson
	case statusOfMessage(output) == contracts.StatusDenied:
		return contracts.DeniedByPolicy
	}
	return ""
}
