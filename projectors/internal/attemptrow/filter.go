package attemptrow

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Test reports whether an attempt is one of those meant.
type Test func(*Row) bool

// Compile returns the test of a filter, whose Attempt must be a whole id.
func Compile(filter contracts.Filter) (Test, error) {
	var rules []int
	for _, finding := range filter.Findings {
		if rules = append(rules, RuleIndex(finding)); slices.Contains(rules, -1) {
			return nil, noRule(finding)
		}
	}
	where := Where(filter.Where)
	return func(b *Row) bool {
		if (filter.Since != 0 || filter.Until != 0) && (b.Started == 0 || b.Started < filter.Since || filter.Until != 0 && b.Started >= filter.Until) {
			return false
		}
		for _, rule := range rules {
			if !b.Tallies[rule].Raised() {
				return false
			}
		}
		return (filter.Attempt == "" || filter.Attempt == b.ID) && where(b)
	}, nil
}

func noRule(id string) error {
	var ids []string
	for _, rule := range Rules {
		ids = append(ids, rule.ID)
	}
	return contracts.Usagef("there is no finding %q; the findings are %s", id, strings.Join(ids, ", "))
}

// Where returns the test that each key has one of its values.
func Where(where map[string][]string) Test {
	var tests []Test
	for name, accepted := range where {
		key, matches := KeyOf(name), matcher(name)
		tests = append(tests, func(b *Row) bool {
			value, _ := key(b)
			for _, wanted := range accepted {
				if value == "" && (wanted == "" || wanted == "null") || value != "" && matches(value, wanted) {
					return true
				}
				if name == "model" && wanted != "" && wanted == b.ListedModel {
					return true
				}
			}
			return false
		})
	}
	return func(b *Row) bool {
		for _, test := range tests {
			if !test(b) {
				return false
			}
		}
		return true
	}
}

func matcher(key string) func(value, wanted string) bool {
	switch key {
	case "project":
		return func(value, wanted string) bool {
			return strings.HasSuffix("/"+value, "/"+strings.TrimRight(wanted, "/")) || value == wanted
		}
	case "id":
		return func(value, wanted string) bool {
			return wanted != "" && strings.HasPrefix(value, strings.ToUpper(wanted))
		}
	case "harness", "state", "cause", "qualification", "verified":
		return strings.EqualFold
	}
	return func(value, wanted string) bool { return value == wanted }
}
