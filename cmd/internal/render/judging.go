package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/judge"
)

// Rubrics lists rubrics.
func (p *Printer) Rubrics(all []contracts.Rubric) {
	for _, r := range all {
		p.rubricTitle(r)
		p.note(2, r.Question)
	}
	p.Say("\nOne in full: %s", p.Command("rubrics %s", all[0].ID))
}

func (p *Printer) rubricTitle(r contracts.Rubric) {
	about := slices.DeleteFunc([]string{string(r.Category), r.Dimension, "version " + r.Version}, func(part string) bool { return part == "" })
	p.Say("%s  %s", p.bold(Line(r.ID)), p.faint(Line(strings.Join(about, "; "))))
}

// Rubric writes one in full.
func (p *Printer) Rubric(r contracts.Rubric) {
	p.rubricTitle(r)
	p.paragraphs(2, r.Text())
}

// paragraphs is like note, and keeps the ends of lines.
func (p *Printer) paragraphs(indent int, s string) {
	for line := range strings.Lines(s) {
		if p.note(indent, line); Line(line) == "" {
			p.Say("")
		}
	}
}

// Judged writes a judgment on one line.
func (p *Printer) Judged(j *contracts.Judgment) {
	const width = len(contracts.ContextDependent)
	said, why := fmt.Sprintf("%-*s", width, Line(string(j.Assessment))), j.Rationale
	if j.Outcome == contracts.OutcomeFailed {
		said, why = p.paint(fmt.Sprintf("%-*s", width, "failed"), text.FgYellow), string(j.Failure)+": "+j.Problem
	} else if j.Assessment == contracts.Adverse {
		said = p.paint(said, text.FgRed)
	}
	p.Say("%s", strings.TrimRight(fmt.Sprintf("%s  %s  %s", short(j.Attempt, shortID), said, fit(why, p.Width-shortID-width-4)), " "))
}

// Judgment writes one with its origin, and the reply of one that failed.
func (p *Printer) Judgment(j contracts.Judgment) {
	p.Judged(&j)
	about := fmt.Sprintf("%s, %s", j.Author(), when(j.Time, minutes))
	if j.EstimatedUSD != nil {
		about += ", about " + dollars(*j.EstimatedUSD)
	}
	if p.note(2, about, text.Faint); j.Outcome == contracts.OutcomeFailed && j.Reply != "" {
		p.note(2, "Reply: "+contracts.Clip(j.Reply, 600), text.Faint)
	}
}

func dollars(usd float64) string { return exact(contracts.Exactly(usd), "USD") }

// Judging sums up a run.
func (p *Printer) Judging(s *judge.Summary) {
	if len(s.Judgments) > 0 {
		p.Say("")
	}
	p.Say("%s by %s: %d proposed, %d abstained, %d failed.", Line(s.Rubric), Line(s.Evaluator.ID), s.Proposed, s.Abstained, s.Failed)
	if p.skipped(s.Skipped); s.Left > 0 {
		p.Say("Not reached: %s. The same command goes on with them.", Count(s.Left, "attempt"))
	}
	switch {
	case s.EstimatedUSD != nil && s.Unpriced > 0:
		p.Say("Estimated cost: %s at list prices, without %s whose tokens are unknown.", dollars(*s.EstimatedUSD), Count(s.Unpriced, "judgment"))
	case s.EstimatedUSD != nil:
		p.Say("Estimated cost: %s at list prices.", dollars(*s.EstimatedUSD))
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

// Rehearsal writes a dry run: one question in full, and a line for each attempt.
type Rehearsal struct {
	*Printer
	Judge *judge.Judge
	Plan  *judge.Plan

	example *judge.Request
	rows    grid
	skips   map[string]int
	asked   int
	tokens  int64
	usd     float64
}

// Add takes a request.
func (r *Rehearsal) Add(request *judge.Request) {
	if r.example == nil {
		r.example, r.skips = request, map[string]int{}
		r.rows.headers = []string{"attempt", ">events", ">left out", ">shortened", ">tokens in", ">cost", ""}
	}
	cost := unknown
	if request.EstimatedUSD != nil {
		cost = dollars(*request.EstimatedUSD)
	}
	omitted := request.Package.Omitted
	r.rows.add(short(request.Attempt, shortID), fmt.Sprint(len(request.Package.Events)), fmt.Sprint(omitted.Events), fmt.Sprint(omitted.Shortened),
		tokens(contracts.Known(request.InputTokens)), cost, request.Skip)
	if request.Skip != "" {
		r.skips[request.Skip]++
		return
	}
	if r.asked++; r.asked == 1 {
		r.example = request
	}
	r.tokens, r.usd = r.tokens+request.InputTokens, r.usd+*cmp.Or(request.EstimatedUSD, new(0.0))
}

// End writes it all.
func (r *Rehearsal) End() {
	r.Say("%s\n%s", r.bold("Instructions"), Safe(r.Judge.Instructions))
	r.heading("Package of attempt " + short(r.example.Attempt, shortID))
	r.Say("%s\n", Safe(r.example.Message))
	r.table(&r.rows)
	r.Say("\nNothing was sent. %s would be asked about %s, in about %s tokens.", Line(r.Judge.Evaluator.ID), Count(r.asked, "attempt"), tokens(contracts.Known(r.tokens)))
	r.skipped(r.skips)
	if r.example.EstimatedUSD != nil {
		r.Say("Estimated cost: %s at list prices, with a cap of %s.", dollars(r.usd), dollars(*r.Plan.MaxUSD))
	} else {
		r.Say("Estimated cost: unknown, as this judge has no price.")
	}
	if r.Plan.CapNotice != "" {
		r.Say("%s", Line(r.Plan.CapNotice))
	}
	if len(r.rows.rows) > 1 {
		r.Say("For another package, name its attempt; --json gives them all.")
	}
	if err := r.Judge.Ready(); err != nil {
		r.Say("Not ready: %s.", Line(err.Error()))
	}
}
