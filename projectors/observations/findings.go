package observations

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/rules"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// Findings is what the rules make of an attempt. They run in this projector, so that events are decoded
// and derived once, and the assertions view adds the reviews.
type Findings struct {
	Made    []contracts.Assertion
	Tallies map[string]contracts.Tally
	// Imported says that the attempt came in a bundle, and so no rule has run.
	Imported bool
}

func findingsOf(a *events.Attempt, evaluator *rules.Evaluator) Findings {
	if a.Imported != nil {
		return Findings{Imported: true}
	}
	made, tallies := evaluator.Finish()
	if a.Row.Qualification == contracts.Unqualified {
		for rule := range tallies {
			tallies[rule] = contracts.Tally{Undecidable: events.ReasonUnqualified}
		}
	}
	return Findings{Made: made, Tallies: tallies}
}

// FindingsOf returns an attempt's findings, without their reviews.
func FindingsOf(views worker.Views, attempt string) (Findings, bool) {
	return findings.Get(views[Name], attempt)
}
