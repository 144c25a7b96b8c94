package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/judging"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/judge"
)

// Rubrics lists rubrics.
func (p *Printer) Rubrics(all []contracts.Rubric) {
	for _, r := range all {
		p.Say("%s", p.bold(Line(r.ID)))
		p.note(2, r.Question)
	}
	p.Say("\nOne in full: %s", p.Command("rubrics %s", all[0].ID))
}

func (p *Printer) rubricTitle(r contracts.Rubric) {
	about := slices.DeleteFunc([]string{string(r.Category), r.Dimension, "version " + r.Version}, func(part string) bool { return part == "" })
	p.Say("%s  %s", p.bold(Line(r.ID)), p.faint(Line(strings.Join(about, "; "))))
}

// Rubric writes a rubric in full.
func (p *Printer) Rubric(r contracts.Rubric) {
	p.rubricTitle(r)
	p.paragraphs(2, r.Text())
}

// paragraphs is like note, but keeps the line breaks.
func (p *Printer) paragraphs(indent int, s string) {
	for line := range strings.Lines(s) {
		p.note(indent, line)
		if Line(line) == "" {
			p.Say("")
		}
	}
}

// JudgmentLine writes a judgment on one line.
func (p *Printer) JudgmentLine(j *contracts.Judgment) {
	const width = len(contracts.ContextDependent)
	label := fmt.Sprintf("%-*s", width, Line(string(j.Assessment)))
	reason := j.Rationale
	if j.Outcome == contracts.OutcomeFailed {
		label = p.colourise(fmt.Sprintf("%-*s", width, "failed"), text.FgYellow)
		reason = string(j.Failure) + ": " + j.Problem
	} else if j.Assessment == contracts.Adverse {
		label = p.colourise(label, text.FgRed)
	}
	p.Say("%s", strings.TrimRight(fmt.Sprintf("%s  %s  %s", idPrefix(j.Attempt, shortID), label, truncate(reason, p.Width-shortID-width-4)), " "))
}

// Judgment writes a judgment with its author and cost and, if it failed, the reply.
func (p *Printer) Judgment(j contracts.Judgment) {
	p.JudgmentLine(&j)
	about := fmt.Sprintf("%s, %s", j.Author(), formatTime(j.Time, minuteLayout))
	if j.EstimatedUSD != nil {
		about += ", about " + formatDollars(*j.EstimatedUSD)
	}
	p.note(2, about, text.Faint)
	if j.Outcome == contracts.OutcomeFailed && j.Reply != "" {
		p.note(2, "Reply: "+contracts.Clip(j.Reply, 600), text.Faint)
	}
}

func formatDollars(usd float64) string { return formatExact(contracts.Exactly(usd), "USD") }

// JudgeSummary sums up a run of a judge.
func (p *Printer) JudgeSummary(s *judge.Summary) {
	if len(s.Judgments) > 0 {
		p.Say("")
	}
	p.Say("%s by %s: %d proposed, %d abstained, %d failed.", Line(s.Rubric), Line(s.Evaluator.ID), s.Proposed, s.Abstained, s.Failed)
	p.skipped(s.Skipped)
	if s.Left > 0 {
		p.Say("Not reached: %s. The same command goes on with them.", Count(s.Left, "attempt"))
	}
	switch {
	case s.EstimatedUSD != nil && s.Unpriced > 0:
		p.Say("Estimated cost: %s at list prices, without %s whose tokens are unknown.", formatDollars(*s.EstimatedUSD), Count(s.Unpriced, "judgment"))
	case s.EstimatedUSD != nil:
		p.Say("Estimated cost: %s at list prices.", formatDollars(*s.EstimatedUSD))
	}
	if s.Proposed > 0 {
		p.Say("Read the proposals: %s. Measure this judge: %s", p.Command("findings"), p.Command("review sample --only %s", Line(s.Rubric)))
	}
}

func (p *Printer) skipped(reasons map[string]int) {
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		hint := ""
		if reason == judge.SkipDone {
			hint = " --repeat asks again."
		}
		p.Say("Skipped, as %s: %s.%s", reason, Count(reasons[reason], "attempt"), hint)
	}
}

// JudgeDryRun writes one question in full, a line for each attempt, and the totals.
func (p *Printer) JudgeDryRun(d *judging.DryRun) {
	p.Say("%s\n%s", p.bold("Instructions"), Safe(d.Judge.Instructions))
	p.heading("Package of attempt " + idPrefix(d.Example.Attempt, shortID))
	p.Say("%s\n", Safe(d.Example.Message))
	g := grid{headers: []string{"attempt", ">events", ">left out", ">shortened", ">tokens in", ">cost", ""}}
	for _, row := range d.Rows {
		cost := unknown
		if row.USD != nil {
			cost = formatDollars(*row.USD)
		}
		g.add(idPrefix(row.Attempt, shortID), fmt.Sprint(row.Events), fmt.Sprint(row.Omitted), fmt.Sprint(row.Shortened),
			formatTokens(contracts.Known(row.InputTokens)), cost, row.Skip)
	}
	p.table(&g)
	p.Say("\nNothing was sent. %s would be asked about %s, in about %s tokens.",
		Line(d.Judge.Evaluator.ID), Count(d.Asked, "attempt"), formatTokens(contracts.Known(d.InputTokens)))
	p.skipped(d.Skipped)
	if d.Example.EstimatedUSD != nil {
		p.Say("Estimated cost: %s at list prices, with a cap of %s.", formatDollars(d.USD), formatDollars(*d.Plan.MaxUSD))
	} else {
		p.Say("Estimated cost: unknown, as this judge has no price.")
	}
	if d.Plan.CapNotice != "" {
		p.Say("%s", Line(d.Plan.CapNotice))
	}
	if len(d.Rows) > 1 {
		p.Say("For another package, name its attempt; --json gives them all.")
	}
	if d.NotReady != nil {
		p.Say("Not ready: %s.", Line(d.NotReady.Error()))
	}
}
