package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/studyrun"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner"
)

// StudyPlan writes the matrix of what would run, and what was found of the prerequisites.
func (p *Printer) StudyPlan(plan *studyrun.Plan) {
	s := &plan.Definition
	if s.Lab != nil {
		p.labPlan(plan)
		return
	}
	p.Say("%s", p.bold(Line(s.ID+", revision "+s.Revision)))
	p.Say("%s × %s × %s = %s, in %s order; %d to run.", Count(len(s.Tasks), "task"), Count(len(s.Conditions), "condition"),
		Count(s.Trials, "trial"), Count(plan.Runs, "run"), Line(string(s.Order)), len(plan.Left))
	p.Say("Caps: %s.", formatCaps(s.Caps, "an attempt"))
	p.planNotes(&plan.Plan)

	p.heading("Runs left")
	left := map[[2]string]int{}
	for _, run := range plan.Left {
		left[[2]string{run.Task, run.Condition}]++
	}
	matrix := grid{headers: []string{"task", "kind"}}
	conditions := grid{headers: []string{"condition", "harness", "model", "effort", "permission", "args", "adds"}}
	for _, c := range s.Conditions {
		const unset = "default"
		matrix.headers = append(matrix.headers, ">"+Line(c.ID))
		conditions.add(Line(c.ID), Line(c.Harness), Line(cmp.Or(c.Model, unset)), Line(cmp.Or(c.Effort, unset)),
			Line(cmp.Or(c.Permission, "unattended")), Line(strings.Join(c.Args, " ")), Line(additionsOf(&c)))
	}
	for _, task := range s.Tasks {
		cells := []string{Line(task.ID), "verified"}
		if task.Verifier == nil {
			cells[1] = "observational"
		}
		for _, c := range s.Conditions {
			cells = append(cells, fmt.Sprint(left[[2]string{task.ID, c.ID}]))
		}
		matrix.add(cells...)
	}
	p.table(&matrix)
	p.heading("Conditions")
	p.table(&conditions)
	p.prerequisites(plan.Prerequisites)
}

func (p *Printer) prerequisites(all []study.Prerequisite) {
	p.heading("Prerequisites")
	needs := grid{headers: []string{"", "", ""}}
	for _, need := range all {
		found := Line(need.Found)
		if need.Problem != "" {
			found = p.colourise("missing", text.FgRed)
		}
		needs.add(Line(need.Of), Line(need.Needs), found)
	}
	needs.dropIfEmpty("") // the first column
	p.table(&needs)
}

// planNotes says what a plan keeps of other revisions, and what it does not.
func (p *Printer) planNotes(plan *runner.Plan) {
	const maxChanges = 5
	if plan.Kept > 0 {
		p.note(0, fmt.Sprintf("Kept from before the study changed: %s, as the agent would be given the same.", Count(plan.Kept, "run")))
	}
	if changes := plan.Changes; len(changes) > 0 && plan.Waiting > 0 {
		if len(changes) > maxChanges {
			changes = append(changes[:maxChanges:maxChanges], fmt.Sprintf("and %d more", len(changes)-maxChanges))
		}
		p.note(0, fmt.Sprintf("Changed, so that its runs start anew: %s.", strings.Join(changes, ", ")))
	}
	p.otherRevisions(&plan.Status)
	if plan.Reverify > 0 {
		p.note(0, fmt.Sprintf("To verify again, without an agent: %s.", Count(plan.Reverify, "finished attempt")))
	}
}

// additionsOf names what a condition adds to each task.
func additionsOf(c *study.Condition) string {
	var all []string
	if c.Prompt != "" {
		all = append(all, "a prompt")
	}
	for _, file := range c.Files {
		all = append(all, file.Path)
	}
	return strings.Join(all, ", ")
}

func formatCaps(c study.Caps, each string) string {
	all := []string{study.Duration(c.Seconds).String() + " " + each}
	if c.USD != nil {
		all = append(all, fmt.Sprintf("$%v %s", *c.USD, each))
	}
	if c.TotalSeconds != nil {
		all = append(all, study.Duration(*c.TotalSeconds).String()+" in all")
	}
	if c.TotalUSD != nil {
		all = append(all, fmt.Sprintf("$%v in all", *c.TotalUSD))
	}
	if !c.OnSpend() {
		all = append(all, "none on spend")
	}
	return strings.Join(all, ", ")
}

// StudyExample lists the files of an example study. The first is the study's own file.
func (p *Printer) StudyExample(files []string) {
	p.wrote(files)
	name := shellword.Quote(files[0])
	p.Say("\nIt runs as it is, with a script in place of an agent: %s", p.Command("run %s", Safe(name)))
}

// LabExample says how to run the example of a lab, which is at a path within a folder.
func (p *Printer) LabExample(dir, manifest string, files []string) {
	p.wrote(files)
	command := p.Command("run %s", manifest)
	if dir != "." {
		command = "cd " + Safe(shellword.Quote(dir)) + " && " + command
	}
	p.Say("\nIt runs as it is, with Python 3 and Chromium or Chrome: %s", command)
}

func (p *Printer) wrote(files []string) {
	for _, file := range files {
		p.Say("wrote %s", Line(file))
	}
}
