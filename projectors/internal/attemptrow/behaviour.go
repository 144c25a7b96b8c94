package attemptrow

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// Tally is what one rule made of an attempt's turns, after review.
type Tally struct {
	// Flagged counts the findings that stand: all but the rejected.
	Flagged, Eligible   int
	Confirmed, Rejected int
	Undecidable         string
}

func tally(counted map[string]contracts.Tally, made []contracts.Assertion) []Tally {
	all := make([]Tally, len(Rules))
	for i, rule := range Rules {
		own := counted[rule.ID]
		t := Tally{Flagged: own.Flagged, Eligible: own.Eligible, Undecidable: own.Undecidable}
		for j := range made {
			switch a := &made[j]; {
			case a.Rule != rule.ID:
			case a.Review == contracts.ReviewRejected:
				t.Flagged, t.Rejected = t.Flagged-1, t.Rejected+1
			case a.Review == contracts.ReviewConfirmed:
				t.Confirmed++
			}
		}
		all[i] = t
	}
	return all
}

// RuleIndex returns where a rule is in [Rules], or -1.
func RuleIndex(id string) int {
	return slices.IndexFunc(Rules, func(rule contracts.Rule) bool { return rule.ID == id })
}

// Judged is an attempt-dimension: what one rubric and evaluator made of the attempt,
// however often they were asked.
type Judged struct {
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

// Why an attempt has no confirmed assessment, where its [Judged] does not say.
const (
	NotJudged   = "it was not judged"
	NotReviewed = "the proposal is not reviewed"
)

// Abstained is the problem of a [Judged] whose judge gave no assessment.
const Abstained = "the judge abstained"

func judge(judgments []contracts.Judgment, made []contracts.Assertion) (all []Judged) {
	for i := range judgments {
		j := &judgments[i]
		at := slices.IndexFunc(all, func(other Judged) bool { return other.Author == j.Author() })
		if at < 0 {
			at, all = len(all), append(all, Judged{Author: j.Author(), Category: j.Rubric.Category, Dimension: j.Rubric.Dimension, Problem: "the judge failed"})
		}
		if j.Outcome == contracts.OutcomeAbstained {
			all[at].Problem = Abstained
		}
	}
	for i := range all {
		all[i].Settle(made)
	}
	return all
}

// Settle finds the assessment among the assertions that the author made.
func (j *Judged) Settle(made []contracts.Assertion) {
	byReview := map[string][]contracts.Assessment{}
	for i := range made {
		switch a := &made[i]; {
		case a.Author() != j.Author:
		case a.Stale:
			j.Problem = "the proposal is stale"
		default:
			byReview[a.Review] = append(byReview[a.Review], a.Assessment)
			j.Problem = "the proposal's review is " + a.Review
		}
	}
	confirmed, proposed := byReview[contracts.ReviewConfirmed], byReview[contracts.ReviewProposed]
	switch standing := slices.Compact(slices.Clone(confirmed)); {
	case len(standing) > 1:
		j.Problem = "confirmed assessments conflict"
	case len(standing) == 1:
		j.Assessment, j.Confirmed, j.Problem = standing[0], true, ""
	case len(slices.Compact(proposed)) > 1:
		j.Problem = "proposals conflict"
	case len(proposed) > 0:
		j.Assessment, j.Problem = proposed[0], ""
	}
}

// Value returns the assessment that counts, or else why there is none.
func (j *Judged) Value(unreviewed bool) (contracts.Assessment, string) {
	if j.Confirmed || unreviewed && j.Assessment != "" {
		return j.Assessment, ""
	}
	return "", cmp.Or(j.Problem, NotReviewed)
}
