package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// measureWords says how a sentence speaks of a measure.
type measureWords struct {
	// noun names the measure. For a share, verb says what an attempt did that has it.
	noun, verb string
}

var wordsOfMeasures = map[string]measureWords{
	"verifier-passed":           {"verified attempts", "passed the verifier"},
	"terminal-completed":        {"completed attempts", "completed"},
	"infrastructure-failure":    {"infrastructure failures", "had an infrastructure failure"},
	contracts.ToolFailures:      {noun: "failed calls"},
	contracts.PermissionDenials: {noun: "refused calls"},
	contracts.FilesChanged:      {noun: "changed files"},
	contracts.ActiveSeconds:     {noun: "active time"},
}

// wordsOf takes a measure's long name.
func wordsOf(measure string) measureWords {
	kind, name, _ := strings.Cut(measure, ":")
	switch kind {
	case "finding":
		return measureWords{name, "showed " + name}
	case "rubric":
		rubric, assessment, _ := strings.Cut(name, "=")
		return measureWords{rubric, "was judged " + cmp.Or(assessment, string(contracts.Adverse)) + " on " + rubric}
	}
	noun := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(name, "_usd"), "_seconds"), "_", " ")
	return cmp.Or(wordsOfMeasures[name], measureWords{noun, "had " + noun})
}

// comparisonAnswer says how the sides differ, and then how sure that is. It has at least one sentence.
func comparisonAnswer(r *query.Comparison) []string {
	if r.Difference == nil {
		return []string{whyNoDifference(r)}
	}
	answer := []string{describeDifference(r), describeCertainty(r)}
	if r.Pairs > 1 && r.Higher+r.Lower > 0 {
		answer = append(answer, fmt.Sprintf("Matched by %s, %s is higher in %s, lower in %d and the same in %d.",
			strings.Join(r.MatchBy, " and "), query.SideLabel(r.Right.Name), Count(r.Higher, "pair"), r.Lower, r.Pairs-r.Higher-r.Lower))
	}
	return answer
}

func whyNoDifference(r *query.Comparison) string {
	noun := wordsOf(r.Measure).noun
	if r.Unreviewed > 0 {
		return fmt.Sprintf("There is nothing to compare in %s yet: only confirmed proposals count, and nobody has reviewed %s.", noun, Count(r.Unreviewed, "proposal"))
	}
	for _, side := range []query.Side{r.Left, r.Right} {
		if side.Pooled == nil && side.AtLeast == nil {
			return fmt.Sprintf("There is nothing to compare in %s: no attempt of %s has a value.", noun, query.SideLabel(side.Name))
		}
	}
	if r.HasLowerBounds() {
		return fmt.Sprintf("There is no telling how the sides differ in %s: that is only partly recorded for %s, and the rest could explain any difference.",
			noun, Count(r.Left.LowerBounds+r.Right.LowerBounds, "attempt"))
	}
	return fmt.Sprintf("There is nothing to compare in %s: matching by %s gives no pair.", noun, strings.Join(r.MatchBy, " and "))
}

func describeDifference(r *query.Comparison) string {
	words, lower := wordsOf(r.Measure), *r.Difference < 0
	size := formatSize(*r.Difference, r.Unit)
	right, left := formatMeasure(r.Right.Mean, r.Unit), formatMeasure(r.Left.Mean, r.Unit)
	choose := func(ifLower, ifHigher string) string {
		if lower {
			return ifLower
		}
		return ifHigher
	}
	var what string
	switch {
	case r.Unit == unitShare && *r.Difference == 0:
		what = fmt.Sprintf("%s as often: in %s of attempts", words.verb, right)
	case r.Unit == unitShare:
		what = fmt.Sprintf("%s %s often: in %s of attempts, against %s", words.verb, choose("less", "more"), right, left)
	case *r.Difference == 0:
		what = fmt.Sprintf("had the same %s per attempt: %s", words.noun, right)
	case differenceUnit(r.Unit) == "":
		what = fmt.Sprintf("had a %s %s, by %s per attempt: %s against %s", choose("lower", "higher"), words.noun, size, right, left)
	default:
		what = fmt.Sprintf("had %s %s %s per attempt: %s against %s", size, choose("fewer", "more"), words.noun, right, left)
	}
	return fmt.Sprintf("Compared with %s, %s %s.", query.SideLabel(r.Left.Name), query.SideLabel(r.Right.Name), what)
}

// describeCertainty says no more than the interval allows.
func describeCertainty(r *query.Comparison) string {
	basis := fmt.Sprintf("%d and %s", r.Right.Attempts, Count(r.Left.Attempts, "attempt"))
	if r.Matched {
		basis = Count(r.Pairs, "pair")
	}
	if r.Matched && r.Clusters < r.Pairs {
		basis += " from " + Count(r.Clusters, "task")
	}
	verdict := "that may be chance"
	switch {
	case *r.Difference == 0:
		verdict = "a real difference is not ruled out"
	case r.Direction == query.DirectionHigher || r.Direction == query.DirectionLower:
		verdict = "that is unlikely to be chance"
	}
	if !showsInterval(r) {
		return fmt.Sprintf("With %s %s: there are too few cases to tell.", basis, verdict)
	}
	return fmt.Sprintf("With %s %s (95%% interval of the difference: %s to %s%s).",
		basis, verdict, formatDifference(r.Interval[0], r.Unit), formatDifference(r.Interval[1], r.Unit), differenceUnit(r.Unit))
}

// showsInterval reports whether a comparison has an interval that rests on enough to be shown.
func showsInterval(r *query.Comparison) bool {
	return r.Interval != nil && r.Direction != query.DirectionTooFew
}

// exclusionWords rewords the reasons for leaving an attempt out. JSON has them as keys, so they cannot change there.
var exclusionWords = strings.NewReplacer(
	"the measure is unavailable: "+query.LowerBound(""), "it is only partly recorded: ",
	"the measure is unavailable: ", "",
	"unsupported: ", "",
	"ambiguous: ", "",
	"several candidates", "several attempts",
	"side is unavailable", "side is left out",
	"it is unqualified", "its record failed an integrity check",
)
