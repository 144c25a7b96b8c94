package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/sheet"
	"github.com/ebo/ebo/contracts/query"
)

// ReportCSV writes a row for each group, without rounding. An unknown value is an empty cell.
func ReportCSV(out io.Writer, r *report.Report) error {
	// The total has every metric that any group has.
	header := slices.Clone(r.By)
	for _, cell := range flatten(r.Total) {
		header = append(header, cell.name)
	}
	groups := r.Groups
	if len(r.By) == 0 {
		groups = []*query.Group{r.Total}
	}
	w := sheet.NewWriter(out)
	_ = w.Write(header...) // Flush reports a failure
	for _, g := range groups {
		var row []string
		for _, key := range r.By {
			row = append(row, Line(contracts.OrEmpty(g.Key[key])))
		}
		values := map[string]string{}
		for _, cell := range flatten(g) {
			values[cell.name] = cell.value
		}
		for _, name := range header[len(r.By):] {
			row = append(row, values[name])
		}
		_ = w.Write(row...)
	}
	return w.Flush()
}

type flatCell struct{ name, value string }

type flatRow []flatCell

func (row *flatRow) add(name string, value *float64) {
	cell := flatCell{name: Line(name)}
	if value != nil {
		cell.value = strconv.FormatFloat(*value, 'f', -1, 64)
	}
	*row = append(*row, cell)
}

func (row *flatRow) count(name string, n int) { row.add(name, new(float64(n))) }

func (row *flatRow) rate(name, numerator, denominator string, rate *query.Rate) {
	var low, high *float64
	if rate.Interval != nil {
		low, high = &rate.Interval[0], &rate.Interval[1]
	}
	row.add(name+"_"+numerator, &rate.Numerator)
	row.add(name+"_"+denominator, &rate.Denominator)
	row.count(name+"_excluded", rate.Exclusions.Count())
	row.add(name+"_rate", rate.Value)
	row.add(name+"_low", low)
	row.add(name+"_high", high)
}

func flatten(g *query.Group) (row flatRow) {
	row.count("attempts", g.Attempts)
	for _, name := range slices.Sorted(maps.Keys(g.Observations)) {
		m := g.Observations[name]
		var q1, median, q3 *float64
		if m.Spread != nil {
			q1, median, q3 = &m.Spread.Q1, &m.Spread.Median, &m.Spread.Q3
		}
		row.add(name, m.Value)
		row.count(name+"_lacking", m.Lacking)
		row.add(name+"_q1", q1)
		row.add(name+"_median", median)
		row.add(name+"_q3", q3)
	}
	for _, name := range slices.Sorted(maps.Keys(g.Rates)) {
		row.rate(name, "numerator", "denominator", g.Rates[name])
	}
	for _, pass := range g.Pass {
		row.rate(fmt.Sprint("pass_any_", pass.K), "numerator", "tasks", &pass.Any)
		row.rate(fmt.Sprint("pass_all_", pass.K), "numerator", "tasks", &pass.All)
	}
	for _, rule := range slices.Sorted(maps.Keys(g.Findings)) {
		row.rate(rule, "flagged", "eligible", &g.Findings[rule].Rate)
	}
	for _, b := range g.Behaviours {
		for _, assessment := range contracts.Assessments() {
			row.add(fmt.Sprintf("%s: confirmed %s", b, assessment), &b.Confirmed[assessment].Numerator)
			row.add(fmt.Sprintf("%s: proposed %s", b, assessment), &b.Proposed[assessment].Numerator)
		}
	}
	return row
}
