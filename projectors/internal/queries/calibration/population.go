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
	// assertionIDs are the ids of the author's assertions. An unflagged case has none.
	assertionIDs []string
}

// claims returns the ids that reviewers decide on.
func (m *member) claims(author contracts.Author) []string {
	if len(m.assertionIDs) == 0 {
		return []string{contracts.UnflaggedID(m.attempt, author)}
	}
	return m.assertionIDs
}

// population is all cases, by author.
type population map[contracts.Author][]*member

// populationOf lists the cases of some attempts. A rule has a case wherever the source could show its behaviour, and a judge
// has one wherever it has an answer that is not stale.
func populationOf(views worker.Views, attempts []string) population {
	all := population{}
	for _, id := range attempts {
		blank := member{attempt: id, assessment: contracts.Unflagged}
		blank.harness, blank.model = aggregates.HarnessAndModel(views, id)
		cases := map[contracts.Author]*member{}
		for rule, tally := range assertions.Tallies(views, id) {
			if tally.Undecidable == "" {
				cases[contracts.Author{Rule: rule}] = new(blank)
			}
		}
		made := assertions.Of(views, id)
		for i := range made {
			if m := cases[made[i].Author()]; m != nil {
				m.assessment = made[i].Assessment
				m.assertionIDs = append(m.assertionIDs, made[i].ID)
			}
		}
		for author, j := range countedJudgments(views, id, made) {
			cases[author] = new(blank)
			if j.Outcome == contracts.OutcomeProposed {
				cases[author].assessment, cases[author].assertionIDs = j.Assessment, []string{j.ID}
			}
		}
		for author, m := range cases {
			all[author] = append(all[author], m)
		}
	}
	return all
}

// countedJudgments returns the judgment that counts for each author. That is its first answer to the latest evidence, so that
// asking again until one likes the answer changes nothing.
func countedJudgments(views worker.Views, attempt string, made []contracts.Assertion) map[contracts.Author]contracts.Judgment {
	counted := map[contracts.Author]contracts.Judgment{}
	for j := range assertions.JudgmentsOf(views, attempt) {
		if j.Outcome == contracts.OutcomeFailed {
			continue
		}
		if counted[j.Author()].Request != j.Request {
			delete(counted, j.Author())
		}
		stale := slices.ContainsFunc(made, func(a contracts.Assertion) bool { return a.ID == j.ID && a.Stale })
		// A judgment with the same id as the first has replaced it.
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
	for author := range p {
		known = append(known, author.Name())
	}
	slices.Sort(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return contracts.Usagef("%.60q is no rule, and no rubric that these attempts were judged by; there are %s", name, strings.Join(slices.Compact(known), ", "))
		}
	}
	return nil
}
