package observations

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// definition is what an observation means, and how it is measured.
type definition struct {
	contracts.Definition
	// needs lists the capabilities that a source must have for the observation to have a value.
	needs []contracts.Capability
	// ifUnmeasured is the reason why the value is unknown if nothing was measured. If it is empty, the value is zero instead.
	ifUnmeasured string
	// extractor is nil if that of another observation measures this one too.
	extractor func(recorder) extractor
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
	needs: needs(contracts.ShowsCalls), extractor: countKind(contracts.KindCall),
}, {
	Definition: contracts.Definition{
		Name: contracts.ToolFailures, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls, PerTool: true,
		Definition: "Calls whose last result is marked as an error or has a non-zero exit.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsFailures), extractor: countFailures,
}, {
	Definition: contracts.Definition{
		Name: contracts.RepeatedCalls, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls, PerTool: true,
		Definition: "Calls that an agent had already made in that turn with the same arguments, with no file change since. Polls and actions on a screen do not count.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments), extractor: countRepeats,
}, {
	Definition: contracts.Definition{
		Name: contracts.PermissionDenials, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls,
		Definition: "Calls that a person or a policy refused.",
	},
	needs: needs(contracts.ShowsDenials), extractor: countKind(contracts.KindDenial),
}, {
	Definition: contracts.Definition{
		Name: contracts.Interruptions, Version: 1, Unit: "interruptions", Denominator: perAttempt,
		Definition: "Times that a person stopped the agent in mid-turn. A refusal that ends the turn is one; a refusal that lets it go on is not.",
	},
	needs: needs(contracts.ShowsInterruptions), extractor: countInterruptions,
}, {
	Definition: contracts.Definition{
		Name: contracts.TestRuns, Version: 1, Unit: "calls", Denominator: contracts.ToolCalls, Heuristic: true,
		Definition: "Shell calls whose parsed command runs tests.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments), extractor: countDistinct(testCallID),
}, {
	Definition: contracts.Definition{
		Name: contracts.FilesChanged, Version: 1, Unit: "files", Denominator: perAttempt, Heuristic: true,
		Definition: "Different paths that an editing tool, or a shell command that ebo can read, changed.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments), extractor: countDistinct(ChangedFile),
}, {
	Definition: contracts.Definition{
		Name: contracts.Commits, Version: 1, Unit: "commits", Denominator: perAttempt, Heuristic: true,
		Definition: "Git commits that shell calls made, also by merging, picking or reverting. An amended commit counts again.",
	},
	needs: needs(contracts.ShowsCalls, contracts.ShowsArguments, contracts.ShowsOutput), extractor: countKind(contracts.KindCommit),
}, {
	Definition: contracts.Definition{
		Name: contracts.ModelRequests, Version: 2, Unit: "requests", Denominator: perAttempt,
		Definition: "Responses that a model gave, each once however many records it fills.",
	},
	needs: needs(contracts.ShowsRequests), extractor: countKind(contracts.KindResponse),
}, {
	Definition: contracts.Definition{
		Name: contracts.ProviderErrors, Version: 1, Unit: "errors", Denominator: perAttempt,
		Definition: "Requests that the provider failed, whether or not they were retried.",
	},
	needs: needs(contracts.ShowsProviderErrors), extractor: countKind(contracts.KindProviderError),
}, {
	Definition: contracts.Definition{
		Name: contracts.InputTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Prompt tokens that were neither read from nor written to a cache.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens, extractor: sumTokens(func(u contracts.Usage) contracts.Count { return u.Input }),
}, {
	Definition: contracts.Definition{
		Name: contracts.CacheReadTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Prompt tokens that were read from a cache.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens, extractor: sumTokens(func(u contracts.Usage) contracts.Count { return u.CacheRead }),
}, {
	Definition: contracts.Definition{
		Name: contracts.CacheWriteTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Prompt tokens that were written to a cache.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens, extractor: sumTokens(func(u contracts.Usage) contracts.Count { return u.CacheWrite }),
}, {
	Definition: contracts.Definition{
		Name: contracts.OutputTokens, Version: 2, Unit: "tokens", Denominator: perAttempt,
		Definition: "Tokens that a model wrote, reasoning included.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens, extractor: sumTokens(func(u contracts.Usage) contracts.Count { return u.Output }),
}, {
	Definition: contracts.Definition{
		Name: contracts.PeakContextTokens, Version: 1, Unit: "tokens", Denominator: perAttempt, Peak: true,
		Definition: "The largest prompt of any one request, cached or not.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: "no single request's prompt size was recorded", extractor: findPeakContext,
}, {
	Definition: contracts.Definition{
		Name: contracts.EstimatedCost, Version: 2, Unit: "USD", Denominator: perAttempt,
		Definition: "What the tokens would cost at the price table's list prices. It is no charge.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens, extractor: estimateCost,
}, {
	Definition: contracts.Definition{
		Name: contracts.InputCost, Version: 1, Unit: "USD", Denominator: perAttempt,
		Definition: "The part of the estimated cost that is for uncached input.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens,
}, {
	Definition: contracts.Definition{
		Name: contracts.CacheReadCost, Version: 1, Unit: "USD", Denominator: perAttempt,
		Definition: "The part of the estimated cost that is for reading from a cache.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens,
}, {
	Definition: contracts.Definition{
		Name: contracts.CacheWriteCost, Version: 1, Unit: "USD", Denominator: perAttempt,
		Definition: "The part of the estimated cost that is for writing to a cache.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens,
}, {
	Definition: contracts.Definition{
		Name: contracts.OutputCost, Version: 1, Unit: "USD", Denominator: perAttempt,
		Definition: "The part of the estimated cost that is for output, reasoning included.",
	},
	needs: needs(contracts.ShowsTokens), ifUnmeasured: noTokens,
}, {
	Definition: contracts.Definition{
		Name: contracts.ReportedCost, Version: 1, Unit: "USD", Denominator: perAttempt,
		Definition: "The cost that the harness itself wrote down.",
	},
	ifUnmeasured: "the harness reported no cost", extractor: sumReportedCost,
}, {
	Definition: contracts.Definition{
		Name: contracts.Compactions, Version: 1, Unit: "compactions", Denominator: perAttempt,
		Definition: "Times that the context was summarised.",
	},
	needs: needs(contracts.ShowsCompactions), extractor: countKind(contracts.KindCompaction),
}, {
	Definition: contracts.Definition{
		Name: contracts.Subagents, Version: 2, Unit: "subagents", Denominator: perAttempt,
		Definition: "Different subagents that were started, or that left records.",
	},
	needs: needs(contracts.ShowsSubagents), extractor: countSubagents,
}, {
	Definition: contracts.Definition{
		Name: contracts.Turns, Version: 2, Unit: "turns", Denominator: perAttempt,
		Definition: "Stretches from one prompt of the user's to the next.",
	},
	ifUnmeasured: "no prompt, reply or call was recorded", extractor: countTurns,
}, {
	Definition: contracts.Definition{
		Name: contracts.Duration, Version: 2, Unit: "seconds", Denominator: perAttempt,
		Definition: "The time from the first event to the last, waiting for the user included.",
	},
	needs: needs(contracts.ShowsTimes), ifUnmeasured: "fewer than two events have a time", extractor: measureDuration,
}, {
	Definition: contracts.Definition{
		Name: contracts.ActiveSeconds, Version: 1, Unit: "seconds", Denominator: perAttempt,
		Definition: "The time in which the agent or a subagent worked: the duration without the waits for a person.",
	},
	needs: needs(contracts.ShowsTimes), ifUnmeasured: "no work has both a start and an end time", extractor: measureActiveTime,
}}

// Definitions lists the observations that every attempt has.
func Definitions() []contracts.Definition {
	all := make([]contracts.Definition, len(definitions))
	for i, d := range definitions {
		all[i] = d.Definition
	}
	return all
}

// Define returns the definition of an observation. A name that it does not know is taken for a measure that a format adds.
func Define(name string) contracts.Definition {
	if d := lookUp(name); d != nil {
		return d.Definition
	}
	for _, d := range absentSubagentDefinitions {
		if d.Name == name {
			return d
		}
	}
	definition := "The total of the figures that the source records under this name."
	if name == study.Score {
		definition = "The score that a study's verifier gave, or else that the source records."
	}
	return contracts.Definition{Name: name, Version: 1, Unit: contracts.UnitAsRecorded, Denominator: perAttempt, Definition: definition}
}

func lookUp(name string) *definition {
	for i := range definitions {
		if definitions[i].Name == name {
			return &definitions[i]
		}
	}
	return nil
}

// Needs lists what a source must show for an observation to have a value.
func Needs(name string) []contracts.Capability {
	if d := lookUp(name); d != nil {
		return d.needs
	}
	return nil
}
