package calibration

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// member is a case that could be drawn.
type member struct {
	attempt, harness, model string
	assessment              contracts.Assessment
	// made are the ids of the author's assertions, of which an unflagged case has none.
	made []string
}

// claims returns the ids that reviewers decide on.
func (m *member) claims(by contracts.Author) []string {
	if len(m.made) == 0 {
		return []string{contracts.UnflaggedID(m.attempt, by)}
	}
	return m.made
}

// population is all cases, by author.
type population map[contracts.Author][]*member

// census lists the cases of some attempts. A rule has one wherever the source could show
// its behaviour, and a judge wherever it has an answer that is not stale.
func census(views worker.Views, attempts []string) population {
	all := population{}
	for _, id := range attempts {
		row, _ := aggregates.Row(views, id)
		blank := member{attempt: id, harness: row.Harness, assessment: contracts.Unflagged}
		if row.Model != nil {
			blank.model = *row.Model
		}
		cases := map[contracts.Author]*member{}
		for rule, flagged := range row.Findings {
			if flagged != nil {
				cases[contracts.Author{Rule: rule}] = new(blank)
			}
		}
		made := assertions.Of(views, id)
		for i := range made {
			if m := cases[made[i].Author()]; m != nil {
				m.assessment, m.made = made[i].Assessment, append(m.made, made[i].ID)
			}
		}
		for by, j := range answers(views, id, made) {
			if cases[by] = new(blank); j.Outcome == contracts.OutcomeProposed {
				cases[by].assessment, cases[by].made = j.Assessment, []string{j.ID}
			}
		}
		for by, m := range cases {
			all[by] = append(all[by], m)
		}
	}
	return all
}

// answers returns the judgment that counts for each author: its first answer to the latest
// evidence, so that asking again until the answer pleases changes nothing.
func answers(views worker.Views, attempt string, made []contracts.Assertion) map[contracts.Author]contracts.Judgment {
	counted := map[contracts.Author]contracts.Judgment{}
	for j := range assertions.JudgmentsOf(views, attempt) {
		if j.Outcome == contracts.OutcomeFailed {
			continue
		}
		if counted[j.Author()].Request != j.Request {
			delete(counted, j.Author())
		}
		stale := slices.ContainsFunc(made, func(a contracts.Assertion) bool { return a.ID == j.ID && a.Stale })
		// One with the same id has taken the place of the first.
		first, answered := counted[j.Author()]
		if (!answered || first.ID == j.ID) && !stale {
			counted[j.Author()] = j
		}
	}
	return counted
}

// checkNames refuses a name that is neither a rule's nor that of a rubric that has been used.
func (p population) checkNames(names []string) error {
	var known []string
	for _, rule := range assertions.Rules() {
		known = append(known, rule.ID)
	}
	for by := range p {
		known = append(known, by.Name())
	}
	slices.Sort(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return contracts.Usagef("%.60q is no rule, and no rubric that these attempts were judged by; there are %s", name, strings.Join(slices.Compact(known), ", "))
		}
	}
	return nil
}
