package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// tallyColumns are the columns of a study's table that are left out if their total is zero.
var tallyColumns = []struct {
	name string
	of   func(*study.Tally) int
}{
	{"waiting", func(t *study.Tally) int { return t.Waiting }},
	{"running", func(t *study.Tally) int { return t.Running }},
	{"completed", func(t *study.Tally) int { return t.Completed }},
	{"failed", func(t *study.Tally) int { return t.Failed }},
	{"stopped", func(t *study.Tally) int { return t.Stopped }},
	{"interrupted", func(t *study.Tally) int { return t.Interrupted }},
	{"skipped", func(t *study.Tally) int { return t.Skipped }},
	{"verifier errors", func(t *study.Tally) int { return t.VerifierErrors }},
}

func formatPassed(t *study.Tally) string {
	if t.DryRuns > 0 {
		return dryRun
	}
	if t.Judged == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%d of %d", t.Passed, t.Judged)
}

func formatScore(score float64) string {
	return "a score of " + formatPoints(score)
}

func formatPoints(score float64) string {
	return strconv.FormatFloat(math.Round(score*1e4)/1e4, 'f', -1, 64)
}

// conditionTotals adds up the verdicts of each condition's cells.
func conditionTotals(s *study.Status) []study.Cell {
	totals := make([]study.Cell, len(s.Definition.Conditions))
	for i, cell := range s.Cells {
		sum := &totals[i%len(totals)]
		sum.Condition = cell.Condition
		sum.Passed += cell.Passed
		sum.Judged += cell.Judged
		sum.Scored += cell.Scored
		sum.ScoreSum += cell.ScoreSum
	}
	return totals
}

// studyAnswer writes how each condition has done.
func (p *Printer) studyAnswer(s *study.Status) {
	var passes, scores []string
	for _, t := range conditionTotals(s) {
		if t.Judged > 0 {
			passes = append(passes, fmt.Sprintf("%d of %d under %s", t.Passed, t.Judged, t.Condition))
		}
		if t.Scored > 0 {
			scores = append(scores, formatPoints(t.ScoreSum/float64(t.Scored))+" under "+t.Condition)
		}
	}
	if passes != nil {
		p.note(0, "Passed the verifier: "+strings.Join(passes, ", ")+".")
	}
	if scores != nil {
		p.note(0, "Mean score: "+strings.Join(scores, ", ")+".")
	}
	if s.Outdated > 0 {
		p.note(0, fmt.Sprintf("Not checked by this revision's verifier: %s. Their verdicts here, if any, are those of another version of it.",
			Count(s.Outdated, "run")))
	}
}

// studyNotes explains the counts that are not what they may seem.
func studyNotes(s *study.Status) (notes []string) {
	if without := s.Ended() - s.Skipped - s.Judged; without > 0 && s.Judged > 0 {
		notes = append(notes, fmt.Sprintf("Counted neither as passed nor as not: %s that ended without a verdict.", Count(without, "run")))
	}
	if s.Failed > 0 {
		notes = append(notes, "Failed means that the agent or its setup broke off, and not that its work was wrong.")
	}
	return notes
}

func formatCost(cost contracts.Observation) string {
	if cost == (contracts.Observation{}) {
		return "n/a" // no harness was started
	}
	return formatAmount(cost, "USD")
}

func formatSeconds(seconds float64) string {
	return formatAmount(contracts.Exactly(seconds), "seconds")
}

// Study writes the status of a study's revision.
func (p *Printer) Study(s *study.Status) {
	if s.Lab != nil {
		p.lab(s, anyManifest)
		return
	}
	p.Say("%s", p.bold(Line(s.Study+", revision "+s.Revision)))
	if s.Derived {
		p.Say("It came in a bundle. A run that the bundle lacks shows as waiting.")
	}
	p.studyAnswer(s)
	p.Say("")
	g := grid{headers: []string{"task", "condition", ">runs"}}
	row := func(task, condition string, t *study.Tally) []string {
		cells := []string{Line(task), Line(condition), strconv.Itoa(t.Runs)}
		for _, column := range tallyColumns {
			if column.of(&s.Tally) > 0 {
				cells = append(cells, strconv.Itoa(column.of(t)))
			}
		}
		return append(cells, formatPassed(t), strconv.Itoa(t.Attempts), formatSeconds(t.Seconds), formatCost(t.Cost))
	}
	for _, column := range tallyColumns {
		if column.of(&s.Tally) > 0 {
			g.headers = append(g.headers, ">"+column.name)
		}
	}
	g.headers = append(g.headers, ">passed", ">attempts", ">time", ">est. cost")
	var skips []string
	for _, cell := range s.Cells {
		g.add(row(cell.Task, cell.Condition, &cell.Tally)...)
		if cell.Skip != "" && skips == nil {
			skips = append(skips, fmt.Sprintf("Skipped %s, as %s.", Count(s.Skipped, "run"), cell.Skip))
		}
	}
	if len(s.Cells) > 1 {
		g.footer = row("all", "", &s.Tally)
	}
	p.table(&g)
	p.Say("")
	for _, line := range slices.Concat(studyNotes(s), skips, []string{s.Ledger.Statement}) {
		p.note(0, line)
	}
	p.runners(s)
	p.otherRevisions(s)
	p.nextSteps(s)
}

func (p *Printer) runners(s *study.Status) {
	for _, r := range s.Runners {
		p.note(0, fmt.Sprintf("At work: process %d on %s, %d at once, last heard at %s.", r.PID, r.Host, r.Parallel, formatTime(r.Beat, "15:04:05")))
	}
}

func (p *Printer) otherRevisions(s *study.Status) {
	if len(s.Others) > 0 {
		p.note(0, fmt.Sprintf("The study has changed. Attempts of its %s (%s) stay in the log, and do not count here.",
			Count(len(s.Others), "other revision"), strings.Join(s.Others, ", ")))
	}
}

func (p *Printer) nextSteps(s *study.Status) {
	if s.Attempts == 0 {
		return
	}
	name := Line(s.Study)
	filter := "--where revision=" + Line(s.Revision)
	if !s.Current {
		name += "@" + Line(s.Revision)
	}
	p.Say("Each attempt, and why it ended: %s", p.Command("studies %s --runs", name))
	if s.Failed > 0 {
		p.Say("Once the cause is mended: %s", p.Command("run %s --rerun-failed", name))
	}
	if s.VerifierErrors > 0 {
		p.Say("Once the verifier is mended, without running an agent: %s", p.Command("run FILE --reverify"))
	}
	p.Say("What the agents did: %s", p.Command("report %s --by condition", filter))
	if conditions := s.Definition.Conditions; len(conditions) > 1 && s.Judged+s.Scored > 0 {
		measure := "verified"
		if s.Judged == 0 {
			measure = study.Score
		}
		if s.Attempts > s.Runs-s.Waiting-s.Skipped {
			filter += " --attempts latest" // retries would make their pairs ambiguous
		}
		p.Say("Whether two conditions differ: %s", p.Command("compare %s --left condition=%s --right condition=%s --match-by task --measure %s",
			filter, Line(conditions[0].ID), Line(conditions[1].ID), measure))
	}
}

// Studies writes a table of revisions.
func (p *Printer) Studies(all []study.Summary) {
	g := grid{headers: []string{"study", "revision", "first run", ">runs", ">ended", ">passed", ">attempts", ">est. cost"}}
	var failures []string
	for _, s := range all {
		revision := Line(s.Revision)
		if s.Derived {
			revision += " (from a bundle)"
		} else if !s.Current {
			revision += " (replaced)"
		}
		passed := formatPassed(&s.Tally)
		if s.LabFailure != "" && s.Passed == s.Judged {
			passed = "no"
			failures = append(failures, fmt.Sprintf("%s@%s has not passed: %s.", s.Study, s.Revision, s.LabFailure))
		}
		g.add(Line(s.Study), revision, formatTime(s.Frozen, minuteLayout), strconv.Itoa(s.Runs), strconv.Itoa(s.Ended()),
			passed, strconv.Itoa(s.Attempts), formatCost(s.Cost))
	}
	p.table(&g)
	for _, failure := range failures {
		p.note(0, failure)
	}
	p.Say("\nOne in full: %s", p.Command("studies %s", Line(all[len(all)-1].Study)))
}

// Runs writes a table of a revision's attempts and skipped runs.
func (p *Printer) Runs(all []*study.Result) {
	slices.SortStableFunc(all, func(x, y *study.Result) int {
		return cmp.Or(strings.Compare(x.Task, y.Task), strings.Compare(x.Condition, y.Condition), cmp.Compare(x.Trial, y.Trial))
	})
	g := grid{headers: []string{"task", "condition", ">trial", "attempt", "state", "verifier", ">time", ">est. cost", "why"}}
	for _, r := range all {
		if r.Skipped != "" {
			g.add(Line(r.Task), Line(r.Condition), strconv.Itoa(r.Trial), "", "skipped", "", "", "", r.Skipped)
			continue
		}
		verdict, cost := "", "n/a"
		if r.Verdict != nil {
			verdict = Line(string(r.Verdict.Status))
			if r.Verdict.Score != nil {
				verdict += " " + formatPoints(*r.Verdict.Score)
			}
		}
		if r.Launch != nil {
			cost = formatAmount(r.Cost, "USD")
		}
		reason := failureReason(r)
		if !r.Latest {
			reason = strings.TrimSuffix("tried again; "+reason, "; ")
		}
		g.add(Line(r.Task), Line(r.Condition), strconv.Itoa(r.Trial), idPrefix(r.ID, shortID), formatState(r), verdict, formatSeconds(r.Seconds), cost, reason)
	}
	if slices.ContainsFunc(all, func(r *study.Result) bool { return r.LaneLabels != nil }) {
		g.drop("task")
		g.drop(">trial")
		g.headers[0], g.headers[3] = "lane", "goal"
	}
	p.truncateLastColumn(&g)
	p.table(&g)
}

func formatState(r *study.Result) string {
	if r.End != nil && r.End.How == study.DryRun {
		return dryRun
	}
	if r.Cause == "" {
		return Line(string(r.State))
	}
	return Line(fmt.Sprintf("%s (%s)", r.State, r.Cause))
}

// failureReason says what kept an attempt from succeeding. The caller must pass the result through [Line].
func failureReason(r *study.Result) string {
	reasons := []string{r.FailureReason()}
	if v := r.Verdict; v != nil && (v.Status == study.Failed || v.Status == study.VerifierError) {
		reasons = append(reasons, verdictDetail(v))
	}
	if r.Outdated {
		reasons = append(reasons, "not checked by this revision's verifier")
		if reason := r.WhyNotRestorable(); reason != "" {
			reasons = append(reasons, "it cannot be verified again, as "+reason)
		}
	}
	return strings.Join(slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" }), "; ")
}

func verdictDetail(v *study.Verdict) string {
	var failed []string
	for _, a := range v.Assertions {
		if a.Status == study.Failed {
			failed = append(failed, a.ID)
		}
	}
	if len(failed) > 0 {
		return "not met: " + strings.Join(failed, ", ")
	}
	if v.Reason != "" || v.Checked == 0 {
		return v.Reason
	}
	return Count(v.Checked, "assertion")
}

// addRunDetails adds what the runner recorded to the table at the top of an attempt.
func (p *Printer) addRunDetails(a *study.Attempt, add func(name, value string, details ...string)) {
	if a == nil {
		return
	}
	if a.End != nil {
		add("ended", a.End.Reason)
	}
	if a.LaneLabels != nil {
		if a.Verdict != nil && a.Verdict.Status != study.Passed {
			add("goal", truncate(verdictDetail(a.Verdict), 300))
		}
		if a.Lane != nil && len(a.Lane.Mails) > 0 {
			add("inbox", Count(len(a.Lane.Mails), "mail"))
		}
		if a.Diff == nil {
			return
		}
	}
	if a.Verdict != nil {
		add("verifier", string(a.Verdict.Status), truncate(verdictDetail(a.Verdict), 300))
	}
	var earlier []string
	for _, v := range a.EarlierVerdicts {
		earlier = append(earlier, string(v.Status))
	}
	if earlier != nil {
		add("earlier", "the verdict was "+strings.Join(earlier, ", then "))
	}
	verified := a.Verdict != nil && a.Verdict.Status != study.NotRun
	if reason := a.WhyNotRestorable(); verified && reason != "" {
		add("verify again", "not possible", reason)
	}
	if a.Diff != nil && a.Diff.Source != "" {
		add("changed", Count(a.Diff.Files, "file"), p.Program+" native "+idPrefix(a.Diff.Source, shortID))
	} else if a.Diff != nil {
		add("changed", "no file")
	}
}
