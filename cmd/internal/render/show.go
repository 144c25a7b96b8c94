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
)

// Attempt writes one attempt.
func (p *Printer) Attempt(d *inspect.Detail) {
	p.Say("%s", p.bold(truncate(cmp.Or(d.Title, orEmpty(d.Task), "An attempt without a prompt"), p.Width)))
	p.attemptHeader(d)
	p.heading("Observations")
	p.observations(d)
	p.heading("Findings")
	for _, a := range d.Assertions {
		p.Finding(a)
	}
	p.rulesNotFlagged(d)
	p.heading("Timeline")
	p.timeline(&d.Attempt, d.Timeline)
	p.heading("Sources")
	p.Sources(d.Sources)
	for _, s := range d.Sources {
		for _, problem := range s.Problems {
			p.Say("%s", Problem(cmp.Or(s.Path, s.Subject), problem))
		}
	}
	p.Say("\nThe events behind a number: %s", p.Command("events %s --observation %s", idPrefix(d.ID, shortID), contracts.ToolFailures))
}

func (p *Printer) heading(title string) { p.Say("\n%s", p.bold(title)) }

func (p *Printer) attemptHeader(d *inspect.Detail) {
	g := grid{headers: []string{"", ""}}
	add := func(name, value string, details ...string) {
		if detail := strings.Join(details, "; "); detail != "" {
			value += " (" + detail + ")"
		}
		if value != "" {
			g.add(p.faint(name), Line(value))
		}
	}
	add("attempt", d.ID)
	add("harness", d.Harness, strings.Join(d.Channels, ", "))
	add("session", d.Session)
	add("model", orUnknown(d.Model))
	add("project", orUnknown(d.Project))
	add("started", formatTime(d.Started, minuteLayout+" MST"))
	add("state", string(d.State), string(d.Cause))
	add("record", string(d.Qualification), d.Gaps...)
	if from := d.Derived; from != nil {
		add("derived", "from the "+string(from.Class)+" bundle "+idPrefix(from.Bundle, shortID), signedBy(from.Signer))
	} else if t := d.Telemetry; t != nil {
		status := "none arrived"
		if t.Arrived {
			status = "arrived"
		}
		add("telemetry", status, strings.Join(t.Signals, ", "))
	}
	if d.Verified != nil {
		add("verified", fmt.Sprint(*d.Verified))
	}
	p.addRunDetails(d.Run, add)
	add("labels", formatLabels(d.Labels))
	levels := map[contracts.Support][]string{}
	for _, capability := range contracts.AllCapabilities() {
		levels[d.Capabilities[capability]] = append(levels[d.Capabilities[capability]], string(capability))
	}
	add("shows in part", strings.Join(levels[contracts.Partial], ", "))
	add("cannot show", strings.Join(levels[contracts.Unsupported], ", "))
	p.table(&g)
}

func (p *Printer) observations(d *inspect.Detail) {
	g := grid{headers: []string{"", ">", ""}}
	for _, definition := range d.Definitions {
		o := d.Observations[definition.Name]
		remark := cmp.Or(o.Reason, byTool(d, definition.Name))
		if absent := d.Observations[contracts.AbsentSubagentCalls].Value; absent != nil && definition.Name == contracts.ToolCalls {
			remark += "; its parent reports " + Count(int(*absent), "more call")
		}
		if remark == "" && o.RateDate != "" {
			remark = "at list prices of " + o.RateDate + " or later; not a charge"
		}
		g.add(Line(definition.Name), formatExact(o, definition.Unit), remark)
	}
	p.truncateLastColumn(&g)
	p.table(&g)
}

// byTool lists the tools that have a share in an observation, the largest first.
func byTool(d *inspect.Detail, name string) string {
	var shares []string
	for _, tool := range slices.SortedFunc(maps.Keys(d.Tools), func(x, y string) int {
		return cmp.Or(cmp.Compare(d.Tools[y][name], d.Tools[x][name]), strings.Compare(x, y))
	}) {
		if n := d.Tools[tool][name]; n > 0 {
			shares = append(shares, fmt.Sprintf("%s %.0f", tool, n))
		}
	}
	return strings.Join(shares, ", ")
}

func (p *Printer) rulesNotFlagged(d *inspect.Detail) {
	var absent []string
	undecidable := map[string][]string{}
	for _, rule := range slices.Sorted(maps.Keys(d.Tallies)) {
		if tally := d.Tallies[rule]; tally.Undecidable != "" {
			undecidable[tally.Undecidable] = append(undecidable[tally.Undecidable], rule)
		} else if tally.Flagged == 0 {
			absent = append(absent, rule)
		}
	}
	if len(absent) > 0 {
		p.note(0, "Not found: "+strings.Join(absent, ", ")+".", text.Faint)
	}
	for _, reason := range slices.Sorted(maps.Keys(undecidable)) {
		p.note(0, "Unknown, as "+reason+": "+strings.Join(undecidable[reason], ", ")+".", text.Faint)
	}
}

// timeline writes the main events, such as prompts, calls and failures. It leaves out the middle of a long timeline.
func (p *Printer) timeline(attempt *contracts.Attempt, events []*contracts.Event) {
	const perEnd = 20
	shown := slices.DeleteFunc(slices.Clone(events), func(e *contracts.Event) bool {
		switch e.Kind {
		case contracts.KindPrompt, contracts.KindReply, contracts.KindCall, contracts.KindCheck, contracts.KindCompaction,
			contracts.KindProviderError, contracts.KindOutcome, contracts.KindProcess:
			return false
		}
		return !e.Status.Failure()
	})
	for i, e := range shown {
		if i < perEnd || i >= len(shown)-perEnd {
			p.event(e, eventSummary(e))
		} else if i == perEnd {
			p.Say("… %d more: %s", len(shown)-2*perEnd, p.Command("events %s", idPrefix(attempt.ID, shortID)))
		}
	}
	if attempt.Qualification == contracts.Unqualified {
		p.Say("Nothing is derived from an unqualified attempt.")
	} else if len(shown) == 0 {
		p.Say("No prompt, reply or call was recorded.")
	}
}
