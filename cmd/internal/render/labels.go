package render

import (
	"github.com/ebo/ebo/producers/label"
)

// LabelWarnings lists the rows of a table that were not used, up to a limit for each kind of problem.
func (p *Printer) LabelWarnings(plan *label.Plan) {
	const maxShown = 10
	for _, note := range plan.Notes {
		p.note(0, "Note: "+note+".")
	}
	for _, problems := range [][]label.Problem{plan.Unmatched, plan.Ambiguous, plan.Conflicting} {
		for _, problem := range problems[:min(len(problems), maxShown)] {
			p.Say("%s", Line(problem.Row+": "+problem.Key+" "+problem.Reason))
		}
		if len(problems) > maxShown {
			p.Say("  … and %s like that; --json lists them", Count(len(problems)-maxShown, "more row"))
		}
	}
	if len(plan.Ambiguous) > 0 {
		p.Say("A filter such as --where condition=NAME narrows what a row can match.")
	}
}

// LabelResult says what a plan has changed or, in a dry run, would change.
func (p *Printer) LabelResult(plan *label.Plan, dryRun bool) {
	line := "Labelled " + Count(plan.Changed, "attempt")
	if dryRun {
		line = "Would label " + Count(plan.Changed, "attempt")
	}
	if same := plan.Attempts - plan.Changed; same > 0 {
		line += "; nothing was new for " + Count(same, "other")
	}
	if unused := len(plan.Problems()); unused > 0 {
		line += "; left out " + Count(unused, "row")
	}
	p.Say("%s.", line)
}
