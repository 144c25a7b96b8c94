package claude

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

// denialPrefixes says who refused a call, by the start of its result. The first match counts.
var denialPrefixes = []struct {
	prefix string
	by     contracts.Denier
}{
	{"The user doesn't want to ", contracts.DeniedByPerson},
	{"The agent proposed a plan that was rejected by the user", contracts.DeniedByPerson},
	{"Permission for this tool use was denied. The tool use was rejected", contracts.DeniedByPerson}, // as a subagent is told
	{"PreToolUse:", contracts.DeniedByHook},
	{"Claude requested permissions to ", contracts.DeniedByPolicy},
	{"Permission to use ", contracts.DeniedByPolicy},
	{"Permission for this ", contracts.DeniedByPolicy},
	{"This command requires approval", contracts.DeniedByPolicy},
	{"This Bash command contains multiple operations", contracts.DeniedByPolicy},
}

// denierOf returns who refused a call, or nothing if its result is not worded as a refusal.
func denierOf(result string) contracts.Denier {
	line, _, _ := strings.Cut(result, "\n")
	for _, denial := range denialPrefixes {
		if strings.HasPrefix(line, denial.prefix) {
			return denial.by
		}
	}
	if strings.Contains(line, " was blocked. For security, ") {
		return contracts.DeniedByPolicy
	}
	return ""
}

// cannedReasons start the texts that Claude Code gives as a person's words when the person has chosen from a menu.
var cannedReasons = []string{"The user wants to clarify these questions.", "The user has indicated they have provided enough answers"}

// statedReason returns what a person typed when refusing a call or a plan.
func statedReason(result string) string {
	line, reason, _ := strings.Cut(result, "\n")
	if !strings.HasSuffix(line, " user said:") {
		return ""
	}
	for _, canned := range cannedReasons {
		if strings.HasPrefix(reason, canned) {
			return ""
		}
	}
	reason, _, _ = strings.Cut(reason, "\n\nNote: The user's next message may contain a correction")
	return strings.TrimSpace(reason)
}

// telemetryDeniers says who refused a call, by the source of a tool_decision.
var telemetryDeniers = map[string]contracts.Denier{
	"user_reject": contracts.DeniedByPerson, "user_abort": contracts.DeniedByPerson,
	"hook": contracts.DeniedByHook, "config": contracts.DeniedByPolicy,
}
