package render

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate"
)

func (p *Printer) gateState(s verification.State) string {
	switch s {
	case verification.Complete:
		return p.colourise(string(s), text.Bold, text.FgGreen)
	case verification.Blocked, verification.Stale:
		return p.colourise(string(s), text.Bold, text.FgRed)
	}
	return p.bold(Line(string(s)))
}

func (p *Printer) checkMark(s verification.Status) string {
	switch s {
	case verification.Passed:
		return p.colourise("✓", text.FgGreen)
	case verification.Failed:
		return p.colourise("✗", text.FgRed)
	}
	return "-"
}

func formatMilliseconds(ms int64) string { return (time.Duration(ms) * time.Millisecond).String() }

func (p *Printer) gateHeadline(r *verification.Run) {
	p.Say("Run %s is %s: %s.", Line(r.ID), p.gateState(r.State), strings.TrimSuffix(Line(r.Last().Reason), "."))
}

func (p *Printer) gateNext(r *verification.Run, next string) {
	if !r.ContractApproved && r.State.Active() {
		p.Say("%s", p.colourise("No person has approved this contract; read it before you approve the run.", text.FgYellow))
	}
	p.Say("%s", Line(next))
}

// GateTransition says which state a command has brought a run to, and what comes next.
func (p *Printer) GateTransition(r *verification.Run, next string) {
	p.gateHeadline(r)
	p.gateNext(r, next)
}

// GateCheck writes a check's result.
func (p *Printer) GateCheck(c verification.CheckResult) {
	detail := formatMilliseconds(c.DurationMs)
	if c.Status == verification.NotRun {
		detail = "not run"
	}
	p.Say("%s %s  %s", p.checkMark(c.Status), Line(c.ID), p.faint(detail))
	for _, failure := range c.Failures {
		p.Say("    %s", Line(failure))
	}
	for line := range strings.Lines(Safe(c.Excerpt)) {
		p.Say("    %s", p.faint("| "+strings.TrimRight(line, "\n")))
	}
	for _, f := range c.Files {
		if f.Kind == verification.Artifact {
			p.Say("    %s", Line(fmt.Sprintf("kept %s %s %s (%s)", f.Type, f.Path, f.Viewport, Size(f.Bytes))))
		}
	}
}

// GateRun writes all that a person needs in order to decide on a run.
func (p *Printer) GateRun(r *verification.Run, next string) {
	p.gateHeadline(r)
	details := &grid{headers: []string{"", ""}}
	details.add("project", Line(r.Contract.Project))
	details.add("intent", Line(r.Contract.Task.Intent))
	list := func(name string, items []string) {
		if len(items) > 0 {
			details.add(name, truncate(strings.Join(items, ", "), 300))
		}
	}
	list("in scope", r.Contract.Task.Scope.InScope)
	list("out of scope", r.Contract.Task.Scope.OutOfScope)
	details.add("contract", Line(fmt.Sprintf("%.12s %s", r.ContractDigest, r.Contract.Profile)))
	if s := r.Source; s != nil {
		details.add("source", Line(fmt.Sprintf("commit %.12s, and %s changed or untracked", cmp.Or(s.Commit, "none"), Count(s.Changed, "file"))))
		list("changed", slices.Sorted(maps.Keys(s.Files)))
	}
	if len(r.Context) > 0 {
		details.add("context", fmt.Sprintf("%s, in %s", idPrefix(r.ContextHash, 12), Count(len(r.Context), "snapshot")))
	}
	if r.Supersedes != "" {
		details.add("retry of", Line(r.Supersedes))
	}
	p.Say("")
	p.table(details)
	p.Say("\n%s", p.bold("Outcomes"))
	for i, o := range r.Contract.Task.Outcomes {
		status := verification.NotRun
		if v := r.Verification; v != nil && i < len(v.Outcomes) {
			status = v.Outcomes[i].Status
		}
		p.Say("%s %s", p.checkMark(status), Line(fmt.Sprintf("%s: %s (%s)", o.ID, o.Statement, strings.Join(o.Checks, ", "))))
	}
	if r.Verification != nil {
		p.Say("\n%s", p.bold("Checks"))
		for i, c := range r.Verification.Checks {
			p.GateCheck(c)
			if i < len(r.Contract.Checks) {
				p.Say("    %s", p.faint("$ "+Line(r.Contract.Checks[i].Command)))
			}
		}
		p.Say("All that a check wrote: %s", p.Command("gate evidence CHECK --run %s", Line(r.ID)))
	}
	p.Say("")
	p.gateNext(r, next)
}

// GateAudit writes a run's history, fact by fact.
func (p *Printer) GateAudit(a *gate.Audit) {
	p.gateHeadline(a.Run)
	g := &grid{headers: []string{">position", "hash", "time", "state", "by", "account", "reason"}}
	for i, t := range a.History {
		g.add(fmt.Sprint(a.Facts[i].Position), idPrefix(a.Facts[i].SHA256, 12), formatTime(t.Time, time.DateTime),
			p.gateState(t.To), Line(string(t.By)), Line(t.Account), Line(t.Reason))
	}
	p.Say("")
	p.table(g)
	p.Say("\nThe state agrees with the facts. Checked: the gate's chain of %s, and %s of evidence.", Count(a.Checked, "fact"), Count(a.Files, "file"))
}

// GateRuns lists runs. If they belong to several gates, each row also names its gate's folder.
func (p *Printer) GateRuns(all []verification.Summary) {
	several := slices.ContainsFunc(all, func(r verification.Summary) bool { return r.Gate != all[0].Gate })
	g := &grid{headers: []string{"run", "opened", "project", "state", ">checks passed", "why"}}
	for _, r := range all {
		folder := filepath.Base(strings.TrimSuffix(filepath.Dir(r.Path), filepath.Dir(gate.ContractFile)))
		if several && folder != r.Project {
			r.Project += " in " + folder
		}
		passed := ""
		if r.Passed.Known {
			passed = fmt.Sprintf("%d of %d", r.Passed.N, r.Checks)
		}
		g.add(Line(r.ID), formatTime(r.Opened, minuteLayout), truncate(r.Project, 30), p.gateState(r.State), passed, Line(r.Reason))
	}
	p.truncateLastColumn(g)
	p.table(g)
}

// GateDiagnosis describes a valid contract.
func (p *Printer) GateDiagnosis(d *gate.Diagnosis) {
	c := d.Contract
	p.Say("The contract of %s is sound: %s and %s.\n", Line(c.Project), Count(len(c.Task.Outcomes), "outcome"), Count(len(c.Checks), "check"))
	g := &grid{headers: []string{"check", "category", ">limit", "shows", "command"}}
	for _, check := range c.Checks {
		shows := strings.Join(c.OutcomesOf(check.ID), ", ")
		if shows == "" {
			shows = "(optional)"
		}
		g.add(Line(check.ID), check.Category, formatMilliseconds(*check.TimeoutMs), truncate(shows, 40), Line(check.Command))
	}
	p.truncateLastColumn(g)
	p.table(g)
	required := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Surfaces)), func(name string) bool { return !*c.Surfaces[name].Required })
	p.Say("")
	if len(required) > 0 {
		p.Say("Required surfaces, each covered: %s.", strings.Join(required, ", "))
	}
	if c.Profile != "" {
		p.Say("Profile: %s.", Line(c.Profile))
	}
	if len(c.Task.Ambiguities) == 0 {
		p.Say("%s", gate.Next(nil))
		return
	}
	p.Say("It cannot be planned until these ambiguities are settled, and removed from it:")
	for _, ambiguity := range c.Task.Ambiguities {
		p.note(2, ambiguity)
	}
}

// GateDraft says what init wrote, and shows the settings for the hooks.
func (p *Printer) GateDraft(d gate.Draft, settings string) {
	for _, path := range d.Written {
		p.Say("Wrote %s", Line(path))
	}
	for _, path := range d.Kept {
		p.Say("Kept %s, which is there already", Line(path))
	}
	p.Say("\nSay in the contract what the task is, and check it with %s.", p.Command("gate doctor"))
	p.Say("To put the gate in front of Claude Code, add this to .claude/settings.json:\n\n%s", Safe(settings))
}

// GateContext lists the documents of a snapshot.
func (p *Printer) GateContext(s *verification.Snapshot) {
	p.Say("Snapshot %.12s has %s. With --json it is printed for plan --context-file.", s.SnapshotHash, Count(len(s.References), "document"))
	for _, r := range s.References {
		p.Say("  %s  %s", Line(r.ID), Line(r.URI))
	}
}
