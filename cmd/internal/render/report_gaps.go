package render

import (
	"fmt"
	"strings"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
)

// maxGapNotes is how many reasons for gaps a report names.
const maxGapNotes = 5

// gapNotes gives the most common reasons why the totals are not exact, each with its columns.
func (r reportView) gapNotes(columns []column) (notes []string) {
	attempts := query.Exclusions{}
	headers := map[string][]string{}
	for _, c := range columns {
		if c.rate {
			continue
		}
		for reason, n := range r.Total.Observations[c.name].Gaps() {
			if len(r.Total.UnpricedModels) > 0 && strings.HasPrefix(reason, prices.NoPrice) {
				continue // another note names the models
			}
			attempts[reason] = max(attempts[reason], n)
			headers[reason] = append(headers[reason], c.header)
		}
	}
	reasons := attempts.Reasons()
	for _, reason := range reasons[:min(len(reasons), maxGapNotes)] {
		notes = append(notes, fmt.Sprintf("Gaps in %s: %s.", strings.Join(headers[reason], ", "), reason))
	}
	return notes
}

// absentCallsNote says how many calls the parents of absent subagents report, and is empty if they report none.
func absentCallsNote(r *report.Report) string {
	m := r.Total.Observations[contracts.AbsentSubagentCalls]
	if m == nil || m.Value == nil {
		return ""
	}
	return "Not in the totals: " + Count(int(*m.Value), "call") + " that parents report of subagents whose own records are absent."
}
