package attemptrow

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/spelling"
	"github.com/ebo/ebo/projectors/internal/artifacts"
)

// FilterKeys lists what a filter can name, besides labels, findings and observations.
func FilterKeys() []string {
	return slices.Sorted(slices.Values(slices.Concat(Fields(), slices.Collect(maps.Keys(Periods)), slices.Collect(maps.Keys(artifactKeys)))))
}

// CheckWhere returns a usage error for a condition that no attempt could meet, because its key or its value is mistyped. Any
// value will do for a label that an attempt of the set has, and any key for an empty set.
func CheckWhere(where map[string][]string, set Set) error {
	for _, condition := range slices.Sorted(maps.Keys(where)) {
		name, operator := contracts.CutOperator(condition)
		known := slices.Contains(FilterKeys(), name) || StandardIndex(name) >= 0 || RuleIndex(name) >= 0
		invalid := checkValues(name, operator, where[condition])
		if known && invalid == nil {
			continue
		}
		others, found := otherKeys(set, name)
		switch {
		case found:
		case known:
			return invalid
		case others != nil:
			return UnknownKeyError(name, "filter", FilterKeys(), slices.Collect(maps.Keys(others)))
		}
	}
	return nil
}

// OtherKeys lists the keys of a set's labels, and of its formats' own observations.
func OtherKeys(set Set) []string {
	keys, _ := otherKeys(set, "")
	return slices.Collect(maps.Keys(keys))
}

// otherKeys reads the keys of labels and of formats' own observations, until it finds name. It returns nil for an empty set.
func otherKeys(set Set, name string) (keys map[string]bool, found bool) {
	for row := range set {
		if keys == nil {
			keys = map[string]bool{}
		}
		for _, label := range row.Labels {
			keys[label.Key] = true
		}
		for _, extra := range row.Extra {
			keys[extra] = true
		}
		if keys[name] {
			return keys, true
		}
	}
	return keys, false
}

// valueForms gives the form of a value, and an example, for the keys that have one.
var valueForms = map[string]struct {
	matches func(string) bool
	example string
}{
	"day":    {regexp.MustCompile(`^\d{4}-\d\d-\d\d$`).MatchString, "2026-01-05"},
	"week":   {regexp.MustCompile(`^\d{4}-[Ww]\d\d$`).MatchString, "2026-W02"},
	"month":  {regexp.MustCompile(`^\d{4}-\d\d$`).MatchString, "2026-01"},
	"commit": {artifacts.IsHash, "a hash of 7 or more digits"},
}

func checkValues(name, operator string, values []string) error {
	form, hasForm := valueForms[name]
	isOrdered := Periods[name] != nil || name == "version"
	isNumeric := StandardIndex(name) >= 0 || name == "trial"
	if operator != "" && !isOrdered && !isNumeric {
		return contracts.Usagef("%s takes only =; %s is for an observation, a numeric label, version, day, week and month", name, operator)
	}
	for _, value := range values {
		number, err := strconv.ParseFloat(value, 64)
		switch {
		case operator == "" && isNull(value):
		case hasForm && !form.matches(value):
			return contracts.Usagef("%q is no %s; give it as %s", value, name, form.example)
		case operator != "" && isNumeric && (err != nil || math.IsNaN(number) || math.IsInf(number, 0)):
			return contracts.Usagef("%s%s takes a number, not %q", name, operator, value)
		}
	}
	return nil
}

// UnknownKeyError returns the error for a key that no attempt has. The verb says what it was given for, and keys lists those
// that the verb takes besides labels, findings and observations.
func UnknownKeyError(name, verb string, keys, labels []string) error {
	if likely := likelyKey(name, slices.Concat(keys, slices.Sorted(slices.Values(labels)), countedKeys())); likely != "" {
		return contracts.Usagef("no attempt has a field or label %q; did you mean %s?", name, likely)
	}
	return contracts.Usagef("no attempt has a field or label %q; %s by a label, an observation, a finding, or %s", name, verb, strings.Join(keys, ", "))
}

func countedKeys() (names []string) {
	for _, d := range Standard {
		names = append(names, d.Name)
	}
	for _, rule := range Rules {
		names = append(names, rule.ID)
	}
	return names
}

// synonyms maps the words that people try to the keys that they mean.
var synonyms = map[string]string{
	"cost": contracts.EstimatedCost, "date": "day", "path": "file", "sha": "commit", "hash": "commit", "pull_request": "pr",
	"agent": "harness", "status": "state", "remote": "repository", "attempt": "id",
}

// likelyKey returns the key that is spelled most like a name, or else the first that holds it, or "".
func likelyKey(name string, keys []string) (likely string) {
	const maxName, minPart = 64, 3
	name = strings.ToLower(contracts.Clip(name, maxName))
	if slices.Contains(keys, synonyms[name]) {
		return synonyms[name]
	}
	least := min(len(name)/2, 2) + 1
	for _, key := range keys {
		if distance := spelling.Distance(name, strings.ToLower(key)); distance < least {
			likely, least = key, distance
		}
	}
	holder := slices.IndexFunc(keys, func(key string) bool { return len(name) >= minPart && strings.Contains(key, name) })
	if holder >= 0 && least > 1 {
		return keys[holder]
	}
	return likely
}
