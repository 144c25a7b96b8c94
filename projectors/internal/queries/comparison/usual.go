package comparison

import (
	"cmp"
	"math"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// usualRate is one of the measures of a comparison that names none.
type usualRate struct {
	measure, per, title, unit string
	// counted is set if the numerator counts occurrences, and is not an amount.
	counted bool
	of      func(*attemptrow.Row) fraction
}

// fraction is what an attempt adds to a rate.
type fraction struct {
	numerator   float64
	denominator int
	// unknown says why the attempt adds nothing, and lacks why the numerator is only a lower bound.
	unknown, lacks string
}

var usualRates = func() []usualRate {
	all := []usualRate{
		outcomeRate(attemptrow.Verified, "verified attempts"),
		observationRate(contracts.EstimatedCost, "turn", "cost per turn", "USD"),
		observationRate(contracts.EstimatedCost, "call", "cost per call", "USD"),
		observationRate(contracts.ActiveSeconds, "turn", "active time per turn", "seconds"),
		contextRate(),
		observationRate(contracts.ToolCalls, "turn", "calls per turn", "calls"),
		observationRate(contracts.ToolFailures, "call", "failures per call", query.UnitShare),
		observationRate(contracts.RepeatedCalls, "call", "repeats per call", query.UnitShare),
		observationRate(contracts.PermissionDenials, "call", "refusals per call", query.UnitShare),
		observationRate(contracts.Interruptions, "turn", "interruptions per turn", query.UnitShare),
		observationRate(contracts.Compactions, "turn", "compactions per turn", query.UnitShare),
		observationRate(contracts.ProviderErrors, "request", "provider errors per request", query.UnitShare),
	}
	for i, rule := range attemptrow.Rules {
		if rule.Assessment == contracts.Adverse {
			all = append(all, findingRate(i))
		}
	}
	return all
}()

var denominators = map[string]string{"turn": contracts.Turns, "call": contracts.ToolCalls, "request": contracts.ModelRequests}

// observationRate takes lower bounds in, because they tend to be the larger attempts. If a count lacks the same calls or
// requests as its denominator, the rate is that of the recorded ones, and no lower bound.
func observationRate(name, per, title, unit string) usualRate {
	part, whole := attemptrow.StandardIndex(name), attemptrow.StandardIndex(denominators[per])
	counted := unit == query.UnitShare
	return usualRate{name, per, title, unit, counted, func(row *attemptrow.Row) fraction {
		if math.IsNaN(row.Values[part]) || math.IsNaN(row.Values[whole]) {
			return fraction{unknown: cmp.Or(row.Gap(part), row.Gap(whole))}
		}
		f := fraction{numerator: row.Values[part], denominator: int(row.Values[whole]), lacks: row.Gap(part)}
		if counted && f.lacks == row.Gap(whole) {
			f.lacks = ""
		}
		return f
	}}
}

// contextRate is the mean size of a request's prompt, cached or not. Records show it exactly far more often than they do a cost.
func contextRate() usualRate {
	requests := attemptrow.StandardIndex(contracts.ModelRequests)
	var buckets []int
	for _, name := range []string{contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens} {
		buckets = append(buckets, attemptrow.StandardIndex(name))
	}
	return usualRate{"context_tokens", "request", "context tokens per request", "tokens", false, func(row *attemptrow.Row) (f fraction) {
		if math.IsNaN(row.Values[requests]) || math.IsNaN(row.Values[buckets[0]]) {
			return fraction{unknown: cmp.Or(row.Gap(buckets[0]), row.Gap(requests))}
		}
		f.denominator = int(row.Values[requests])
		for _, at := range buckets {
			if !math.IsNaN(row.Values[at]) {
				f.numerator += row.Values[at]
			}
			if row.Gap(at) != row.Gap(requests) {
				f.lacks = cmp.Or(f.lacks, row.Gap(at))
			}
		}
		return f
	}}
}

func findingRate(rule int) usualRate {
	id := attemptrow.Rules[rule].ID
	return usualRate{id, "turn", "turns with " + id, query.UnitShare, true, func(row *attemptrow.Row) fraction {
		t := row.Tallies[rule]
		return fraction{numerator: float64(t.Flagged), denominator: t.Eligible, unknown: t.Undecidable}
	}}
}

func outcomeRate(m attemptrow.Measure, title string) usualRate {
	return usualRate{m.Short, "attempt", title, m.Unit, true, func(row *attemptrow.Row) fraction {
		value, problem := m.Of(row)
		return fraction{numerator: value, denominator: 1, unknown: problem}
	}}
}
