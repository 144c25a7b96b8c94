package attemptrow

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// Tally holds one rule's counts of an attempt's turns, after review.
type Tally struct {
	// Flagged counts all findings but the rejected ones.
	Flagged, Eligible   int
	Confirmed, Rejected int
	Undecidable         string
}

func talliesOf(counted map[string]contracts.Tally, made []contracts.Assertion) []Tally {
	all := make([]Tally, len(Rules))
	for i, rule := range Rules {
		own := counted[rule.ID]
		t := Tally{Flagged: own.Flagged, Eligible: own.Eligible, Undecidable: own.Undecidable}
		for j := range made {
			a := &made[j]
			switch {
			case a.Rule != rule.ID:
			case a.Review == contracts.ReviewRejected:
				t.Flagged--
				t.Rejected++
			case a.Review == contracts.ReviewConfirmed:
				t.Confirmed++
			}
		}
		all[i] = t
	}
	return all
}

// RuleIndex returns the index of a rule in [Rules], or -1.
func RuleIndex(id string) int {
	return slices.IndexFunc(Rules, func(rule contracts.Rule) bool { return rule.ID == id })
}

// JudgeResult is the result of one rubric and evaluator for one attempt, however often the judge was asked. Reports call it an
// attempt-dimension.
type JudgeResult struct {
	contracts.Author
	Category  contracts.Category
	Dimension string
	// Assessment is that of the confirmed assertions or, if there are none, of the
	// unreviewed ones. It is empty if they disagree.
	Assessment contracts.Assessment
	Confirmed  bool
	// Problem says why there is no assessment.
	Problem string
}

// The reasons why an attempt has no confirmed assessment, other than the Problem of a [JudgeResult].
const (
	NotJudged   = "it was not judged"
	NotReviewed = "the proposal is not reviewed"
)

// Abstained is the Problem of a [JudgeResult] whose judge gave no assessment.
const Abstained = "the judge abstained"

func judgeResultsOf(judgments []contracts.Judgment, made []contracts.Assertion) (all []JudgeResult) {
	for i := range judgments {
		j := &judgments[i]
		at := slices.IndexFunc(all, func(other JudgeResult) bool { return other.Author == j.Author() })
		if at < 0 {
			at = len(all)
			all = append(all, JudgeResult{Author: j.Author(), Category: j.Rubric.Category, Dimension: j.Rubric.Dimension, Problem: "the judge failed"})
		}
		if j.Outcome == contracts.OutcomeAbstained {
			all[at].Problem = Abstained
		}
	}
	for i := range all {
		all[i].Resolve(made)
	}
	return all
}

// Resolve sets the assessment, or else the problem, from the author's assertions among those given.
func (j *JudgeResult) Resolve(made []contracts.Assertion) {
	byReview := map[string][]contracts.Assessment{}
	for i := range made {
		a := &made[i]
		switch {
		case a.Author() != j.Author:
		case a.Stale:
			j.Problem = "the proposal is stale"
		default:
			byReview[a.Review] = append(byReview[a.Review], a.Assessment)
			j.Problem = "the proposal's review is " + a.Review
		}
	}
	confirmed := slices.Compact(byReview[contracts.ReviewConfirmed])
	proposed := slices.Compact(byReview[contracts.ReviewProposed])
	switch {
	case len(confirmed) > 1:
		j.Problem = "confirmed assessments conflict"
	case len(confirmed) == 1:
		j.Assessment, j.Confirmed, j.Problem = confirmed[0], true, ""
	case len(proposed) > 1:
		j.Problem = "proposals conflict"
	case len(proposed) > 0:
		j.Assessment, j.Problem = proposed[0], ""
	}
}

// Value returns the assessment that counts, or else the reason why there is none. An unreviewed assessment counts only if
// unreviewed is set.
func (j *JudgeResult) Value(unreviewed bool) (contracts.Assessment, string) {
	if j.Confirmed || unreviewed && j.Assessment != "" {
		return j.Assessment, ""
	}
	return "", cmp.Or(j.Problem, NotReviewed)
}
