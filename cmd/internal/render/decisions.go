package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
)

// standing writes who made an assertion, and what has become of it.
func (p *Printer) standing(a *contracts.Assertion) {
	line := fmt.Sprintf("Assertion %s: %s", short(a.ID, shortID), a.Review)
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
		p.note(4, d.Reviewer+": "+decision(d), text.Faint)
	}
}

func decision(d contracts.Decision) string {
	said := d.Decision
	if d.Assessment != "" {
		said += ", rather " + string(d.Assessment)
	}
	if d.Adjudication {
		said += ", as adjudicator"
	}
	if d.Note != "" {
		said += " (" + d.Note + ")"
	}
	return said
}

// Decided writes how an assertion stands after a decision.
func (p *Printer) Decided(a *contracts.Assertion) {
	p.Say("Assertion %s (%s) is %s.", short(a.ID, shortID), Line(a.Author().Name()), p.bold(a.Review))
	if p.decisions(a); a.Review == contracts.ReviewDisputed {
		p.Say("To settle it: %s", p.Command("review adjudicate %s --decision DECISION --reviewer NAME", short(a.ID, shortID)))
	}
}

// states lists how many assertions are in each state of review.
func states(counts map[string]int) string {
	var all []string
	for _, state := range append(contracts.Decisions(), contracts.ReviewDisputed, contracts.ReviewProposed) {
		if counts[state] > 0 {
			all = append(all, fmt.Sprint(counts[state], " ", strings.Replace(state, contracts.ReviewProposed, "not reviewed", 1)))
		}
	}
	return strings.Join(all, ", ")
}
