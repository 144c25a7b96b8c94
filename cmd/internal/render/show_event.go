package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// Event writes one event whole, with its turn and its neighbours.
func (p *Printer) Event(e *inspect.Event) {
	p.Say("%s", p.bold(truncate(joinGiven(" ", string(e.Kind), e.Tool, e.Name, string(e.State), string(e.Status)), p.Width)))
	var f facts
	f.add("event", e.ID)
	f.add("when", formatTime(e.Time, time.DateTime+" MST"))
	f.add("attempt", joinGiven(" ", idPrefix(e.Attempt, shortID), truncate(e.AttemptTitle, p.Width-factWidth-shortID-20)), e.Harness)
	f.add("subagent", e.Agent)
	f.add("model", e.Model)
	if e.Exit.N != 0 {
		f.add("exit", fmt.Sprint(e.Exit.N))
	}
	p.facts(f)
	if e.CallEvent != nil {
		p.related("Its call", e.CallEvent)
		p.heading("The " + Line(string(e.Kind)))
	} else {
		p.Say("")
	}
	p.content(&e.Event)
	if e.ResultEvent != nil {
		p.related(joinGiven(", ", "Its result", string(e.ResultEvent.Status)), e.ResultEvent)
	}
	p.heading("Its turn")
	p.newTurnTable([]query.Turn{e.InTurn}).write(&e.InTurn)
	p.heading("Around it")
	for _, other := range e.Before {
		p.event(other, eventSummary(other))
	}
	p.event(&e.Event, "◀ this event")
	for _, other := range e.After {
		p.event(other, eventSummary(other))
	}
	if p.Program != "" {
		p.Say("\nThe attempt: %s   The original record: %s", p.Command("show %s", idPrefix(e.Attempt, shortID)), p.Command("native %s", idPrefix(e.ID, shortEventID)))
	}
}

// related writes the call or the result that belongs to an event, as far as an event keeps it.
func (p *Printer) related(title string, e *contracts.Event) {
	p.Say("\n%s  %s", p.bold(Line(title)), p.faint(idPrefix(e.ID, shortEventID)))
	p.content(e)
}

// content writes an event's texts. Each line is indented, so that none can pass for ebo's own.
func (p *Printer) content(e *contracts.Event) {
	lines := func(lead, s string, colours ...text.Color) {
		for line := range strings.Lines(Safe(s)) {
			line = strings.TrimRight(lead+line, " \n")
			if len(colours) > 0 {
				line = p.colourise(line, colours...)
			}
			p.Say("  %s", line)
		}
	}
	if e.Command+e.Path+e.Text+e.Reason == "" && len(e.Changes) == 0 {
		lines("", cmp.Or(Line(eventSummary(e)), "(no text)"))
	}
	lines("", e.Command)
	if len(e.Changes) == 0 {
		lines("", e.Path)
	}
	lines("", e.Text)
	lines("", prefixed("Reason: ", e.Reason), text.FgYellow)
	for _, c := range e.Changes {
		lines("", string(c.Op)+" "+c.Path, text.Bold)
		lines("- ", c.Removed, text.FgRed)
		lines("+ ", c.Added, text.FgGreen)
	}
	if e.Truncated {
		p.Say("%s", p.faint("The text is cut short."))
	}
}

// OpenedFinding writes a finding with its evidence, and how to go on from it.
func (p *Printer) OpenedFinding(f *inspect.Finding) {
	if f.AttemptTitle != "" {
		p.Say("%s\n", p.faint(truncate("In: "+f.AttemptTitle, p.Width)))
	}
	p.Finding(&f.Assertion)
	if p.Program == "" {
		return
	}
	next := "The attempt: " + p.Command("show %s", idPrefix(f.Attempt, shortID))
	if len(f.Evidence) > 0 {
		next += "   A cited event, whole: " + p.Command("show %s", idPrefix(f.Evidence[0].Event, shortEventID))
	}
	p.Say("%s", next)
}
