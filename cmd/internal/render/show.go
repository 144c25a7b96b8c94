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

// Attempt writes one attempt in full.
func (p *Printer) Attempt(d *inspect.Detail) {
	p.summaryHeader(d.Overview, true)
	p.turns(d.Overview)
	p.heading("Observations")
	p.observations(d)
	p.heading("Findings")
	for _, a := range d.Assertions {
		p.Finding(a)
	}
	p.rulesNotFlagged(d)
	p.heading("Timeline")
	p.timeline(&d.Attempt, d.Timeline)
	p.sources(d.Sources)
	p.Say("\nThe events behind a number: %s", p.Command("events %s --observation %s", idPrefix(d.ID, shortID), contracts.ToolFailures))
}

func (p *Printer) heading(title string) { p.Say("\n%s", p.bold(title)) }

func (p *Printer) sources(all []contracts.Source) {
	p.heading("Sources")
	p.Sources(all)
	for _, s := range all {
		for _, problem := range s.Problems {
			p.Say("%s", Problem(cmp.Or(s.Path, s.Subject), problem))
		}
	}
}

// sourcesInBrief counts the screenshots, and lists the other sources.
func (p *Printer) sourcesInBrief(all []contracts.Source) {
	others := slices.DeleteFunc(slices.Clone(all), contracts.Source.IsImage)
	p.sources(others)
	if n := len(all) - len(others); n > 0 && p.Program != "" {
		p.Say("and %s, which %s shows beside the actions", Count(n, "screenshot"), p.Command("atlas"))
	}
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
		p.note(0, "Not checked, because "+reason+": "+strings.Join(undecidable[reason], ", ")+".", text.Faint)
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
		return !e.Status.Failure() && !e.IsNotable()
	})
	for i, e := range shown {
		if i < perEnd || i >= len(shown)-perEnd {
			p.event(e, eventSummary(e))
		} else if i == perEnd {
			p.Say("… %d more: %s", len(shown)-2*perEnd, p.Command("events %s", idPrefix(attempt.ID, shortID)))
		}
	}
	if len(shown) == 0 {
		p.noEvents(attempt)
	}
}

// noEvents says why an attempt has no event to show.
func (p *Printer) noEvents(attempt *contracts.Attempt) {
	if attempt.Qualification == contracts.Unqualified {
		p.Say("Nothing is shown or counted, because the record failed an integrity check.")
	} else {
		p.Say("No prompt, reply or call was recorded.")
	}
}
