package assertions

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// Find returns the assertion that an id or an unambiguous prefix names. The id may also name a sample's claim that an attempt
// is rightly unflagged.
func Find(views worker.Views, name string) (*contracts.Assertion, error) {
	view, prefix := views[Name], strings.ToUpper(name)
	var ids []string
	for _, table := range []func(func(string) bool){owners.Keys(view, prefix), unflagged.Keys(view, prefix)} {
		table(func(id string) bool {
			ids = append(ids, id)
			return len(ids) < 2
		})
	}
	if len(ids) > 1 {
		return nil, contracts.Ambiguousf("%.40q is ambiguous: it could be %s or %s; give more of the id", name, ids[0], ids[1])
	}
	if len(ids) == 1 {
		if c, sampled := unflagged.Get(view, ids[0]); sampled {
			claim := []contracts.Assertion{c.claim(ids[0])}
			applyDecisions(view, c.Attempt, claim)
			return &claim[0], nil
		}
		attempt, _ := owners.Get(view, ids[0])
		made := IncludingWithdrawn(views, attempt)
		if i := slices.IndexFunc(made, func(a contracts.Assertion) bool { return a.ID == ids[0] }); i >= 0 {
			return &made[i], nil
		}
	}
	return nil, contracts.Missingf("no assertion has the id %.40q; 'ebo assertions' lists them", name)
}

func (c unflaggedCase) claim(id string) contracts.Assertion {
	by := c.Author
	a := contracts.Assertion{
		ID: id, Attempt: c.Attempt, Harness: c.Harness, Kind: contracts.AssertionJudge,
		Rule: by.Rule, Rubric: by.Rubric, RubricVersion: by.RubricVersion, Evaluator: by.Evaluator,
		Assessment: contracts.Unflagged, Review: contracts.ReviewProposed,
		Rationale: "The judge abstained, so the attempt counts as showing nothing adverse.",
	}
	for _, rule := range Rules() {
		if rule.ID == by.Rule {
			a.Kind, a.Version, a.Category, a.Dimension = contracts.AssertionRule, rule.Version, rule.Category, rule.Dimension
			a.Rationale = "The rule found this in no turn of the attempt."
		}
	}
	return a
}
