package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts/query"
)

// RateComparison writes what stands out between two sides, and the table of their rates.
func (p *Printer) RateComparison(r *query.RateComparison) {
	p.note(0, r.Summary, text.Bold)
	p.Say("")
	p.tablesAndNotes(rateGrids(r, noEscape), rateNotes(r))
}

// RateComparisonMarkdown is like [Printer.RateComparison], for a pull request or a page.
func (p *Printer) RateComparisonMarkdown(r *query.RateComparison) {
	markdown(p.Out, nil, []string{r.Summary})
	p.Say("")
	markdown(p.Out, rateGrids(r, escapeMarkdown), rateNotes(r))
}

// isShown reports whether a rate has a row in the table. One that is zero or unknown on both sides has none.
func isShown(m *query.ComparedRate) bool {
	return m.Left.Numerator+m.Right.Numerator > 0 || m.Per == "attempt" && m.Difference != nil
}

// RateRow is a row of the table of the usual measures.
type RateRow struct{ Measure, Title, Left, Right, Difference, Interval, Verdict string }

func rateRows(r *query.RateComparison) (rows []RateRow) {
	for _, m := range r.Measures {
		if !isShown(m) {
			continue
		}
		row := RateRow{Measure: m.Measure, Title: m.Title, Left: formatSideRate(m.Left, m.Unit), Right: formatSideRate(m.Right, m.Unit), Verdict: formatDirection(m)}
		if m.Difference != nil {
			row.Difference = formatRateDifference(*m.Difference, m.Unit)
		}
		if m.Interval != nil && m.Direction != query.DirectionTooFew {
			row.Interval = formatRateDifference(m.Interval[0], m.Unit) + " to " + formatRateDifference(m.Interval[1], m.Unit)
		}
		rows = append(rows, row)
	}
	return rows
}

func rateGrids(r *query.RateComparison, escape func(string) string) []*grid {
	sides := &grid{headers: []string{"side", "", ">attempts"}}
	sides.add("left", escape(truncate(r.Left.Name, 60)), strconv.Itoa(r.Left.Attempts))
	sides.add("right", escape(truncate(r.Right.Name, 60)), strconv.Itoa(r.Right.Attempts))
	rates := &grid{headers: []string{"measure", ">left", ">right", ">difference", ">95% interval", "right is"}}
	for _, row := range rateRows(r) {
		rates.add(row.Title, row.Left, row.Right, row.Difference, row.Interval, row.Verdict)
	}
	if len(rates.rows) == 0 {
		return []*grid{sides}
	}
	return []*grid{sides, rates}
}

// formatRate is like formatMeasure, with the digits that a small rate needs.
func formatRate(value float64, unit string) string {
	switch {
	case unit == unitShare:
		return fmt.Sprintf("%.2f%%", 100*value)
	case unit == "calls":
		return fmt.Sprintf("%.2f", value)
	case unit == "USD" && value < 10:
		return fmt.Sprintf("$%.3f", value)
	}
	return formatQuantity(value, unit)
}

func formatRateDifference(value float64, unit string) string {
	size := strings.TrimSuffix(formatRate(math.Abs(value), unit), "%")
	switch {
	case value < 0:
		return "-" + size
	case value > 0:
		return "+" + size
	}
	return size
}

func formatSideRate(s query.SideRate, unit string) string {
	switch {
	case s.Value == nil:
		return unknown
	case s.Lacking > 0:
		return "≥" + formatRate(*s.Value, unit)
	}
	return formatRate(*s.Value, unit)
}

func formatDirection(m *query.ComparedRate) string {
	switch {
	case m.OnlyAsRecorded:
		return string(m.Direction) + ", as far as recorded"
	case m.Direction == query.DirectionTooFew:
		return "(too few to tell)"
	case m.Direction == query.DirectionHigher || m.Direction == query.DirectionLower:
		return string(m.Direction)
	}
	return ""
}

func rateNotes(r *query.RateComparison) (notes []string) {
	notes = caveatNotes(r.Caveats)
	for _, reason := range r.Exclusions.Reasons() {
		notes = append(notes, fmt.Sprintf("Left out: %s, as %s.", Count(r.Exclusions[reason], "attempt"), exclusionWords.Replace(reason)))
	}
	var (
		never   []string
		lacking *query.ComparedRate
	)
	for _, m := range r.Measures {
		if !isShown(m) && m.Difference != nil {
			never = append(never, m.Measure)
		}
		if lacking == nil && isShown(m) && m.Left.Lacking+m.Right.Lacking > 0 {
			lacking = m
		}
	}
	if lacking != nil {
		reason := lacking.Left.Reason
		if lacking.Right.Lacking > lacking.Left.Lacking {
			reason = lacking.Right.Reason
		}
		notes = append(notes, fmt.Sprintf("≥ means at least. Of %s, only a part is recorded for %d of %d attempts on the left and "+
			"%d of %d on the right, mostly because %s.",
			lacking.Title, lacking.Left.Lacking, lacking.Left.Attempts, lacking.Right.Lacking, lacking.Right.Attempts, reason))
	}
	if len(never) > 0 {
		notes = append(notes, "None recorded on either side: "+strings.Join(never, ", ")+".")
	}
	if r.Left.Attempts > 0 && r.Right.Attempts > 0 {
		notes = append(notes, noCause+" About one measure in twenty stands out by chance. Shares differ in percentage points, "+
			"and that of a finding is among the turns that its rule could flag.")
	}
	return notes
}
