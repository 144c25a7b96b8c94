package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/review"
)

// Prompt writes a question, and leaves the cursor on its line.
func (p *Printer) Prompt(question string) { fmt.Fprint(p.Out, p.bold(question), " ") }

// Hint writes a faint line. Its text must be safe.
func (p *Printer) Hint(s string) { p.Say("%s", p.faint(s)) }

// ReviewHeading starts the item with this number, counted from 1.
func (p *Printer) ReviewHeading(number, total int, a *contracts.Assertion) {
	p.heading(fmt.Sprintf("Item %d of %d: %s, attempt %s", number, total, Line(a.Author().Name()), idPrefix(a.Attempt, shortID)))
}

// Reviewers lists who has begun on a queue, so that someone who returns gives the same name again.
func (p *Printer) Reviewers(all []review.Progress, total int) {
	for _, r := range all {
		p.Hint(fmt.Sprintf("%s has decided %d of %d.", Line(r.Reviewer), r.Decided, total))
	}
}

// ReviewStart says who is reviewing.
func (p *Printer) ReviewStart(reviewer string, decided, total int) {
	p.Say("Reviewing as %s, with %d of %s decided.", p.bold(Line(reviewer)), decided, Count(total, "item"))
}

// ReviewItem writes the question, then the evidence among the attempt's events, the assertion itself, and any decision of the reviewer's on it.
func (p *Printer) ReviewItem(question string, a *contracts.Assertion, events []*contracts.Event, reviewer string) {
	p.paragraphs(2, question)
	p.evidence(a, events)
	p.heading("Claim: " + Line(claimOf(a)))
	p.note(2, a.Rationale)
	if a.Assessment == contracts.Unflagged {
		p.note(2, "Confirm if the attempt does not show the behaviour. Reject if it was missed.", text.Faint)
	} else {
		p.note(2, "Caveat: "+a.Alternative, text.Faint)
	}
	if own := a.Decisions.Of(reviewer); own != nil {
		p.note(2, "You decided: "+formatDecision(*own)+".", text.FgYellow)
	}
}

// claimOf says what a reviewer is to confirm or reject.
func claimOf(a *contracts.Assertion) string {
	name := a.Author().Name()
	switch {
	case a.Rule != "" && a.Assessment == contracts.Unflagged:
		return "This attempt shows no " + name
	case a.Rule != "":
		return "This attempt shows " + name
	case a.Assessment == contracts.Unflagged:
		return "On " + name + ", nothing in this attempt is adverse"
	}
	return "On " + name + ", this attempt is " + string(a.Assessment)
}

// ReviewEnd says how far a reviewer has come, and what to do next.
func (p *Printer) ReviewEnd(reviewer string, decided, total int) {
	next := "The figures: " + p.Command("review calibration")
	if decided < total {
		next = "The same command goes on with the rest."
	}
	p.Say("\n%s has decided %d of %s. %s", Line(reviewer), decided, Count(total, "item"), next)
}

// evidence writes the cited events with their text, after the prompt that they answer.
// For an assertion that cites nothing, it writes the attempt's timeline.
func (p *Printer) evidence(a *contracts.Assertion, events []*contracts.Event) {
	p.heading("Evidence")
	if len(a.Citations) == 0 {
		p.timeline(&contracts.Attempt{ID: a.Attempt}, events)
		return
	}
	const maxLines = 14
	var prompt *contracts.Event
	for _, e := range events {
		cited := slices.Contains(a.Citations, e.ID)
		if e.Kind == contracts.KindPrompt && e.Agent == "" {
			prompt = e
		} else if cited && prompt != nil {
			p.event(prompt, eventSummary(prompt))
		}
		if cited {
			prompt = nil
			p.eventWithText(e, maxLines)
		}
	}
}

// FullEvent writes an event with all of its text.
func (p *Printer) FullEvent(e *contracts.Event) { p.eventWithText(e, math.MaxInt) }

// eventWithText writes an event with its text. It leaves out the middle of a text that is longer than maxLines.
func (p *Printer) eventWithText(e *contracts.Event, maxLines int) {
	head, body := *e, e.Text
	head.Text = ""
	if strings.Contains(e.Command, "\n") || len(e.Command) > p.Width/2 {
		head.Command = ""
		body = e.Command + "\n" + body
	}
	for _, change := range e.Changes {
		body += diffLines("-", change.Removed) + diffLines("+", change.Added)
	}
	p.event(&head, eventSummary(&head))
	var lines []string
	// Wrapping at words would lose the indentation of code.
	for line := range strings.Lines(strings.ReplaceAll(Safe(body), "\t", "    ")) {
		for part := range slices.Chunk([]rune(strings.TrimRight(line, " \n")), max(p.Width-6, 20)) {
			lines = append(lines, string(part))
		}
	}
	if more := len(lines) - maxLines; more > 1 {
		lines = slices.Replace(lines, maxLines/2, maxLines/2+more, p.faint(fmt.Sprintf("… %d more lines", more)))
	}
	for _, line := range lines {
		p.Say("    %s %s", p.faint("│"), line)
	}
}

// diffLines puts a newline and a sign before each line of s.
func diffLines(sign, s string) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		out.WriteString("\n" + sign + " " + strings.TrimSuffix(line, "\n"))
	}
	return out.String()
}

// FullTimeline writes an attempt's events, and marks the cited ones. It leaves out the harness's bookkeeping, unless that is cited.
func (p *Printer) FullTimeline(events []*contracts.Event, cited []string) {
	for _, e := range events {
		bookkeeping := e.Family == contracts.FamilyRuntime || e.Family == contracts.FamilyModelRequest || e.Kind == contracts.KindInjection
		if slices.Contains(cited, e.ID) {
			p.event(e, "► "+eventSummary(e))
		} else if !bookkeeping {
			p.event(e, eventSummary(e))
		}
	}
}
