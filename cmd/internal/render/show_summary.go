package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors"
)

// maxListed is how many commits, pull requests or findings a summary lists.
const maxListed = 8

// Overview writes an attempt in summary. It leaves out what is normal.
func (p *Printer) Overview(o *inspect.Overview) {
	p.summaryHeader(o, false)
	if o.IsDryRun() {
		p.Say("\nNothing was run, so it has neither passed nor failed.")
		return
	}
	p.adverseFindings(o)
	if o.LaneEvents != nil {
		p.laneActions(o)
	} else {
		p.turns(o)
	}
	// A source that gave no event, such as a verifier's output, is of use only to somebody who knows that it is there.
	if o.Run != nil || slices.ContainsFunc(o.Sources, func(s contracts.Source) bool { return s.Records.Mapped == 0 }) {
		p.sourcesInBrief(o.Sources)
	}
	if p.Program != "" {
		id := idPrefix(o.ID, shortID)
		p.Say("\nAny id above: %s   Every step: %s   Every number and source: %s", p.Command("show ID"), p.Command("events %s", id), p.Command("show %s --full", id))
	}
}

// facts is a list of values, each with a name.
type facts []struct{ name, value string }

// add appends a value, with its details in parentheses, unless it is empty.
func (f *facts) add(name, value string, details ...string) {
	if detail := joinGiven("; ", details...); detail != "" {
		value += " (" + detail + ")"
	}
	if value != "" {
		*f = append(*f, struct{ name, value string }{name, value})
	}
}

// addList adds a line for each of the first values.
func (f *facts) addList(name string, values []string) {
	for _, value := range values[:min(len(values), maxListed)] {
		f.add(name, value)
		name = ""
	}
	if len(values) > maxListed {
		f.add("", fmt.Sprintf("and %d more", len(values)-maxListed))
	}
}

// factWidth is the room for a fact's name.
const factWidth = 15

func (p *Printer) facts(all facts) {
	for _, fact := range all {
		p.hanging(p.faint(fmt.Sprintf("%-*s ", factWidth-1, Line(fact.name))), fact.value)
	}
}

// hanging writes a lead and then a text, whose further lines are indented as far.
func (p *Printer) hanging(lead, s string, colours ...text.Color) {
	indent := text.StringWidthWithoutEscSequences(lead)
	for line := range strings.SplitSeq(text.WrapSoft(Line(s), max(p.Width-indent, 60)), "\n") {
		line = strings.TrimRight(line, " ")
		if len(colours) > 0 {
			line = p.colourise(line, colours...)
		}
		p.Say("%s%s", lead, line)
		lead = strings.Repeat(" ", indent)
	}
}

// joinGiven joins the parts that are not empty.
func joinGiven(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// prefixed puts a prefix before a text, unless that is empty.
func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

// where names an attempt's repository, branch and folder. A repository without a known remote has its folder's name.
func where(a *contracts.Attempt) string {
	repository, folder := contracts.OrEmpty(a.Repository), contracts.OrEmpty(a.Project)
	if folder == repository {
		folder = ""
	}
	return joinGiven(", ", repository, prefixed("branch ", contracts.OrEmpty(a.Branch)), prefixed("in ", folder))
}

// summaryHeader writes an attempt's title and its facts. With full, it includes those that are normal.
func (p *Printer) summaryHeader(o *inspect.Overview, full bool) {
	p.Say("%s", p.bold(truncate(cmp.Or(o.Title, contracts.OrEmpty(o.Task), "An attempt without a prompt"), p.Width)))
	var f facts
	f.add("where", where(&o.Attempt))
	f.add("when", when(&o.Attempt))
	f.add("agent", joinGiven(" ", o.Harness, contracts.OrEmpty(o.Version))+", "+cmp.Or(contracts.OrEmpty(o.Model), "model unknown"))
	f.add("est. cost", costByBucket(o.Observations), reasonFor(o.Observations[contracts.EstimatedCost]))
	f.add("work", workOf(o.Observations))
	state := stateInWords(&o.Attempt)
	if full {
		state = cmp.Or(state, endNotRecorded)
	}
	f.add("state", state, string(o.Cause))
	f.add(Count(len(o.Summary.Files), "file"), p.changedFiles(o.Summary.Files))
	var commits []string
	for _, c := range o.Summary.Commits {
		commits = append(commits, truncate(c.Hash[:min(len(c.Hash), shortID)]+" "+c.Subject, p.Width-factWidth))
	}
	f.addList(Count(len(commits), "commit"), commits)
	f.addList("pull requests", o.Summary.PullRequests)
	if o.Verified != nil && o.LaneEvents != nil {
		f.add("result", verdictInWords(&o.Attempt))
	} else if o.Verified != nil {
		f.add("verified", fmt.Sprint(*o.Verified))
	}
	p.addRunDetails(o.Run, f.add)
	f.add("labels", formatLabels(o.Labels))
	if o.LaneEvents != nil {
		addLaneMeasures(&f, o.Observations)
	} else if !full {
		addFormatMeasures(&f, o.Observations)
	}
	addProvenance(&f, o, full)
	p.facts(f)
}

// reasonFor says why a value is unknown, or only a lower bound.
func reasonFor(o contracts.Observation) string {
	if o.Value == nil {
		return o.Reason
	}
	return prefixed("at least, because ", o.Reason)
}

func when(a *contracts.Attempt) string {
	duration, active := a.Observations[contracts.Duration], a.Observations[contracts.ActiveSeconds]
	started := formatTime(a.Started, minuteLayout+" MST")
	if duration.Value == nil {
		return started
	}
	if active.Value == nil {
		return started + ", for " + formatExact(duration, "seconds")
	}
	return fmt.Sprintf("%s, active for %s of %s", started, formatExact(active, "seconds"), formatExact(duration, "seconds"))
}

// costByBucket gives the estimate, and the buckets that have a part in it.
func costByBucket(all map[string]contracts.Observation) string {
	total := all[contracts.EstimatedCost]
	var parts []string
	for _, bucket := range prices.Buckets {
		if part := all[bucket.Cost()]; part.Value != nil && *part.Value > 0 {
			parts = append(parts, bucket.String()+" "+formatExact(part, "USD"))
		}
	}
	return joinGiven(": ", formatExact(total, "USD"), strings.Join(parts, ", "))
}

// workOf lists the counts that are above zero, and says if the number of calls is unknown.
func workOf(all map[string]contracts.Observation) string {
	var parts []string
	for _, c := range []struct{ name, noun string }{
		{contracts.Turns, "turn"},
		{contracts.ToolCalls, "call"},
		{contracts.ToolFailures, "failed call"},
		{contracts.PermissionDenials, "refusal"},
		{contracts.Interruptions, "interruption"},
		{contracts.TestRuns, "test run"},
		{contracts.Subagents, "subagent"},
		{contracts.Compactions, "compaction"},
		{contracts.ProviderErrors, "provider error"},
	} {
		switch o := all[c.name]; {
		case o.Value == nil && c.name == contracts.ToolCalls:
			parts = append(parts, "calls unknown")
		case o.Value != nil && *o.Value > 0:
			parts = append(parts, lowerBoundMark(o)+Count(int(*o.Value), c.noun))
		}
	}
	if absent := all[contracts.AbsentSubagentCalls].Value; absent != nil {
		parts = append(parts, "and "+Count(int(*absent), "more call")+" by subagents whose own records are absent")
	}
	return strings.Join(parts, ", ")
}

// changedFiles lists as many files as fit in about two lines.
func (p *Printer) changedFiles(files []string) string {
	room, listed := 2*(p.Width-factWidth)-60, 0
	for listed < len(files) && (listed == 0 || len(files[listed]) < room) {
		room -= len(files[listed]) + len(", ")
		listed++
	}
	if listed < len(files) {
		return fmt.Sprintf("%s, and %d more", strings.Join(files[:listed], ", "), len(files)-listed)
	}
	return strings.Join(files, ", ")
}

// addFormatMeasures adds the figures that only the attempt's format has.
func addFormatMeasures(f *facts, all map[string]contracts.Observation) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if d := projectors.Observation(name); d.Unit == contracts.UnitAsRecorded {
			f.add(name, formatExact(all[name], d.Unit), all[name].Reason)
		}
	}
}

// addProvenance adds which attempt it is, and how well it was recorded.
func addProvenance(f *facts, o *inspect.Overview, full bool) {
	f.add("attempt", o.ID, "session "+o.Session)
	if full || o.Qualification != contracts.Qualified {
		f.add("record", qualificationInWords(o.Qualification), o.Gaps...)
	}
	if from := o.Derived; from != nil {
		f.add("imported", "from the "+string(from.Class)+" bundle "+idPrefix(from.Bundle, shortID), signedBy(from.Signer))
	} else if t := o.Telemetry; t != nil && t.Arrived {
		f.add("telemetry", "arrived", strings.Join(t.Signals, ", "))
	} else if t != nil && full {
		f.add("telemetry", "none arrived")
	}
	if !full {
		return
	}
	f.add("format", joinGiven(". ", strings.Join(o.Channels, ", "), unrecordedNote(o.Capabilities)))
}

// adverseFindings writes a line for each adverse finding that still stands.
func (p *Printer) adverseFindings(o *inspect.Overview) {
	adverse := inspect.Adverse(o.Assertions)
	undecidable := 0
	for _, tally := range o.Tallies {
		if tally.Undecidable != "" {
			undecidable++
		}
	}
	if len(adverse) == 0 && undecidable == 0 {
		return
	}
	p.heading("Adverse findings")
	if len(adverse) == 0 && undecidable < len(o.Tallies) {
		p.Say("None.")
	}
	g := grid{headers: []string{"", "", "", ""}}
	for _, a := range adverse[:min(len(adverse), maxListed)] {
		g.add(p.faint(idPrefix(a.ID, shortID)), fmt.Sprint("turn ", a.Turn), p.colourise(Line(a.Author().Name()), text.FgRed), a.Rationale)
	}
	if len(adverse) > 0 {
		p.truncateLastColumn(&g)
		p.table(&g)
	}
	if len(adverse) > maxListed {
		p.Say("and %d more: %s", len(adverse)-maxListed, p.Command("findings %s", idPrefix(o.ID, shortID)))
	}
	if undecidable > 0 {
		p.Say("%s", p.faint("The records do not show enough to apply "+Count(undecidable, "rule")+"."))
	}
}
