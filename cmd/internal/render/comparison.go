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

// formatSize formats a difference without its sign.
func formatSize(value float64, unit string) string {
	size := math.Abs(value)
	if unit != unitShare && size >= 0.1 {
		size = math.Round(size*100) / 100
	}
	return formatMeasure(&size, unit)
}

// formatDifference formats a difference with its sign. A difference of two shares is in percentage points.
func formatDifference(value float64, unit string) string {
	size := strings.TrimSuffix(formatSize(value, unit), "%")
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

// sidesGrid has a row for each side, whose first two cells name it.
func sidesGrid(r *query.Comparison, escape func(string) string) *grid {
	sides := &grid{headers: []string{"side", "", ">attempts", ">mean"}}
	if r.Unit != unitShare {
		sides.headers = append(sides.headers, ">median (middle half)")
	}
	hasUnpaired := r.Matched && slices.ContainsFunc([]query.Side{r.Left, r.Right}, func(side query.Side) bool {
		const notable = 0.05
		return side.Pooled != nil && (side.Mean == nil || math.Abs(*side.Pooled-*side.Mean) > notable*math.Abs(*side.Mean))
	})
	if hasUnpaired {
		sides.headers = append(sides.headers, ">mean without matching")
	}
	if r.HasLowerBounds() {
		sides.headers = append(sides.headers, ">partly recorded", ">mean with those")
	}
	for i, side := range []query.Side{r.Left, r.Right} {
		cells := []string{[]string{"left", "right"}[i], escape(truncate(side.Name, 60)), humanize.Comma(int64(side.Attempts)), formatMeasure(side.Mean, r.Unit)}
		if r.Unit != unitShare {
			cells = append(cells, formatQuartiles(side.Spread, r.Unit))
		}
		if hasUnpaired {
			cells = append(cells, formatMeasure(side.Pooled, r.Unit))
		}
		if side.AtLeast != nil {
			cells = append(cells, humanize.Comma(int64(side.LowerBounds)), "≥"+formatMeasure(side.AtLeast, r.Unit))
		} else if r.HasLowerBounds() {
			cells = append(cells, "0", formatMeasure(side.Pooled, r.Unit))
		}
		sides.add(cells...)
	}
	return sides
}

func comparisonGrids(r *query.Comparison, escape func(string) string) []*grid {
	pairs := &grid{headers: []string{"pairs that differ", ">left", ">right", ">difference", "left attempts", "right attempts"}}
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
		excluded.add(humanize.Comma(int64(r.Exclusions[reason])), escape(Line(exclusionWords.Replace(reason))), example)
	}
	return slices.DeleteFunc([]*grid{sidesGrid(r, escape), pairs, excluded}, func(g *grid) bool { return len(g.rows) == 0 })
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

const noCause = "A difference does not show its cause."

func caveatNotes(caveats []string) (notes []string) {
	for _, caveat := range caveats {
		notes = append(notes, "Caveat: "+caveat+".")
	}
	return notes
}

func comparisonNotes(r *query.Comparison) []string {
	// The answer has said it if there is too little for an interval.
	notes := caveatNotes(slices.DeleteFunc(slices.Clone(r.Caveats), func(caveat string) bool {
		return !showsInterval(r) && strings.Contains(caveat, " interval ")
	}))
	if r.Direction == query.DirectionHigher || r.Direction == query.DirectionLower {
		notes = append(notes, noCause)
	}
	return notes
}

// comparisonAdvice names the flags that would show more.
func comparisonAdvice(r *query.Comparison) (notes []string) {
	if r.Unreviewed > 0 {
		notes = append(notes, fmt.Sprintf("--proposed also counts the %s that nobody has reviewed.", Count(r.Unreviewed, "proposal")))
	}
	if r.Difference == nil && r.HasLowerBounds() {
		notes = append(notes, "Without --measure, the usual measures are compared as far as they were recorded.")
	}
	if more := r.Higher + r.Lower - len(r.Divergent); more > 0 {
		notes = append(notes, fmt.Sprintf("--json lists the other %s, and every attempt that was left out.", Count(more, "differing pair")))
	}
	for reason := range r.Exclusions {
		if strings.HasPrefix(reason, "ambiguous") {
			notes = append(notes, "Where a side has several attempts, label their trials, match by more keys, filter by revision, or use --attempts latest for retries.")
			break
		}
	}
	return notes
}

// Comparison writes a comparison, with the pairs to read and what it leaves out.
func (p *Printer) Comparison(r *query.Comparison) {
	for i, line := range comparisonAnswer(r) {
		if i == 0 {
			p.note(0, line, text.Bold)
		} else {
			p.note(0, line)
		}
	}
	p.Say("")
	p.tablesAndNotes(comparisonGrids(r, noEscape), append(comparisonNotes(r), comparisonAdvice(r)...))
}

// ComparisonMarkdown is like [Printer.Comparison], for a pull request or a page.
func (p *Printer) ComparisonMarkdown(r *query.Comparison) {
	markdown(p.Out, nil, comparisonAnswer(r))
	p.Say("")
	markdown(p.Out, comparisonGrids(r, escapeMarkdown), append(comparisonNotes(r), comparisonAdvice(r)...))
}

var eligibilityWords = map[contracts.Eligibility]string{
	contracts.Eligible: "can be compared.", contracts.EligibleWithCaveats: "can be compared, with caveats:", contracts.Ineligible: "cannot be compared:",
}

// Eligibility writes whether two candidates may be compared, and the reasons.
func (p *Printer) Eligibility(status contracts.Eligibility, candidates [2]string, reasons []contracts.Objection) {
	p.Say("%s and %s %s", Line(candidates[0]), Line(candidates[1]), p.bold(eligibilityWords[status]))
	for _, reason := range reasons {
		p.note(2, exclusionWords.Replace(reason.Detail))
	}
}
