package render

import (
	"cmp"
	"fmt"
	"path"

	"github.com/ebo/ebo/contracts"
)

// An agent reads a list a page at a time, so each of these lines stands by itself, without a table's header.

// AttemptLine writes an attempt on one line, with the observation that the list is sorted by, if it is sorted by one.
func (p *Printer) AttemptLine(row *contracts.Attempt, sortKey string) {
	o := row.Observations
	place := "unknown repository"
	if row.Repository != nil {
		place = *row.Repository
	} else if row.Project != nil {
		place = path.Base(*row.Project)
	}
	if row.Branch != nil {
		place += " on " + *row.Branch
	}
	numbers := fmt.Sprintf("turns %s, calls %s, failed %s, cost %s", formatAmount(o[contracts.Turns], ""),
		formatAmount(o[contracts.ToolCalls], ""), formatAmount(o[contracts.ToolFailures], ""), formatAmount(o[contracts.EstimatedCost], "USD"))
	isShown := map[string]bool{contracts.Turns: true, contracts.ToolCalls: true, contracts.ToolFailures: true, contracts.EstimatedCost: true}
	if sorted, isObservation := o[sortKey]; isObservation && !isShown[sortKey] {
		numbers += ", " + Line(sortKey) + " " + formatExact(sorted, "")
	}
	cells := []string{
		idPrefix(row.ID, shortID), formatTime(row.Started, minuteLayout), truncate(row.Harness, 16), truncate(place, 80),
		unusualState(row), numbers, truncate(cmp.Or(row.Title, contracts.OrEmpty(row.Task)), 100),
	}
	p.Say("%s", joinGiven("  ", cells...))
}

// IsStep reports whether an event is listed among a turn's steps. Those that only count tokens, or repeat a call, are not.
func IsStep(e *contracts.Event) bool {
	switch e.Kind {
	case contracts.KindReasoning, contracts.KindResponse, contracts.KindUsage, contracts.KindTotal, contracts.KindCost, contracts.KindProgress,
		contracts.KindInjection, contracts.KindStart, contracts.KindNotice, contracts.KindMeasure, contracts.KindFileChange:
		return false
	}
	return true
}

// Step writes a step of a turn on one line. A message or a failure gets more room than the rest.
func (p *Printer) Step(e *contracts.Event) {
	line := *p
	switch {
	case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply:
		line.Width *= 4
	case e.Status.Failure():
		line.Width *= 2
	}
	line.event(e, eventSummary(e))
}
