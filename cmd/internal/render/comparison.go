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

const share = "share"

// measured writes a value of a measure.
func measured(value *float64, unit string) string {
	switch {
	case value == nil:
		return "n/a"
	case unit == share:
		return percent(value)
	case *value < 0:
		return "-" + quantity(-*value, unit)
	}
	return quantity(*value, unit)
}

// signed writes a difference. That of two shares is in points.
func signed(value float64, unit string) string {
	size := strings.TrimSuffix(measured(new(math.Abs(value)), unit), "%")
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
	case share:
		return " points"
	case "USD", "seconds", "as recorded":
		return ""
	}
	return " " + unit
}

// headline says in a sentence or two what a comparison comes to.
func headline(r *query.Comparison) []string {
	if r.Difference == nil && r.HasLowerBounds() {
		return []string{r.Measure + " is unavailable: some attempts have only a lower bound, and what they lack could explain a difference."}
	}
	if r.Difference == nil {
		return []string{r.Measure + " is unavailable: nothing on one side can be compared with the other."}
	}
	first := fmt.Sprintf("%s, right minus left: %s%s", r.Measure, signed(*r.Difference, r.Unit), differenceUnit(r.Unit))
	if r.Interval != nil {
		first += fmt.Sprintf(" (95%% interval %s to %s)", signed(r.Interval[0], r.Unit), signed(r.Interval[1], r.Unit))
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
	if r.Unit != share {
		sides.headers = append(sides.headers, ">median (quartiles)")
	}
	if r.Matched {
		sides.headers = append(sides.headers, ">pooled, unmatched")
	}
	if r.HasLowerBounds() {
		sides.headers = append(sides.headers, ">lower bounds", ">mean with them")
	}
	for i, side := range []query.Side{r.Left, r.Right} {
		cells := []string{[]string{"left", "right"}[i], escape(fit(side.Name, 60)), humanize.Comma(int64(side.Attempts)), measured(side.Mean, r.Unit)}
		if r.Unit != share {
			cells = append(cells, quartiles(side.Spread, r.Unit))
		}
		if r.Matched {
			cells = append(cells, measured(side.Pooled, r.Unit))
		}
		if side.AtLeast != nil {
			cells = append(cells, humanize.Comma(int64(side.LowerBounds)), "≥"+measured(side.AtLeast, r.Unit))
		} else if r.HasLowerBounds() {
			cells = append(cells, "0", measured(side.Pooled, r.Unit))
		}
		sides.add(cells...)
	}
	pairs := &grid{headers: []string{"pairs to read", ">left", ">right", ">difference", "left attempts", "right attempts"}}
	for _, pair := range r.Divergent {
		pairs.add(escape(fit(strings.Join(pair.Key, " "), 50)), measured(&pair.Left.Value, r.Unit), measured(&pair.Right.Value, r.Unit),
			signed(pair.Difference, r.Unit), someIDs(pair.Left.Attempts), someIDs(pair.Right.Attempts))
	}
	excluded := &grid{headers: []string{">left out", "because", "such as"}}
	for _, reason := range slices.SortedFunc(maps.Keys(r.Exclusions), func(x, y string) int { return cmp.Or(r.Exclusions[y]-r.Exclusions[x], strings.Compare(x, y)) }) {
		example := ""
		if i := slices.IndexFunc(r.Excluded, func(e query.Exclusion) bool { return e.Reason == reason }); i >= 0 {
			example = short(r.Excluded[i].Attempt, shortID)
		}
		excluded.add(humanize.Comma(int64(r.Exclusions[reason])), escape(Line(reason)), example)
	}
	return slices.DeleteFunc([]*grid{sides, pairs, excluded}, func(g *grid) bool { return len(g.rows) == 0 })
}

func someIDs(ids []string) string {
	const few = 3
	var shown []string
	for _, id := range ids[:min(len(ids), few)] {
		shown = append(shown, short(id, shortID))
	}
	if len(ids) > few {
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
	for i, line := range headline(r) {
		if i == 0 {
			p.note(0, line, text.Bold)
		} else {
			p.note(0, line)
		}
	}
	p.Say("")
	p.tablesAndNotes(comparisonGrids(r, verbatim), comparisonNotes(r))
}

// ComparisonMarkdown is like [Printer.Comparison], for a pull request or a page.
func (p *Printer) ComparisonMarkdown(r *query.Comparison) {
	markdown(p.Out, nil, headline(r))
	p.Say("")
	markdown(p.Out, comparisonGrids(r, escapeMarkdown), comparisonNotes(r))
}

// Eligibility writes what a gate made of two candidates.
func (p *Printer) Eligibility(status contracts.Eligibility, candidates [2]string, reasons []contracts.Objection) {
	p.Say("%s: %s and %s", p.bold(Line(string(status))), Line(candidates[0]), Line(candidates[1]))
	for _, reason := range reasons {
		p.note(2, reason.Code+": "+reason.Detail)
	}
}
