package attemptrow

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Predicate reports whether an attempt is selected.
type Predicate func(*Row) bool

// Compile returns the predicate of a filter, whose Attempt must be a full id.
func Compile(filter contracts.Filter) (Predicate, error) {
	var rules []int
	for _, finding := range filter.Findings {
		rule := RuleIndex(finding)
		if rule < 0 {
			return nil, unknownRuleError(finding)
		}
		rules = append(rules, rule)
	}
	where := Where(filter.Where)
	return func(row *Row) bool {
		hasPeriod := filter.Since != 0 || filter.Until != 0
		inPeriod := row.Started != 0 && row.Started >= filter.Since && (filter.Until == 0 || row.Started < filter.Until)
		if hasPeriod && !inPeriod {
			return false
		}
		for _, rule := range rules {
			if !row.Tallies[rule].Raised() {
				return false
			}
		}
		return (filter.Attempt == "" || filter.Attempt == row.ID) && where(row)
	}, nil
}

func unknownRuleError(id string) error {
	var ids []string
	for _, rule := range Rules {
		ids = append(ids, rule.ID)
	}
	return contracts.Usagef("there is no finding %q; the findings are %s", id, strings.Join(ids, ", "))
}

// Where returns the predicate that each key has one of its accepted values.
func Where(where map[string][]string) Predicate {
	var predicates []Predicate
	for name, accepted := range where {
		key, matches := KeyOf(name), matcher(name)
		predicates = append(predicates, func(row *Row) bool {
			value, _ := key(row)
			for _, wanted := range accepted {
				wantsNull := wanted == "" || wanted == "null"
				if value == "" && wantsNull || value != "" && matches(value, wanted) {
					return true
				}
				if name == "model" && wanted != "" && wanted == row.ListedModel {
					return true
				}
			}
			return false
		})
	}
	return func(row *Row) bool {
		for _, predicate := range predicates {
			if !predicate(row) {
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
