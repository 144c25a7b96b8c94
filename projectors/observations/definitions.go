package observations

import "github.com/ebo/ebo/contracts"

// definition is what an observation means, and how it is measured.
type definition struct {
	contracts.Definition
	// needs is what a source must show for there to be a value.
	needs []contracts.Capability
	// absent is why there is no value if nothing was measured. Without it, that means zero.
	absent string
	meter  func(gauge) meter
}

const (
	perAttempt = "attempt"
	noTokens   = "no token counts were recorded"
)

func needs(capabilities ...contracts.Capability) []contracts.Capability { return capabilities }

// Raise an entry's Version whenever the same events would give it another value.
var definitions = []definition{{
	Definition: contracts.Definition{
		Name: contracts.ToolCalls, Version: 1, Unit: "calls", Denominator: perAttempt, PerTool: true,
		Definition: "Tool calls that the agent and its subagents made.",
	},
	needs: needs(contracts.ShowsCalls), meter: eachOf(contracts.KindCall),
}, {
	Definition: contracts.Definition{
		Name: contracts.ToolFailures, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls, PerTool: true,
		Definition: "Calls whose last result is marked as an error or has a non-zero exit.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsFailures), meter: failures,
}, {
	Definition: contracts.Definition{
		Name: contracts.RepeatedCalls, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls, PerTool: true,
		Definition: "Calls that an agent had already made in that turn with the same arguments, with no file change since. Polls do not count.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments), meter: repeats,
}, {
	Definition: contracts.Definition{
		Name: contracts.PermissionDenials, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls,
		Definition: "Calls that a person or a policy refused.",
	},
	needs: needs(contracts.ShowsDenials), meter: eachOf(contracts.KindDenial),
}, {
	Definition: contracts.Definition{
		Name: contracts.TestRuns, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls, Heuristic: true,
		Definition: "Shell calls whose parsed command runs tests.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments), meter: distinct(testingCall),
}, {
	Definition: contracts.Definition{
		Name: contracts.FilesChanged, Version: 1, Unit: "files", Denominator: perAttempt, Heuristic: true,
		Definition: "Different paths that an editing tool, or a shell command that ebo can read, changed.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments), meter: distinct(changedFile),
}, {
	Definition: contracts.Definition{
		Name: contracts.ModelRequests, Version: 2, Unit: "requests", Denominator: perAttempt,
		Definition: "Responses that a model gave, each once however many records it fills.",
	},
	needs: needs(contracts.ShowsRequests), meter: eachOf(contracts.KindResponse),
}, {
	Definition: contracts.Definition{
		Name: contracts.ProviderErrors, Version: 1, Unit: "errors", Denominator: perAttempt,
		Definition: "Requests that the provider failed, whether or not they were retried.",
	},
	needs: needs(contracts.ShowsProviderErrors), meter: eachOf(contracts.KindProviderError),
}, {
	Definition: contracts.Definition{
		Name: contracts.InputTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Prompt tokens that were neither read from nor written to a cache.",
	},
	needs: needs(contracts.ShowsTokens), absent: noTokens, meter: tokens(func(u contracts.Usage) contracts.Count { return u.Input }),
}, {
	Definition: contracts.Definition{
		Name: contracts.CacheReadTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Prompt tokens that were read from a cache.",
	},
	needs: needs(contracts.ShowsTokens), absent: noTokens, meter: tokens(func(u contracts.Usage) contracts.Count { return u.CacheRead }),
}, {
	Definition: contracts.Definition{
		Name: contracts.CacheWriteTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Prompt tokens that were written to a cache.",
	},
	needs: needs(contracts.ShowsTokens), absent: noTokens, meter: tokens(func(u contracts.Usage) contracts.Count { return u.CacheWrite }),
}, {
	Definition: contracts.Definition{
		Name: contracts.OutputTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Tokens that a model wrote, reasoning included.",
	},
	needs: needs(contracts.ShowsTokens), absent: noTokens, meter: tokens(func(u contracts.Usage) contracts.Count { return u.Output }),
}, {
	Definition: contracts.Definition{
		Name: contracts.PeakContextTokens, Version: 1, Unit: "tokens", Denominator: perAttempt, Peak: true,
		Definition: "The largest prompt of any one request, cached or not.",
	},
	needs: needs(contracts.ShowsTokens), absent: "no single request's prompt size was recorded", meter: peakContext,
}, {
	Definition: contracts.Definition{
		Name: contracts.EstimatedCost, Version: 2, Unit: "USD", Denominator: perAttempt,
		Definition: "What the tokens would cost at the price table's list prices. It is no charge.",
	},
	needs: needs(contracts.ShowsTokens), absent: noTokens, meter: estimate,
}, {
	Definition: contracts.Definition{
		Name: contracts.ReportedCost, Version: 1, Unit: "USD", Denominator: perAttempt,
		Definition: "The cost that the harness itself wrote down.",
	},
	absent: "the harness reported no cost", meter: reportedCost,
}, {
	Definition: contracts.Definition{
		Name: contracts.Compactions, Version: 1, Unit: "compactions", Denominator: perAttempt,
		Definition: "Times that the context was summarised.",
	},
	needs: needs(contracts.ShowsCompactions), meter: eachOf(contracts.KindCompaction),
}, {
	Definition: contracts.Definition{
		Name: contracts.Subagents, Version: 2, Unit: "subagents", Denominator: perAttempt,
		Definition: "Different subagents that were started, or that left records.",
	},
	needs: needs(contracts.ShowsSubagents), meter: countSubagents,
}, {
	Definition: contracts.Definition{
		Name: contracts.Turns, Version: 2, Unit: "turns", Denominator: perAttempt,
		Definition: "Stretches from one prompt of the user's to the next.",
	},
	absent: "no prompt, reply or call was recorded", meter: turns,
}, {
	Definition: contracts.Definition{
		Name: contracts.Duration, Version: 2, Unit: "seconds", Denominator: perAttempt,
		Definition: "The time from the first event to the last, waiting for the user included.",
	},
	needs: needs(contracts.ShowsTimes), absent: "fewer than two events have a time", meter: duration,
}}

// Definitions lists the observations that every attempt has.
func Definitions() []contracts.Definition {
	all := make([]contracts.Definition, len(definitions))
	for i, d := range definitions {
		all[i] = d.Definition
	}
	return all
}

// Define returns the definition of an observation, taking any other name for a
// measure that a format adds.
func Define(name string) contracts.Definition {
	if d := lookUp(name); d != nil {
		return d.Definition
	}
	for _, d := range ofAbsentSubagents {
		if d.Name == name {
			return d
		}
	}
	return contracts.Definition{
		Name: name, Version: 1, Unit: "as recorded", Denominator: perAttempt,
		Definition: "The total of the figures that the source records under this name.",
	}
}

func lookUp(name string) *definition {
	for i := range definitions {
		if definitions[i].Name == name {
			return &definitions[i]
		}
	}
	return nil
}
