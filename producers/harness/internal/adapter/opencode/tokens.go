package opencode

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

type tokens struct {
	Total     contracts.Count `json:"total"`
	Input     contracts.Count `json:"input"`
	Output    contracts.Count `json:"output"`
	Reasoning contracts.Count `json:"reasoning"`
	Cache     struct {
		Read  contracts.Count `json:"read"`
		Write contracts.Count `json:"write"`
	} `json:"cache"`
}

// reported tells counts from the zeros that OpenCode writes before a response ends, and if the provider gives none.
func (t tokens) reported() bool {
	return t.Input.N > 0 || t.Output.N > 0 || t.Reasoning.N > 0 || t.Cache.Read.N > 0 || t.Cache.Write.N > 0
}

// usage adds reasoning to the output unless it is part of that already, which depends on
// the version and the provider. The total decides. Without one that fits, the version does.
func (t tokens) usage(version string) contracts.Usage {
	if !t.reported() {
		return contracts.Usage{}
	}
	u := contracts.Usage{Input: t.Input, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output}
	beyondOutput := t.Total.N - u.Context().N - t.Output.N
	included := isEarly(version) && t.Reasoning.N <= t.Output.N
	if t.Total.N > 0 && (beyondOutput == 0 || beyondOutput == t.Reasoning.N) {
		included = beyondOutput == 0
	}
	if !included && t.Output.Known {
		u.Output = t.Output.Plus(t.Reasoning)
	}
	return u
}

func isEarly(version string) bool {
	return slices.ContainsFunc([]string{"0.", "1.0.", "1.1.", "1.2."}, func(prefix string) bool { return strings.HasPrefix(version, prefix) })
}
