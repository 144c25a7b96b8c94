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

// DefaultTurnLimit is how many turns are written for people, unless they ask for another number.
const DefaultTurnLimit = 60

const (
	// Below this width, a turn's id and work go on a second line.
	oneLineWidth = 130
	// maxRefusalLines is how many refusals without a reason a turn lists.
	maxRefusalLines = 2
)

// turnTable writes turns in columns, with further lines for what went wrong.
type turnTable struct {
	*Printer
	numberWidth, workWidth, costWidth, endingWidth int
	// day is that of the latest turn that was written.
	day string
}

func (p *Printer) newTurnTable(turns []query.Turn) *turnTable {
	t := &turnTable{Printer: p}
	for _, turn := range turns {
		t.numberWidth = max(t.numberWidth, len(fmt.Sprint(turn.Number)))
		t.workWidth = max(t.workWidth, min(len(turn.Work), p.Width*3/8))
		t.costWidth = max(t.costWidth, text.StringWidth(formatExact(turn.Cost, "USD")))
		t.endingWidth = max(t.endingWidth, len(unusualEnding(turn.Ending)))
	}
	if len(turns) > 0 {
		t.day = formatTime(turns[0].Started, time.DateOnly)
	}
	return t
}

func (p *Printer) turns(o *inspect.Overview) {
	s := &o.Summary
	p.heading("Turns")
	if len(s.Turns) == 0 {
		p.noEvents(&o.Attempt)
		return
	}
	t := p.newTurnTable(s.Turns)
	for _, turn := range s.Turns {
		t.write(&turn)
		if r := s.LeftOut; r != nil && turn.Number == r.First-1 {
			p.note(0, turnsLeftOut(r)+" A higher --limit shows more.", text.FgCyan)
		}
	}
	if cost := s.UndividedCost; cost != nil {
		p.note(0, formatExact(*cost, "USD")+" is known only for several turns together, and is in no line above.", text.Faint)
	}
	last := s.Turns[len(s.Turns)-1]
	if last.Reply != "" && (s.LeftOut == nil || s.LeftOut.Last < last.Number) {
		p.heading("Last reply")
		p.note(2, last.Reply)
	}
}

func turnsLeftOut(r *inspect.TurnRange) string {
	parts := []string{fmt.Sprintf("… %s left out: cost %s", Count(r.Last-r.First+1, "turn"), formatExact(r.Cost, "USD"))}
	if r.Interrupted > 0 {
		parts = append(parts, fmt.Sprintf("%d interrupted", r.Interrupted))
	}
	if r.Refused > 0 {
		parts = append(parts, fmt.Sprintf("%d with a refusal", r.Refused))
	}
	return strings.Join(parts, ", ") + "."
}

func (t *turnTable) write(turn *query.Turn) {
	clock := "     "
	if turn.Started != 0 {
		clock = formatTime(turn.Started, "15:04")
		t.noteDay(formatTime(turn.Started, time.DateOnly))
	}
	id, prompt := t.faint(idPrefix(turn.Event, shortEventID)), cmp.Or(turn.Prompt, "(no prompt text)")
	lead := fmt.Sprintf("%*d  %s  ", t.numberWidth, turn.Number, t.faint(clock))
	indent := text.StringWidthWithoutEscSequences(lead)
	tail := text.AlignRight.Apply(formatExact(turn.Cost, "USD"), t.costWidth) + prefixed("  ", t.ending(turn.Ending))
	room := t.Width - indent - t.costWidth - t.endingWidth - 4
	if t.Width >= oneLineWidth {
		t.Say("%s%s  %s  %s  %s", lead, id, padded(prompt, room-shortEventID-t.workWidth-4), padded(turn.Work, t.workWidth), tail)
	} else {
		t.Say("%s%s  %s", lead, padded(prompt, room), tail)
		t.Say("%*s%s  %s", indent, "", id, t.faint(truncate(turn.Work, t.Width-indent-shortEventID-2)))
	}
	t.refusals(indent, turn.Refusals)
	if turn.Error != "" {
		t.Say("%*s%s", indent, "", t.colourise(truncate(turn.Ending+": "+turn.Error, t.Width-indent), text.FgRed))
	}
}

func (t *turnTable) noteDay(day string) {
	if day != t.day {
		t.Say("%s", t.faint(day))
	}
	t.day = day
}

func (t *turnTable) refusals(indent int, all []query.Refusal) {
	unexplained := 0
	for _, r := range all {
		lead := fmt.Sprintf("%*s%s  ", indent, "", t.faint(idPrefix(r.Event, shortEventID)))
		room := t.Width - indent - shortEventID - 2
		if r.Reason != "" {
			t.hanging(lead, refusedBy(r.By)+" "+truncate(r.Call, room/3)+`, saying "`+r.Reason+`"`, text.FgYellow)
			continue
		}
		unexplained++
		if unexplained <= maxRefusalLines {
			t.Say("%s%s", lead, t.colourise(truncate(refusedBy(r.By)+" "+r.Call, room), text.FgYellow))
		}
	}
}

// refusedBy says who refused a call, where that is known.
func refusedBy(denier contracts.Denier) string {
	if denier == "" {
		return "refused"
	}
	return "a " + Line(string(denier)) + " refused"
}

func (t *turnTable) ending(ending string) string {
	switch contracts.State(ending) {
	case contracts.StateFailed, contracts.StateStopped:
		return t.colourise(ending, text.FgRed)
	case contracts.StateInterrupted:
		return t.colourise(ending, text.FgYellow)
	}
	return t.faint(Line(unusualEnding(ending)))
}

// unusualEnding returns a turn's ending, or "" if the agent finished or the record does not say.
func unusualEnding(ending string) string {
	if state := contracts.State(ending); state == contracts.StateCompleted || state == contracts.StateUnknown {
		return ""
	}
	return ending
}

// padded makes a text a line of exactly a width.
func padded(s string, width int) string {
	return text.Pad(truncate(s, width), width, ' ')
}
