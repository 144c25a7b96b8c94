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
	zone, err := Zone(filter.Zone)
	if err != nil {
		return nil, err
	}
	where := Where(filter.Where, zone)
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
