package comparison

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

const (
	left = iota
	right
)

var sideNames = [2]string{"left", "right"}

// sides says which attempts a request compares.
type sides struct {
	names    [2]string
	contains [2]attemptrow.Predicate
	// declared are the keys by which the sides are chosen, and in which they are meant to differ.
	declared []string
}

func sidesOf(r *query.CompareRequest, zone *time.Location) (s sides, err error) {
	if r.SplitAt != 0 {
		if len(r.Left)+len(r.Right) > 0 {
			return s, contracts.Usagef("a time to split at stands for both sides, so give either it or them")
		}
		at := r.SplitAt.UTC().Format(time.RFC3339)
		// An attempt without a time is put on both sides, so that it is listed as excluded.
		return sides{names: [2]string{"before " + at, "from " + at}, contains: [2]attemptrow.Predicate{
			func(row *attemptrow.Row) bool { return row.Started < r.SplitAt },
			func(row *attemptrow.Row) bool { return row.Started >= r.SplitAt || row.Started == 0 },
		}}, nil
	}
	for i, where := range []map[string][]string{r.Left, r.Right} {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(where)) {
			pairs = append(pairs, contracts.FormatCondition(key, where[key]))
			// A key with the same values on both sides only narrows the comparison.
			name, _ := contracts.CutOperator(key)
			if !slices.Equal(r.Left[key], r.Right[key]) && !slices.Contains(s.declared, name) {
				s.declared = append(s.declared, name)
			}
		}
		s.names[i] = strings.Join(pairs, " ")
		s.contains[i] = attemptrow.Where(where, zone)
	}
	i := slices.IndexFunc(r.MatchBy, func(key string) bool { return slices.Contains(s.declared, key) })
	switch {
	case len(r.Left) == 0 || len(r.Right) == 0:
		return s, contracts.Usagef("a comparison needs both sides, as --left KEY=VALUE and --right KEY=VALUE, or --split-at TIME")
	case len(s.declared) == 0:
		return s, contracts.Usagef("both sides are %s", s.names[left])
	case i >= 0:
		return s, contracts.Usagef("the sides differ in %s, so no pair can match by it", r.MatchBy[i])
	}
	return s, nil
}

// resolveMeasure checks a measure against the attempts that are compared. For a rubric's measure, it chooses the author.
func resolveMeasure(r *query.CompareRequest, compared attemptrow.Set) (m attemptrow.Measure, caveats []string, err error) {
	if m, err = attemptrow.ParseMeasure(r.Measure); err != nil {
		return m, nil, err
	}
	if m.Rubric == "" && (r.Evaluator != "" || r.Proposed) {
		return m, nil, contracts.Usagef("an evaluator and proposals go only with a measure rubric:ID")
	}
	if m.Rubric == "" && !m.Custom {
		return m, nil, nil
	}
	authors, empty := map[string]contracts.Author{}, true
	for row := range compared {
		empty = false
		if m.Custom && slices.Contains(row.Extra, m.Short) {
			return m, nil, nil
		}
		for _, j := range row.JudgeResults {
			if j.Rubric == m.Rubric && strings.Contains(j.String(), r.Evaluator) {
				authors[j.String()] = j.Author
			}
		}
	}
	names := slices.Sorted(maps.Keys(authors))
	switch {
	case m.Custom && empty:
		return m, nil, nil
	case m.Custom:
		return m, nil, attemptrow.UnknownMeasureError(r.Measure)
	case len(names) > 1:
		return m, nil, contracts.Usagef("different evaluators and versions are never pooled, and these attempts have %s; "+
			"choose one with --evaluator and any part of its name", list(names))
	case r.Proposed:
		caveats = []string{"it counts a judge's proposals that nobody has reviewed"}
	}
	return m.By(authors[strings.Join(names, "")], r.Proposed), caveats, nil
}
