package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/review"
)

// reviewState names a state of review, or a decision.
func reviewState(state string) string {
	if state == contracts.ReviewProposed {
		return "not reviewed"
	}
	return strings.ReplaceAll(state, "-", " ")
}

// assessmentName names what a rule or a judge made of an attempt.
func assessmentName(assessment contracts.Assessment) string {
	if assessment == contracts.Unflagged {
		return "not flagged"
	}
	return string(assessment)
}

// assertionName names an assertion by its sort and its id.
func assertionName(a *contracts.Assertion) string {
	noun := "Finding "
	if a.Assessment == contracts.Unflagged {
		noun = "Item "
	} else if a.Kind == contracts.AssertionJudge {
		noun = "Proposal "
	}
	return noun + idPrefix(a.ID, shortID)
}

// reviewStatus writes an assertion's id, its state of review, and the reviewers' decisions.
func (p *Printer) reviewStatus(a *contracts.Assertion) {
	line := assertionName(a)
	if a.Kind == contracts.AssertionJudge {
		line += fmt.Sprintf(", judged %s by %s", a.Assessment, a.Evaluator)
	}
	p.note(2, line+": "+reviewState(a.Review)+".", text.Faint)
	p.decisions(a)
	if a.Stale {
		p.note(2, "Stale: "+a.StaleReason+".", text.FgYellow)
	}
}

func (p *Printer) decisions(a *contracts.Assertion) {
	for _, d := range a.Decisions {
		p.note(4, d.Reviewer+": "+formatDecision(d), text.Faint)
	}
}

func formatDecision(d contracts.Decision) string {
	line := reviewState(d.Decision)
	if d.Assessment != "" {
		line += ", it should be " + string(d.Assessment)
	}
	if d.Adjudication {
		line += ", as adjudicator"
	}
	if d.Note != "" {
		line += " (" + d.Note + ")"
	}
	return line
}

// Decision writes an assertion's state of review after a decision.
func (p *Printer) Decision(decided review.Decided) {
	a := decided.Assertion
	p.Say("%s (%s): %s.", assertionName(a), Line(a.Author().Name()), p.bold(reviewState(a.Review)))
	p.decisions(a)
	p.Replaced(decided.Replaced)
	if a.Review == contracts.ReviewDisputed {
		p.Say("To settle it: %s", p.Command("review adjudicate %s --decision DECISION --reviewer NAME", idPrefix(a.ID, shortID)))
	}
}

// Replaced says which earlier decision a new one has taken the place of, if any.
func (p *Printer) Replaced(earlier *contracts.Decision) {
	if earlier != nil {
		p.note(0, "This replaces what "+earlier.Reviewer+" decided before: "+formatDecision(*earlier)+".", text.FgYellow)
	}
}

// formatReviewStates lists how many assertions are in each state of review.
func formatReviewStates(counts map[string]int) string {
	var all []string
	for _, state := range append(contracts.Decisions(), contracts.ReviewDisputed, contracts.ReviewProposed) {
		if counts[state] > 0 {
			all = append(all, fmt.Sprint(counts[state], " ", reviewState(state)))
		}
	}
	return strings.Join(all, ", ")
}
