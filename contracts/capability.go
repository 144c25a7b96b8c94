package contracts

// Capability is something that a channel may be able to show.
type Capability string

// The capabilities.
const (
	ShowsPrompts        Capability = "prompts"
	ShowsReplies        Capability = "replies"
	ShowsCalls          Capability = "calls"
	ShowsArguments      Capability = "arguments" // commands and paths
	ShowsOutput         Capability = "output"    // results, with their text
	ShowsFailures       Capability = "failures"
	ShowsDiffs          Capability = "diffs"
	ShowsRequests       Capability = "requests" // each model response
	ShowsTokens         Capability = "tokens"
	ShowsCompactions    Capability = "compactions"
	ShowsSubagents      Capability = "subagents"
	ShowsDenials        Capability = "denials"
	ShowsProviderErrors Capability = "provider-errors"
	ShowsTimes          Capability = "times"
	ShowsOutcome        Capability = "outcome"
	ShowsInterruptions  Capability = "interruptions"
)

// AllCapabilities lists every capability.
func AllCapabilities() []Capability {
	return []Capability{
		ShowsPrompts, ShowsReplies, ShowsCalls, ShowsArguments, ShowsOutput, ShowsFailures, ShowsDiffs, ShowsRequests,
		ShowsTokens, ShowsCompactions, ShowsSubagents, ShowsDenials, ShowsProviderErrors, ShowsTimes, ShowsOutcome,
		ShowsInterruptions,
	}
}

// Support is how well a channel shows something.
type Support string

// The levels of support.
const (
	Available   Support = "available"
	Partial     Support = "partial"
	Unsupported Support = "unsupported"
)

// Capabilities says what a channel shows. What it leaves out is unsupported.
type Capabilities map[Capability]Support

// Of returns the support for one capability.
func (c Capabilities) Of(capability Capability) Support {
	if support, ok := c[capability]; ok {
		return support
	}
	return Unsupported
}

// Shows reports whether the capability is at least partly supported.
func (c Capabilities) Shows(capability Capability) bool { return c.Of(capability) != Unsupported }

// Supporting returns capabilities in which all is available but the exceptions.
func Supporting(exceptions Capabilities) Capabilities {
	all := Capabilities{}
	for _, capability := range AllCapabilities() {
		all[capability] = Available
		if support, ok := exceptions[capability]; ok {
			all[capability] = support
		}
	}
	return all
}

// Capability returns what a channel must show to have events of this kind, or
// nothing if any channel may have them.
func (k Kind) Capability() Capability {
	switch k {
	case KindPrompt:
		return ShowsPrompts
	case KindReply:
		return ShowsReplies
	case KindCall, KindProgress, KindResult:
		return ShowsCalls
	case KindResponse:
		return ShowsRequests
	case KindUsage:
		return ShowsTokens
	case KindCompaction:
		return ShowsCompactions
	case KindSpawn, KindReturn:
		return ShowsSubagents
	case KindProviderError:
		return ShowsProviderErrors
	case KindOutcome:
		return ShowsOutcome
	default:
		return ""
	}
}
