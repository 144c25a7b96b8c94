package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// maxGapNotes is how many reasons for gaps a report names.
const maxGapNotes = 5

// atLeast explains the mark of a lower bound.
const atLeast = "≥ means at least."

// notes says all that the numbers leave out.
func (r reportView) notes() (notes []string) {
	columns := r.columns()
	if !r.OfCalls() && !r.hasBucketCosts() {
		columns = append(columns, bucketColumns(prices.Bucket.Tokens)...)
	}
	var lacking []string
	for _, c := range columns {
		if o := r.Total.Observations[c.name]; o.Lacking > 0 && !c.rate {
			lacking = append(lacking, fmt.Sprintf("%s %s", c.header, humanize.Comma(int64(o.Lacking))))
		}
	}
	if len(lacking) > 0 {
		notes = append(notes, atLeast+" How many attempts lack all or part of a figure: "+strings.Join(lacking, ", ")+".")
	}
	return slices.Concat(notes, r.gapNotes(columns), r.scopeNotes(), r.uncheckedNotes())
}

// mainGapNote explains the marks of a brief report, by the most important figure that is not exact.
func (r reportView) mainGapNote() []string {
	for _, figure := range []struct{ name, noun string }{
		{contracts.EstimatedCost, "cost"}, {contracts.ToolCalls, "number of calls"}, {contracts.ToolFailures, "number of failed calls"},
	} {
		m := r.Total.Observations[figure.name]
		if m == nil || m.Lacking == 0 {
			continue
		}
		note := fmt.Sprintf("%s The %s of %s is not fully known", atLeast, figure.noun, Count(m.Lacking, "attempt"))
		switch reasons := m.Gaps().Reasons(); {
		case len(reasons) == 0 || r.isNamedElsewhere(reasons[0]):
		case len(reasons) == 1:
			note += ", because " + reasons[0]
		default:
			note += ", most often because " + reasons[0]
		}
		return []string{note + "."}
	}
	if !r.OfCalls() && adverseTurns(r.Total).Lacking > 0 {
		return []string{atLeast + " Some records do not show enough for every rule."}
	}
	return nil
}

// isNamedElsewhere reports whether the reason for a gap is a missing price, which has a note of its own.
func (r reportView) isNamedElsewhere(reason string) bool {
	return len(r.Total.UnpricedModels) > 0 && strings.HasPrefix(reason, prices.NoPrice)
}

// gapNotes gives the most common reasons why the totals are not exact, each with its columns.
func (r reportView) gapNotes(columns []column) (notes []string) {
	attempts := query.Exclusions{}
	headers := map[string][]string{}
	for _, c := range columns {
		if c.rate {
			continue
		}
		for reason, n := range r.Total.Observations[c.name].Gaps() {
			if !r.isNamedElsewhere(reason) {
				attempts[reason] = max(attempts[reason], n)
				headers[reason] = append(headers[reason], c.header)
			}
		}
	}
	reasons := attempts.Reasons()
	for _, reason := range reasons[:min(len(reasons), maxGapNotes)] {
		notes = append(notes, fmt.Sprintf("In some attempts, %s. That affects: %s.", reason, strings.Join(headers[reason], ", ")))
	}
	return notes
}

// scopeNotes says what the totals count, and what they leave out.
func (r reportView) scopeNotes() (notes []string) {
	if note := overlapNote(r.Report); note != "" {
		notes = append(notes, note)
	}
	if note := absentCallsNote(r.Report); note != "" {
		notes = append(notes, note)
	}
	if r.Total.Superseded > 0 {
		notes = append(notes, "Not counted, because the same run was tried again: "+Count(r.Total.Superseded, "attempt")+".")
	}
	if r.OfCalls() {
		return notes
	}
	notes = slices.Concat(notes, r.priceNotes(), r.successNotes())
	rejected := 0
	for _, rate := range r.Total.Findings {
		rejected += rate.Rejected
	}
	if rejected > 0 {
		notes = append(notes, "Not counted, because reviewers rejected them: "+Count(rejected, "finding")+".")
	}
	for _, caveat := range r.Total.Caveats {
		notes = append(notes, "Read the total with care: "+caveat+".")
	}
	return notes
}

// uncheckedNotes says, for each common reason, which rules could not be applied to how many attempts.
func (r reportView) uncheckedNotes() (notes []string) {
	if r.OfCalls() {
		return nil
	}
	attempts := query.Exclusions{}
	rules := map[string][]string{}
	for _, rule := range projectors.Rules() {
		for reason, n := range r.Total.Findings[rule.ID].Exclusions {
			attempts.Add(reason, n)
			rules[reason] = append(rules[reason], fmt.Sprintf("%s (%s)", rule.ID, Count(n, "attempt")))
		}
	}
	reasons := attempts.Reasons()
	for _, reason := range reasons[:min(len(reasons), maxGapNotes)] {
		notes = append(notes, fmt.Sprintf("Not checked, because %s: %s.", reason, strings.Join(rules[reason], ", ")))
	}
	return notes
}

// absentCallsNote says how many calls the parents of absent subagents report, and is empty if they report none.
func absentCallsNote(r *report.Report) string {
	m := r.Total.Observations[contracts.AbsentSubagentCalls]
	if m == nil || m.Value == nil {
		return ""
	}
	return "Not in the totals: " + Count(int(*m.Value), "call") + " by subagents whose own records are absent."
}

// overlapNote says why the groups' attempts add up to more than the total. It is empty if they do not.
func overlapNote(r *report.Report) string {
	sum := 0
	for _, g := range r.Groups {
		sum += g.Attempts
	}
	if sum <= r.Total.Attempts {
		return ""
	}
	var dividing []string
	for _, key := range r.By {
		if key == "model" || slices.Contains(projectors.GroupKeys(), key) && !slices.Contains(projectors.Fields(), key) {
			dividing = append(dividing, key+"s")
		}
	}
	return fmt.Sprintf("The rows add up to more than %s, because one with several %s counts under each. Nothing else counts twice.",
		Count(r.Total.Attempts, "attempt"), strings.Join(dividing, " or "))
}
