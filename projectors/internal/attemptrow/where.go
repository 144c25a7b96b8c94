package attemptrow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/artifacts"
)

// artifactKeys are the keys of which an attempt may have many values. Only a filter takes them.
var artifactKeys = map[string]struct {
	all       func(artifacts.Set) []string
	normalize func(wanted string) string
	has       func(set artifacts.Set, normalized string) bool
}{
	"file":   {func(s artifacts.Set) []string { return s.Files }, func(p string) string { return artifacts.Resolve("", p) }, artifacts.Set.ChangedFile},
	"commit": {func(s artifacts.Set) []string { return s.Commits }, strings.ToLower, artifacts.Set.MadeCommit},
	"pr":     {func(s artifacts.Set) []string { return s.PullRequests }, artifacts.PullRequest, artifacts.Set.HasPullRequest},
}

// Where returns the predicate that each key has one of its accepted values, or passes all its thresholds.
func Where(where map[string][]string, zone *time.Location) Predicate {
	var predicates, lookUps []Predicate
	for _, condition := range slices.Sorted(maps.Keys(where)) {
		name, operator := contracts.CutOperator(condition)
		_, isArtifact := artifactKeys[name]
		switch {
		case operator != "":
			for _, threshold := range where[condition] {
				predicates = append(predicates, passesThreshold(name, operator, threshold, zone))
			}
		case isArtifact:
			lookUps = append(lookUps, hasArtifact(name, where[condition]))
		default:
			predicates = append(predicates, hasValue(name, where[condition], zone))
		}
	}
	// Artifacts are looked up only for the rows that meet all other conditions.
	predicates = append(predicates, lookUps...)
	return func(row *Row) bool {
		for _, predicate := range predicates {
			if !predicate(row) {
				return false
			}
		}
		return true
	}
}

func isNull(wanted string) bool { return wanted == "" || wanted == "null" }

func hasValue(name string, accepted []string, zone *time.Location) Predicate {
	key, matches := KeyIn(name, zone), matcher(name)
	return func(row *Row) bool {
		value, _ := key(row)
		for _, wanted := range accepted {
			if value == "" && isNull(wanted) || value != "" && matches(row, value, wanted) {
				return true
			}
		}
		return false
	}
}

func matcher(key string) func(row *Row, value, wanted string) bool {
	switch key {
	case "project":
		return func(_ *Row, value, wanted string) bool {
			return value == wanted || artifacts.EndsWith(value, strings.TrimRight(wanted, "/"))
		}
	case "repository":
		return repositoryMatcher()
	case LabelRevision:
		return func(row *Row, value, wanted string) bool {
			return value == wanted || wanted != "" && slices.Contains(strings.Split(row.Label(LabelOtherRevisions), ","), wanted)
		}
	case "model":
		return func(row *Row, value, wanted string) bool {
			return value == wanted || wanted != "" && wanted == row.ListedModel
		}
	case "id":
		return func(_ *Row, value, wanted string) bool {
			return wanted != "" && strings.HasPrefix(value, strings.ToUpper(wanted))
		}
	case "harness", "state", "cause", "qualification", "verified", "week":
		return func(_ *Row, value, wanted string) bool { return strings.EqualFold(value, wanted) }
	}
	return func(_ *Row, value, wanted string) bool { return value == wanted }
}

// repositoryMatcher takes the end of a name, unless that is the whole name or a URL of some repository.
func repositoryMatcher() func(row *Row, value, wanted string) bool {
	found := map[string]string{}
	return func(row *Row, value, wanted string) bool {
		name, lookedUp := found[wanted]
		if !lookedUp && row.view != nil {
			name = row.view.FindRepository(wanted)
			found[wanted] = name
		}
		return value == cmp.Or(name, wanted) || name == "" && artifacts.EndsWith(value, strings.TrimPrefix(strings.TrimRight(wanted, "/"), "…/"))
	}
}

func hasArtifact(name string, accepted []string) Predicate {
	key := artifactKeys[name]
	var normalized []string
	for _, wanted := range accepted {
		if !isNull(wanted) && (name != "commit" || artifacts.IsHash(wanted)) {
			normalized = append(normalized, key.normalize(wanted))
		}
	}
	acceptsNone := slices.ContainsFunc(accepted, isNull)
	return func(row *Row) bool {
		if label := row.Label(name); label != "" {
			return slices.Contains(accepted, label)
		}
		var set artifacts.Set
		if row.view != nil {
			set = row.view.Artifacts(row.ID)
		}
		return acceptsNone && len(key.all(set)) == 0 || slices.ContainsFunc(normalized, func(wanted string) bool { return key.has(set, wanted) })
	}
}

// passesThreshold selects only the attempts that are known to pass. An unknown value passes no threshold, and a lower bound
// can be above one, but never below.
func passesThreshold(name, operator, threshold string, zone *time.Location) Predicate {
	if name == "week" {
		threshold = strings.ToUpper(threshold)
	}
	if number, err := strconv.ParseFloat(threshold, 64); err == nil && name != "version" {
		threshold = strconv.FormatFloat(number, 'f', -1, 64)
	}
	key, limit := KeyIn(name, zone), ValueOf(name, threshold)
	return func(row *Row) bool {
		text, _ := key(row)
		value := ValueOf(name, text)
		if value.Null() || value.class != limit.class {
			return false
		}
		order := cmp.Compare(value.number, limit.number)
		if value.class == textual {
			order = value.Compare(limit)
		}
		if order == 0 && !strings.HasSuffix(operator, "=") {
			return false
		}
		if operator[0] == '>' {
			return order >= 0
		}
		return order <= 0 && (row.Label(name) != "" || row.Gap(row.Index(name)) == "")
	}
}
