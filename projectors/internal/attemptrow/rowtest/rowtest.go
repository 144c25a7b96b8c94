// Package rowtest makes attempts for tests from one line each.
package rowtest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// Parse reads an id and then KEY=VALUE words, such as
//
//	A1 task=parser trial=1 verified=true tool_calls=3 output_tokens=null input_tokens=>=5
//
// A key is a field, an observation, a rule with flagged/eligible or null, "partial" with a
// capability, "changed", "committed" or "opened" with an artifact, or else a label.
// By default an attempt is completed and qualified, and all is zero.
func Parse(line string) attemptrow.Inputs {
	words := strings.Fields(line)
	row := &contracts.Attempt{
		ID: words[0], Harness: "h", Session: "session-" + words[0], State: contracts.StateCompleted, Qualification: contracts.Qualified,
		Labels: map[string]string{}, Observations: map[string]contracts.Observation{},
	}
	e := attemptrow.Inputs{Row: row, Shows: contracts.Supporting(nil), Tallies: map[string]contracts.Tally{}}
	for _, d := range attemptrow.Standard {
		row.Observations[d.Name] = contracts.Exactly(0)
	}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		set(&e, key, value)
	}
	return e
}

func set(e *attemptrow.Inputs, key, value string) {
	row := e.Row
	number, _ := strconv.ParseFloat(strings.TrimPrefix(value, ">="), 64)
	texts := map[string]*string{
		"harness": &row.Harness, "session": &row.Session, "remote": &row.Remote,
		"state": (*string)(&row.State), "cause": (*string)(&row.Cause), "qualification": (*string)(&row.Qualification),
	}
	optional := map[string]**string{
		"model": &row.Model, "project": &row.Project, "study": &row.Study, "task": &row.Task, "condition": &row.Condition,
		"repository": &row.Repository, "branch": &row.Branch, "version": &row.Version,
	}
	isAmount := attemptrow.StandardIndex(key) >= 0 || strings.HasPrefix(key, "own_")
	switch {
	case texts[key] != nil:
		*texts[key] = value
	case optional[key] != nil:
		*optional[key] = &value
	case key == "trial":
		row.Trial = contracts.Known(int64(number))
	case key == "started":
		row.Started = contracts.Time(number)
	case key == "verified":
		row.Verified = new(value == "true")
	case key == "changed":
		e.Artifacts.Files = append(e.Artifacts.Files, value)
	case key == "committed":
		e.Artifacts.Commits = append(e.Artifacts.Commits, value)
	case key == "opened":
		e.Artifacts.PullRequests = append(e.Artifacts.PullRequests, value)
	case key == "partial":
		e.Shows[contracts.Capability(value)] = contracts.Partial
	case isAmount && value == "null":
		row.Observations[key] = contracts.Observation{Reason: "not reported"}
	case isAmount && strings.HasPrefix(value, ">="):
		row.Observations[key] = contracts.Exactly(number).Plus(contracts.Unknown("some is missing"), false)
	case isAmount:
		row.Observations[key] = contracts.Exactly(number)
	case attemptrow.RuleIndex(key) >= 0 && value == "null":
		e.Tallies[key] = contracts.Tally{Undecidable: "not shown"}
	case attemptrow.RuleIndex(key) >= 0:
		e.Tallies[key] = contracts.Tally{Flagged: int(value[0] - '0'), Eligible: int(value[2] - '0')}
	default:
		row.Labels[key] = value
	}
}

// Judge adds a judgment by an evaluator of the rubric "care", and its proposal with a review, unless the judge abstains.
func Judge(e attemptrow.Inputs, evaluator string, assessment contracts.Assessment, review string) attemptrow.Inputs {
	j := contracts.Judgment{Rubric: contracts.Rubric{ID: "care", Version: "1"}, Evaluator: contracts.Evaluator{ID: evaluator}, Outcome: contracts.OutcomeAbstained}
	if assessment != contracts.Abstain {
		j.Outcome = contracts.OutcomeProposed
		e.Assertions = append(e.Assertions, contracts.Assertion{Rubric: "care", RubricVersion: "1", Evaluator: evaluator, Assessment: assessment, Review: review})
	}
	e.Judgments = append(e.Judgments, j)
	return e
}

// Lines parses each line that is not empty.
func Lines(text string) (all []attemptrow.Inputs) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			all = append(all, Parse(line))
		}
	}
	return all
}

// Set returns the rows of some attempts.
func Set(all ...attemptrow.Inputs) attemptrow.Set {
	byID := map[string]*attemptrow.Row{}
	for _, e := range all {
		byID[e.Row.ID], _ = attemptrow.New(e)
	}
	return slices.Values(slices.SortedFunc(maps.Values(byID), func(x, y *attemptrow.Row) int { return strings.Compare(x.ID, y.ID) }))
}
