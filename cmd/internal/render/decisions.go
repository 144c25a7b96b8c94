package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
)

// reviewStatus writes who made an assertion, its state of review, and the reviewers' decisions.
func (p *Printer) reviewStatus(a *contracts.Assertion) {
	line := fmt.Sprintf("Assertion %s: %s", idPrefix(a.ID, shortID), a.Review)
	if a.Kind == contracts.AssertionJudge {
		line += fmt.Sprintf("; judged %s by %s", a.Assessment, a.Evaluator)
	}
	p.note(2, line+".", text.Faint)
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
	line := d.Decision
	if d.Assessment != "" {
		line += ", rather " + string(d.Assessment)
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
func (p *Printer) Decision(a *contracts.Assertion) {
	p.Say("Assertion %s (%s) is %s.", idPrefix(a.ID, shortID), Line(a.Author().Name()), p.bold(a.Review))
	p.decisions(a)
	if a.Review == contracts.ReviewDisputed {
		p.Say("To settle it: %s", p.Command("review adjudicate %s --decision DECISION --reviewer NAME", idPrefix(a.ID, shortID)))
	}
}

// formatReviewStates lists how many assertions are in each state of review.
func formatReviewStates(counts map[string]int) string {
	var all []string
	for _, state := range append(contracts.Decisions(), contracts.ReviewDisputed, contracts.ReviewProposed) {
		if counts[state] > 0 {
			all = append(all, fmt.Sprint(counts[state], " ", strings.Replace(state, contracts.ReviewProposed, "not reviewed", 1)))
		}
	}
	return strings.Join(all, ", ")
}
