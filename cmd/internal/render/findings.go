package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
)

// Finding writes an assertion as a reviewer would: what is held, the evidence, the
// innocent explanation, and how to see the bytes.
func (p *Printer) Finding(a *contracts.Assertion) {
	mark, colour, doubt := "✗", text.FgRed, "Unless: "
	if a.Assessment == contracts.Constructive {
		mark, colour, doubt = "✓", text.FgGreen, "Though: "
	} else if a.Assessment != contracts.Adverse {
		mark, colour = "~", text.FgYellow
	}
	if a.Withdrawn() {
		mark, colour = "withdrawn:", text.Faint
	}
	where := fmt.Sprintf("%s attempt %s, turn %d", Line(a.Harness), short(a.Attempt, shortID), a.Turn)
	if a.Time != 0 {
		where += ", " + when(a.Time, minutes)
	}
	p.Say("%s  %s", p.paint(mark+" "+Line(a.Author().Name()), text.Bold, colour), p.faint(where))
	p.note(2, a.Rationale)
	p.excerpts(a.Evidence)
	if a.Alternative != "" {
		p.note(2, doubt+a.Alternative, text.Faint)
	}
	p.standing(a)
	// The first two are what is held and what speaks for or against it.
	lead := "The bytes:"
	for _, evidence := range a.Evidence[:min(len(a.Evidence), 2)] {
		p.Say("  %-10s %s", lead, p.Command("native %s", short(evidence.Event, shortEventID)))
		lead = ""
	}
	p.Say("")
}

// excerpts lists what an assertion cites. An excerpt is wrapped, not cut, as a run's outcome is at its end.
func (p *Printer) excerpts(all []contracts.Evidence) {
	roles := 0
	for _, evidence := range all {
		roles = max(roles, len(evidence.Role))
	}
	indent := roles + shortEventID + 8
	for i, evidence := range all {
		excerpt := Line(evidence.Excerpt)
		if i > 0 && excerpt != "" && evidence.Excerpt == all[i-1].Excerpt {
			excerpt = "(the same)"
		}
		lead := fmt.Sprintf("    %-*s  %s  ", roles, Line(evidence.Role), p.faint(short(evidence.Event, shortEventID)))
		for line := range strings.SplitSeq(text.WrapSoft(excerpt, max(p.Width-indent, 20)), "\n") {
			p.Say("%s%s", lead, strings.TrimRight(line, " "))
			lead = strings.Repeat(" ", indent)
		}
	}
}

// Rules describes each rule.
func (p *Printer) Rules(rules []contracts.Rule) {
	for _, rule := range rules {
		p.Say("%s  %s", p.bold(rule.ID), p.faint(fmt.Sprintf("%s; %s; version %d", rule.Assessment, rule.Category, rule.Version)))
		p.note(2, rule.Definition)
		p.note(2, "Out of: "+rule.Denominator+".", text.Faint)
	}
}
