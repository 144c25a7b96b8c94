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
	maxWorkWidth = 52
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
		t.workWidth = max(t.workWidth, min(len(turn.Work), maxWorkWidth))
		t.costWidth = max(t.costWidth, text.StringWidth(formatExact(turn.Cost, "USD")))
		t.endingWidth = max(t.endingWidth, len(turn.Ending))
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
			p.note(0, leftOut(r), text.FgCyan)
		}
	}
	if cost := s.UndividedCost; cost != nil {
		p.note(0, formatExact(*cost, "USD")+" is known only for several turns together, and is in no line above.", text.Faint)
	}
	if reply := s.Turns[len(s.Turns)-1].Reply; reply != "" && s.Turns[len(s.Turns)-1].Number == lastTurn(s) {
		p.heading("Last reply")
		p.note(0, reply)
	}
}

func lastTurn(s *inspect.Summary) int {
	last := s.Turns[len(s.Turns)-1].Number
	if s.LeftOut != nil {
		return max(last, s.LeftOut.Last)
	}
	return last
}

func leftOut(r *inspect.TurnRange) string {
	parts := []string{fmt.Sprintf("… %s left out: cost %s", Count(r.Last-r.First+1, "turn"), formatExact(r.Cost, "USD"))}
	if r.Interrupted > 0 {
		parts = append(parts, fmt.Sprintf("%d interrupted", r.Interrupted))
	}
	if r.Refused > 0 {
		parts = append(parts, fmt.Sprintf("%d with a refusal", r.Refused))
	}
	return strings.Join(parts, ", ") + ". A higher --limit shows more."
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
	tail := text.AlignRight.Apply(formatExact(turn.Cost, "USD"), t.costWidth) + "  " + t.ending(turn.Ending)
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
			t.hanging(lead, "refused "+truncate(r.Call, room/3)+`, saying "`+r.Reason+`"`, text.FgYellow)
			continue
		}
		unexplained++
		if unexplained <= maxRefusalLines {
			t.Say("%s%s", lead, t.colourise(truncate("refused "+r.Call, room), text.FgYellow))
		}
	}
}

func (t *turnTable) ending(ending string) string {
	switch contracts.State(ending) {
	case contracts.StateFailed, contracts.StateStopped:
		return t.colourise(ending, text.FgRed)
	case contracts.StateInterrupted:
		return t.colourise(ending, text.FgYellow)
	}
	return t.faint(Line(ending))
}

// padded makes a text a line of exactly a width.
func padded(s string, width int) string {
	return text.Pad(truncate(s, width), width, ' ')
}
