package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
)

// EventList writes events a line at a time, with a heading whenever the attempt changes.
type EventList struct {
	*Printer
	attempt string
}

// Add writes an event.
func (l *EventList) Add(e *contracts.Event) {
	if e.Attempt != l.attempt {
		if l.attempt != "" {
			l.Say("")
		}
		l.attempt = e.Attempt
		l.Say("%s  %s  %s", l.bold("attempt "+idPrefix(e.Attempt, shortID)), Line(e.Harness), formatTime(e.Time, time.DateOnly))
	}
	l.event(e, eventSummary(e))
}

func (p *Printer) event(e *contracts.Event, description string) {
	const (
		timeWidth, kindWidth = 8, 14
		prefixWidth          = shortEventID + 2 + timeWidth + 2 + kindWidth + 2
	)
	kind := fmt.Sprintf("%-*s", kindWidth, e.Kind)
	switch {
	case e.Status.Failure() || e.Kind == contracts.KindProviderError:
		kind = p.colourise(kind, text.FgRed)
	case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply:
		kind = p.bold(kind)
	}
	if e.Agent != "" {
		description = "↳ " + description
	}
	line := fmt.Sprintf("%s  %-8s  %s  %s", p.faint(idPrefix(e.ID, shortEventID)), formatTime(e.Time, time.TimeOnly),
		kind, truncate(description, p.Width-prefixWidth))
	p.Say("%s", strings.TrimRight(line, " "))
}

func eventSummary(e *contracts.Event) string {
	var parts []string
	switch e.Kind {
	case contracts.KindCall:
		parts = []string{e.Tool + ":", cmp.Or(e.Command, e.Path, changedPaths(e), e.Text)}
		if e.Action == contracts.ActionScreen && e.Name != "" {
			parts = []string{e.Tool + " (" + e.Name + ")" + prefixed(": ", e.Text)}
		}
	case contracts.KindResult:
		parts = []string{e.Tool, string(e.Status)}
		if e.Exit.N != 0 {
			parts = append(parts, fmt.Sprintf("(exit %d)", e.Exit.N))
		}
		if e.Text != "" {
			parts = append(parts, "·", e.Text)
		}
	case contracts.KindCheck:
		verdict := map[contracts.Status]string{"": "with an unknown result", contracts.StatusOK: "passed"}[e.Status]
		parts = []string{e.Name, cmp.Or(verdict, string(e.Status)) + ":", cmp.Or(e.Command, e.Text)}
	case contracts.KindPermissionRequest:
		parts = []string{e.Name, e.Tool, e.Command}
		if why := cmp.Or(e.Reason, e.Text); why != "" {
			parts = append(parts, "·", why)
		}
	case contracts.KindDenial:
		parts = []string{e.Tool, "refused"}
		if e.DeniedBy != "" {
			parts = append(parts, "by a", string(e.DeniedBy))
		}
		if e.Reason != "" {
			parts = append(parts, "·", e.Reason)
		}
	case contracts.KindFileChange:
		for _, change := range e.Changes {
			parts = append(parts, string(change.Op), change.Path)
		}
	case contracts.KindResponse, contracts.KindUsage, contracts.KindTotal:
		parts = []string{e.Model, formatTokens(e.Usage.Context()), "in,", formatTokens(e.Usage.Output), "out"}
		if e.Usage.NotFinal {
			parts[3] = "≥" + parts[3]
		}
		if e.Cost != nil && e.Cost.Value != nil {
			parts[4] = "out, " + formatAmount(*e.Cost, "USD")
		}
	case contracts.KindReturn:
		parts = []string{e.Child, string(e.Status), e.Text}
		if e.Value != nil {
			parts = append(parts, "after", Count(int(*e.Value), "call"))
		}
	case contracts.KindNotice:
		parts = []string{e.Name, e.Text}
	case contracts.KindCost:
		parts = []string{e.Model, formatExact(contracts.Observation{Value: e.Value}, "USD")}
	case contracts.KindProcess:
		// The text says how the process ended. A clean exit has no state.
		parts = []string{e.Text}
		if e.State == contracts.StateRunning {
			parts = []string{"started:", e.Text}
		}
	default:
		parts = []string{e.Name, e.Tool, e.Child, string(e.State), string(e.Cause), string(e.Status), e.Text}
		if e.Value != nil {
			parts = append(parts, fmt.Sprint(*e.Value))
		}
	}
	return strings.Join(parts, " ")
}

func changedPaths(e *contracts.Event) string {
	var paths []string
	for _, change := range e.Changes {
		paths = append(paths, change.Path)
	}
	return strings.Join(paths, ", ")
}

func formatTokens(count contracts.Count) string {
	if !count.Known {
		return unknown
	}
	return formatAmount(contracts.Exactly(float64(count.N)), "tokens")
}
