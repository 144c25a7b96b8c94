package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/cmd/internal/app/studyrun"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/contracts/study"
)

func (p *Printer) labTitle(s *study.Study) {
	p.Say("%s", p.faint(Line(s.ID+", revision "+s.Revision+prefixed(": ", s.Lab.Title))))
}

// anyManifest stands for the path of a lab's manifest, which the log does not have.
const anyManifest = "MANIFEST"

// RunResult returns the function that writes a study's status after 'ebo run' has been given a name for it.
func (p *Printer) RunResult(name string) func(*study.Status) {
	return func(s *study.Status) {
		if id, _, _ := strings.Cut(name, "@"); s.Lab == nil || id == s.Study {
			p.Study(s)
		} else {
			p.lab(s, Safe(shellword.Quote(name)))
		}
	}
}

// lab writes the status of a study that is a lab.
func (p *Printer) lab(s *study.Status, manifest string) {
	w := DescribeLab(s)
	p.labTitle(&s.Definition)
	p.note(0, w.Answer, text.Bold)
	if s.Definition.Lab.DryRun {
		p.note(0, "A live run would have "+describeLanes(s.Definition.Lab)+".")
		p.otherRevisions(s)
		p.Say("To run it: %s, or give its manifest 'scenario.mode: live'.", p.Command("run %s --live", manifest))
		return
	}
	if w.Verdict != "" {
		p.note(0, w.Verdict, text.Bold)
	}
	if s.Derived {
		p.Say("It came in a bundle. A lane that the bundle lacks shows as waiting.")
	}
	p.Say("")
	p.laneTable(w.Lanes)
	p.funnel(w.Funnel)
	if w.Evidence != nil {
		p.heading("Shared world")
		p.note(0, strings.Join(w.Evidence, " "))
		p.note(0, "This cannot show: "+strings.Join(w.Limits, "; ")+".")
	}
	p.Say("")
	p.note(0, s.Ledger.Statement)
	p.runners(s)
	p.otherRevisions(s)
	p.labNextSteps(s, w.Lanes, manifest)
}

func (p *Printer) laneTable(lanes []LaneWords) {
	g := grid{headers: []string{"lane", "who", "attempt", ">time", ">est. cost", "result"}}
	for _, lane := range lanes {
		seconds, cost := "", ""
		if lane.To > lane.From {
			seconds = formatSeconds(lane.To.UTC().Sub(lane.From.UTC()).Seconds())
		}
		if lane.Attempt != "" {
			cost = formatCost(lane.Cost)
		}
		g.add(Line(lane.Lane), Line(lane.Who), idPrefix(lane.Attempt, shortID), seconds, cost, lane.Result)
	}
	g.dropIfEmpty("who", ">time")
	p.truncateLastColumn(&g)
	p.table(&g)
	var details []string
	names := map[string][]string{}
	for _, lane := range lanes {
		if lane.Detail != "" && names[lane.Detail] == nil {
			details = append(details, lane.Detail)
		}
		names[lane.Detail] = append(names[lane.Detail], lane.Lane)
	}
	if details != nil {
		p.Say("")
	}
	for _, detail := range details {
		p.note(0, strings.Join(names[detail], ", ")+": "+truncate(detail, 500))
	}
}

func (p *Printer) funnel(steps []study.FunnelStep) {
	if len(steps) == 0 {
		return
	}
	p.heading("Funnel")
	g := grid{headers: []string{">", "", ""}}
	for _, step := range steps {
		if step.Reached == nil {
			g.add("unchecked", "", step.Text)
		} else {
			g.add(fmt.Sprintf("%d of %d", *step.Reached, step.Of), strings.Repeat("█", *step.Reached), step.Text)
		}
	}
	p.truncateLastColumn(&g)
	p.table(&g)
}

func (p *Printer) labNextSteps(s *study.Status, lanes []LaneWords, manifest string) {
	lanes = slices.DeleteFunc(slices.Clone(lanes), func(lane LaneWords) bool { return lane.Attempt == "" })
	if len(lanes) == 0 {
		return
	}
	first := lanes[max(slices.IndexFunc(lanes, func(lane LaneWords) bool { return lane.Result != reachedGoal }), 0)]
	p.Say("What %s did: %s", Line(first.Lane), p.Command("show %s", idPrefix(first.Attempt, shortID)))
	if s.Definition.Lab.App != nil && !s.Derived {
		p.Say("The lanes side by side, with their screenshots: %s, under Studies", p.Command("atlas"))
	}
	failed := s.Lab.Passed != nil && !*s.Lab.Passed || s.Failed+s.Stopped > 0
	if failed && !s.Derived && s.Running == 0 {
		p.Say("To try again: %s", p.Command("run %s --live --rerun-failed", manifest))
	}
}

// describeLanes says how many lanes a lab has, what drives them, and how they take turns.
func describeLanes(lab *study.Lab) string {
	actor := map[study.Actor]string{study.ActorScripted: "a script", study.ActorComputerUse: "a model", study.ActorTerminal: "an agent at a terminal"}[lab.Actor]
	parts := []string{Count(len(lab.Lanes), "lane"), "driven by " + cmp.Or(actor, Line(string(lab.Actor)))}
	switch {
	case len(lab.Lanes) == 1:
	case lab.Concurrency == 1:
		parts = append(parts, "in turn")
	default:
		parts = append(parts, fmt.Sprint(min(lab.Concurrency, len(lab.Lanes)), " at once"))
	}
	if lab.Shared {
		parts = append(parts, "in one shared app")
	}
	return strings.Join(parts, ", ")
}

// labPlan writes what a lab would do.
func (p *Printer) labPlan(plan *studyrun.Plan) {
	s, lab := &plan.Definition, plan.Definition.Lab
	p.labTitle(s)
	p.note(0, "Nothing was run or stored. The lab has "+describeLanes(lab)+".", text.Bold)
	if lab.App != nil {
		p.note(0, "App: "+describeApp(lab.App)+".")
	}
	p.Say("Caps: %s.", formatCaps(s.Caps, "a lane"))
	p.planNotes(&plan.Plan)
	p.heading("Lanes")
	g := grid{headers: []string{"lane", "persona", "device", "model", "starts at", "now"}}
	for _, c := range s.Conditions {
		lane := cmp.Or(lab.Lane(c.ID), &study.Lane{})
		now := ""
		if !lab.DryRun && !slices.ContainsFunc(plan.Left, func(run study.Run) bool { return run.Condition == c.ID }) {
			now = "not to run"
		}
		g.add(Line(c.ID), Line(lane.Persona), Line(lane.Device.Name), Line(c.Model), Line(lane.URL), now)
	}
	g.dropIfEmpty(slices.Clone(g.headers[1:])...)
	p.table(&g)
	if len(plan.Lab.Funnel) > 0 {
		p.heading("The goal")
	}
	for i, step := range plan.Lab.Funnel {
		unchecked := ""
		if step.Reached == nil {
			unchecked = " (nothing checks this)"
		}
		p.Say("%2d. %s%s", i+1, stepText(lab, step.ID), unchecked)
	}
	p.prerequisites(labPrerequisites(plan.Prerequisites))
	if lab.DryRun {
		p.Say("\nTo run it, give --live in place of --dry-run.")
	} else {
		p.Say("\nTo run it, leave out --dry-run.")
	}
}

// labPrerequisites lists once what all lanes need.
func labPrerequisites(all []study.Prerequisite) (distinct []study.Prerequisite) {
	for _, need := range all {
		need.Of = ""
		if !slices.Contains(distinct, need) {
			distinct = append(distinct, need)
		}
	}
	return distinct
}

func describeApp(app *study.App) string {
	switch {
	case app.Serve == nil:
		return "the one that is running at " + app.URL
	case app.Repository != "":
		return "a clone of " + app.Repository + ", started with '" + truncate(app.Serve.Start, 200) + "'"
	}
	return "a copy of the local files, started with '" + truncate(app.Serve.Start, 200) + "'"
}

// laneEnded returns the line of a lane that has ended.
func laneEnded(s study.Study, r *study.Result) string {
	latest := *r
	latest.Latest = true
	for _, lane := range DescribeLab(study.NewStatus(&s, slices.Values([]*study.Result{&latest}))).Lanes {
		if lane.Lane == r.Condition {
			return fmt.Sprintf("%s %s %s, after %s%s",
				idPrefix(r.ID, shortID), lane.Lane, lane.Result, formatSeconds(r.Seconds), prefixed(": ", truncate(lane.Detail, 300)))
		}
	}
	return ""
}

// laneActions writes what a lane did, in place of its one turn.
func (p *Printer) laneActions(o *inspect.Overview) {
	p.heading("Actions")
	p.timeline(&o.Attempt, slices.DeleteFunc(slices.Clone(o.LaneEvents), inspect.IsLaneDetail))
}

// addLaneMeasures adds a lane's actions by their affordance, and its blocked addresses, as far as there are any.
func addLaneMeasures(f *facts, all map[string]contracts.Observation) {
	var parts []string
	for _, affordance := range study.Affordances() {
		if n := all[affordance.Measure()].Value; n != nil && *n > 0 {
			parts = append(parts, fmt.Sprintf("%.0f %s", *n, affordance))
		}
	}
	f.add("affordances", strings.Join(parts, ", "))
	if n := all[study.BlockedAddresses].Value; n != nil && *n > 0 {
		f.add("blocked", fmt.Sprintf("%.0f of the addresses that the browser asked for", *n))
	}
}
