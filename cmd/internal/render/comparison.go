package render

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

const unitShare = "share"

// formatMeasure formats a value of a measure.
func formatMeasure(value *float64, unit string) string {
	switch {
	case value == nil:
		return "n/a"
	case unit == unitShare:
		return formatPercent(value)
	case *value < 0:
		return "-" + formatQuantity(-*value, unit)
	}
	return formatQuantity(*value, unit)
}

// formatDifference formats a difference with its sign. A difference of two shares is in percentage points.
func formatDifference(value float64, unit string) string {
	size := strings.TrimSuffix(formatMeasure(new(math.Abs(value)), unit), "%")
	switch {
	case value < 0:
		return "-" + size
	case value > 0:
		return "+" + size
	}
	return size
}

func differenceUnit(unit string) string {
	switch unit {
	case unitShare:
		return " points"
	case "USD", "seconds", "as recorded":
		return ""
	}
	return " " + unit
}

// comparisonSummary sums up a comparison in one or two lines.
func comparisonSummary(r *query.Comparison) []string {
	if r.Difference == nil && r.HasLowerBounds() {
		return []string{r.Measure + " is unavailable: some attempts have only a lower bound, and what they lack could explain a difference."}
	}
	if r.Difference == nil {
		return []string{r.Measure + " is unavailable: nothing on one side can be compared with the other."}
	}
	first := fmt.Sprintf("%s, right minus left: %s%s", r.Measure, formatDifference(*r.Difference, r.Unit), differenceUnit(r.Unit))
	if r.Interval != nil {
		first += fmt.Sprintf(" (95%% interval %s to %s)", formatDifference(r.Interval[0], r.Unit), formatDifference(r.Interval[1], r.Unit))
	}
	second := "Unmatched cohorts."
	if r.Matched {
		second = fmt.Sprintf("%s matched by %s: right is higher in %s, lower in %s, the same in %s.", Count(r.Pairs, "pair"), strings.Join(r.MatchBy, ", "),
			humanize.Comma(int64(r.Higher)), humanize.Comma(int64(r.Lower)), humanize.Comma(int64(r.Pairs-r.Higher-r.Lower)))
	}
	return []string{first, fmt.Sprintf("%s Claim: %s. Eligibility: %s.", second, r.Claim, r.Eligibility)}
}

func comparisonGrids(r *query.Comparison, escape func(string) string) []*grid {
	sides := &grid{headers: []string{"side", "", ">attempts", ">mean"}}
	if r.Unit != unitShare {
		sides.headers = append(sides.headers, ">median (quartiles)")
	}
	if r.Matched {
		sides.headers = append(sides.headers, ">pooled, unmatched")
	}
	if r.HasLowerBounds() {
		sides.headers = append(sides.headers, ">lower bounds", ">mean with them")
	}
	for i, side := range []query.Side{r.Left, r.Right} {
		cells := []string{[]string{"left", "right"}[i], escape(truncate(side.Name, 60)), humanize.Comma(int64(side.Attempts)), formatMeasure(side.Mean, r.Unit)}
		if r.Unit != unitShare {
			cells = append(cells, formatQuartiles(side.Spread, r.Unit))
		}
		if r.Matched {
			cells = append(cells, formatMeasure(side.Pooled, r.Unit))
		}
		if side.AtLeast != nil {
			cells = append(cells, humanize.Comma(int64(side.LowerBounds)), "≥"+formatMeasure(side.AtLeast, r.Unit))
		} else if r.HasLowerBounds() {
			cells = append(cells, "0", formatMeasure(side.Pooled, r.Unit))
		}
		sides.add(cells...)
	}
	pairs := &grid{headers: []string{"pairs to read", ">left", ">right", ">difference", "left attempts", "right attempts"}}
	for _, pair := range r.Divergent {
		pairs.add(escape(truncate(strings.Join(pair.Key, " "), 50)), formatMeasure(&pair.Left.Value, r.Unit), formatMeasure(&pair.Right.Value, r.Unit),
			formatDifference(pair.Difference, r.Unit), firstIDs(pair.Left.Attempts), firstIDs(pair.Right.Attempts))
	}
	excluded := &grid{headers: []string{">left out", "because", "such as"}}
	mostCommonFirst := func(x, y string) int { return cmp.Or(r.Exclusions[y]-r.Exclusions[x], strings.Compare(x, y)) }
	for _, reason := range slices.SortedFunc(maps.Keys(r.Exclusions), mostCommonFirst) {
		example := ""
		if i := slices.IndexFunc(r.Excluded, func(e query.Exclusion) bool { return e.Reason == reason }); i >= 0 {
			example = idPrefix(r.Excluded[i].Attempt, shortID)
		}
		excluded.add(humanize.Comma(int64(r.Exclusions[reason])), escape(Line(reason)), example)
	}
	return slices.DeleteFunc([]*grid{sides, pairs, excluded}, func(g *grid) bool { return len(g.rows) == 0 })
}

func firstIDs(ids []string) string {
	const maxShown = 3
	var shown []string
	for _, id := range ids[:min(len(ids), maxShown)] {
		shown = append(shown, idPrefix(id, shortID))
	}
	if len(ids) > maxShown {
		shown = append(shown, "…")
	}
	return strings.Join(shown, " ")
}

func comparisonNotes(r *query.Comparison) (notes []string) {
	for _, caveat := range r.Caveats {
		notes = append(notes, "Caveat: "+caveat+".")
	}
	if more := r.Higher + r.Lower - len(r.Divergent); more > 0 {
		notes = append(notes, fmt.Sprintf("--json lists %s, and every attempt that was left out.", Count(more, "more divergent pair")))
	}
	for reason := range r.Exclusions {
		if strings.HasPrefix(reason, "ambiguous") {
			notes = append(notes, "Where candidates are ambiguous, label their trials, match by more keys, filter by revision, or use --attempts latest for retries.")
			break
		}
	}
	if r.Difference != nil {
		notes = append(notes, "This describes these attempts. It shows neither cause nor significance.")
	}
	return notes
}

// Comparison writes a comparison, with the pairs to read and what it leaves out.
func (p *Printer) Comparison(r *query.Comparison) {
	for i, line := range comparisonSummary(r) {
		if i == 0 {
			p.note(0, line, text.Bold)
		} else {
			p.note(0, line)
		}
	}
	p.Say("")
	p.tablesAndNotes(comparisonGrids(r, noEscape), comparisonNotes(r))
}

// ComparisonMarkdown is like [Printer.Comparison], for a pull request or a page.
func (p *Printer) ComparisonMarkdown(r *query.Comparison) {
	markdown(p.Out, nil, comparisonSummary(r))
	p.Say("")
	markdown(p.Out, comparisonGrids(r, escapeMarkdown), comparisonNotes(r))
}

// Eligibility writes whether two candidates may be compared, and the reasons.
func (p *Printer) Eligibility(status contracts.Eligibility, candidates [2]string, reasons []contracts.Objection) {
	p.Say("%s: %s and %s", p.bold(Line(string(status))), Line(candidates[0]), Line(candidates[1]))
	for _, reason := range reasons {
		p.note(2, reason.Code+": "+reason.Detail)
	}
}
