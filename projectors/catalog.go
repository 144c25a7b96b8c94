package projectors

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/observations"
)

// This file is the catalog of what the projectors compute. It needs no node, so help texts,
// completions and table headers can use it.

// Rules lists the rules that make findings.
func Rules() []contracts.Rule { return assertions.Rules() }

// Observations lists the observations that every attempt has.
func Observations() []contracts.Definition { return observations.Definitions() }

// Observation returns the definition of an observation, also of one that only some formats have.
func Observation(name string) contracts.Definition { return observations.Define(name) }

// ObservationNames lists the names of some observations, in the order in which they are shown.
func ObservationNames(all map[string]contracts.Observation) []string { return observations.Names(all) }

// Fields lists the fields of an attempt that a filter can name.
func Fields() []string { return attemptrow.Fields() }

// FilterKeys lists what a filter can name, besides labels, findings and observations.
func FilterKeys() []string { return attemptrow.FilterKeys() }

// GroupKeys lists what a report can group by, besides labels, findings and observations.
func GroupKeys() []string { return aggregates.Keys() }

// IsReservedKey reports whether a key names something that no label can set.
func IsReservedKey(key string) bool { return aggregates.IsReservedKey(key) }

// IsCallKey reports whether a group key, such as the tool, is one that only tool calls have.
func IsCallKey(key string) bool { return aggregates.IsCallKey(key) }

// Measures lists the short names of the measures that attempts can be compared in, other than rubrics.
func Measures() []string { return attemptrow.Measures() }

// ParseMeasure describes the measure with a long or a short name.
func ParseMeasure(name string) (query.Measure, error) {
	m, err := attemptrow.ParseMeasure(name)
	return query.Measure{Name: m.Name, Short: m.Short, Unit: m.Unit, Outcome: m.Outcome, Custom: m.Custom, Rubric: m.Rubric}, err
}
