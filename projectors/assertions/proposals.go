package assertions

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/store"
)

// proposals turns one attempt's judgments into assertions.
type proposals struct {
	made []proposal
	// latest holds the request that each author last answered.
	latest map[contracts.Author]string
	// cited holds the turn and time of each cited event. They are zero until the event has been read.
	cited map[string]turnAndTime
}

type proposal struct {
	contracts.Judgment
	position uint64
}

type turnAndTime struct {
	turn int
	time contracts.Time
}

func readProposals(view store.Reader, attempt string) *proposals {
	p := &proposals{latest: map[contracts.Author]string{}, cited: map[string]turnAndTime{}}
	for key, j := range judgments.Scan(view, attempt) {
		if j.Outcome == contracts.OutcomeFailed {
			continue
		}
		// Two commands that judge at once, or in two logs, give their judgments the same id. The later judgment counts.
		p.made = slices.DeleteFunc(p.made, func(earlier proposal) bool { return earlier.ID == j.ID })
		p.latest[j.Author()] = j.Request
		if j.Outcome == contracts.OutcomeProposed {
			p.made = append(p.made, proposal{j, store.NumberIn(key)})
			for _, evidence := range j.Evidence {
				p.cited[evidence.Event] = turnAndTime{}
			}
		}
	}
	return p
}

// assertions returns the proposals. If there are any, it reads the attempt's events to find those that they cite.
func (p *proposals) assertions(attempt *events.Attempt) (all []contracts.Assertion) {
	if len(p.made) == 0 {
		return nil
	}
	for e := range attempt.Events() {
		if _, cited := p.cited[e.ID]; cited {
			p.cited[e.ID] = turnAndTime{e.Turn, e.Time}
		}
	}
	for _, j := range p.made {
		first := p.cited[j.Evidence[0].Event]
		a := contracts.Assertion{
			ID: j.ID, Attempt: j.Attempt, Harness: attempt.Row.Harness, Kind: contracts.AssertionJudge,
			Rubric: j.Rubric.ID, RubricVersion: j.Rubric.Version, Evaluator: j.Evaluator.ID,
			Category: j.Rubric.Category, Dimension: j.Rubric.Dimension, Assessment: j.Assessment,
			Turn: first.turn, Time: first.time, Rationale: j.Rationale, Alternative: j.Alternative, Evidence: j.Evidence,
			Review: contracts.ReviewProposed, StaleReason: p.whyStale(&j.Judgment), Position: j.position,
		}
		for _, evidence := range j.Evidence {
			a.Citations = append(a.Citations, evidence.Event)
		}
		a.Stale = a.StaleReason != ""
		all = append(all, a)
	}
	return all
}

func (p *proposals) whyStale(j *contracts.Judgment) string {
	for _, evidence := range j.Evidence {
		if p.cited[evidence.Event].turn == 0 {
			return "a cited event is no longer one of the attempt's"
		}
	}
	if p.latest[j.Author()] != j.Request {
		return "the same evaluator has since judged other evidence of this attempt"
	}
	return ""
}
