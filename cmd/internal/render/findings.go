package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
)

// Finding writes an assertion in full: the statement, the evidence, the alternative
// explanation, and the command that shows the cited bytes.
func (p *Printer) Finding(a *contracts.Assertion) {
	mark, colour := assessmentMark(a.Assessment)
	if a.Withdrawn() {
		mark, colour = "withdrawn:", text.Faint
	}
	where := fmt.Sprintf("finding %s in %s attempt %s, turn %d", idPrefix(a.ID, shortID), Line(a.Harness), idPrefix(a.Attempt, shortID), a.Turn)
	if a.Time != 0 {
		where += ", " + formatTime(a.Time, minuteLayout)
	}
	p.Say("%s  %s", p.colourise(mark+" "+Line(a.Author().Name()), text.Bold, colour), p.faint(where))
	p.note(2, a.Rationale)
	p.excerpts(a.Evidence)
	if a.Alternative != "" {
		p.note(2, "Caveat: "+a.Alternative, text.Faint)
	}
	// Most findings are by a rule, and nobody has reviewed them.
	if a.Kind == contracts.AssertionJudge || a.Review != contracts.ReviewProposed || a.Stale || len(a.Decisions) > 0 {
		p.reviewStatus(a)
	}
	if p.Program != "" && len(a.Evidence) > 0 {
		p.Say("  The original record: %s", p.Command("native %s", idPrefix(a.Evidence[0].Event, shortEventID)))
	}
	p.Say("")
}

func assessmentMark(assessment contracts.Assessment) (string, text.Color) {
	switch assessment {
	case contracts.Adverse:
		return "✗", text.FgRed
	case contracts.Constructive:
		return "✓", text.FgGreen
	}
	return "~", text.FgYellow
}

// excerpts lists what an assertion cites. An excerpt is wrapped, not truncated, because a command's outcome is at its end.
func (p *Printer) excerpts(all []contracts.Evidence) {
	roleWidth := 0
	for _, evidence := range all {
		roleWidth = max(roleWidth, len(evidence.Role))
	}
	indent := roleWidth + shortEventID + 8
	for i, evidence := range all {
		excerpt := Line(evidence.Excerpt)
		if i > 0 && excerpt != "" && evidence.Excerpt == all[i-1].Excerpt {
			excerpt = "(the same)"
		}
		lead := fmt.Sprintf("    %-*s  %s  ", roleWidth, Line(evidence.Role), p.faint(idPrefix(evidence.Event, shortEventID)))
		for line := range strings.SplitSeq(text.WrapSoft(excerpt, max(p.Width-indent, 20)), "\n") {
			p.Say("%s%s", lead, strings.TrimRight(line, " "))
			lead = strings.Repeat(" ", indent)
		}
	}
}

// Rules describes each rule.
func (p *Printer) Rules(rules []contracts.Rule) {
	for _, rule := range rules {
		p.Say("%s  %s", p.bold(rule.ID), p.faint(fmt.Sprintf("%s, version %d", rule.Assessment, rule.Version)))
		p.note(2, rule.Definition)
		p.note(2, "Out of: "+rule.Denominator+".", text.Faint)
	}
}
