package render

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// reportView lays a report out as tables and notes.
type reportView struct{ *report.Report }

// column is a column of the table of totals. It shows an observation or, if rate is set, that observation's rate.
type column struct {
	header, name string
	rate         bool
}

var (
	callsColumn       = column{"calls", contracts.ToolCalls, false}
	failedColumn      = column{"failed", contracts.ToolFailures, false}
	failureRateColumn = column{"rate", contracts.ToolFailures, true}
)

func (r reportView) columns() []column {
	calls := []column{callsColumn, failedColumn, failureRateColumn}
	if r.OfCalls() {
		return append(calls, column{"repeated", contracts.RepeatedCalls, false})
	}
	calls = append(calls, column{"requests", contracts.ModelRequests, false})
	if r.hasBucketCosts() {
		calls = append(calls, bucketColumns(prices.Bucket.Cost)...)
	}
	return append(calls, estimateColumn)
}

func (c column) of(g *query.Group) string {
	m := g.Observations[c.name]
	if rate := g.Rates[c.name]; c.rate && m.Value != nil {
		return lowerBoundMark(contracts.Observation{Lacking: rate.Lacking}) + formatPercent(rate.Value)
	}
	return formatAmount(m.Observation, m.Unit)
}

func noEscape(s string) string { return s }

// keys returns the cells that name a group, escaped for the output format.
func (r reportView) keys(g *query.Group, escape func(string) string) []string {
	keys := make([]string, len(r.By))
	for i, key := range r.By {
		if g != r.Total {
			keys[i] = escape(orUnknown(g.Key[key]))
		} else if i == 0 {
			keys[i] = "total"
		}
	}
	return keys
}

// grids returns the report's tables, without those that would have nothing to show.
func (r reportView) grids(escape func(string) string) []*grid {
	headers := []string{"attempts"}
	for _, c := range r.columns() {
		headers = append(headers, c.header)
	}
	if r.OfCalls() {
		headers = append(headers, "95% interval of the rate")
	}
	totals := r.byGroup("Totals", escape, headers, func(g *query.Group) []string {
		cells := []string{humanize.Comma(int64(g.Attempts))}
		for _, c := range r.columns() {
			cells = append(cells, c.of(g))
		}
		if r.OfCalls() {
			cells = append(cells, formatInterval(g.Rates[contracts.ToolFailures].Interval))
		}
		return cells
	})
	if r.OfCalls() {
		return []*grid{totals}
	}
	all := []*grid{totals, r.tokens(escape), r.spreads(escape), r.success(escape), r.findings(escape), r.behaviours(escape)}
	return slices.DeleteFunc(all, func(g *grid) bool { return g == nil })
}

func (r reportView) tokens(escape func(string) string) *grid {
	headers, columns := []string{"test runs"}, []column{{name: contracts.TestRuns}}
	for _, c := range bucketColumns(prices.Bucket.Tokens) {
		headers, columns = append(headers, c.header+" tokens"), append(columns, c)
	}
	return r.byGroup("Test runs and tokens", escape, headers, func(g *query.Group) (cells []string) {
		for _, c := range columns {
			cells = append(cells, c.of(g))
		}
		return cells
	})
}

// byGroup returns a table of numbers with a row for each group.
func (r reportView) byGroup(title string, escape func(string) string, headers []string, cells func(*query.Group) []string) *grid {
	table := &grid{title: title}
	for _, key := range r.By {
		// A key that starts with ">" must not be taken for a column of numbers.
		table.headers = append(table.headers, escape(strings.TrimLeft(Line(key), ">")))
	}
	for _, header := range headers {
		table.headers = append(table.headers, ">"+header)
	}
	for _, g := range r.Groups {
		table.add(append(r.keys(g, escape), cells(g)...)...)
	}
	if len(r.Groups) != 1 || r.Omitted > 0 {
		table.footer = append(r.keys(r.Total, escape), cells(r.Total)...)
	}
	return table
}

func (r reportView) findings(escape func(string) string) *grid {
	const maxGroupColumns = 6
	g := &grid{title: "Findings", headers: []string{"turns with it / where it could happen"}}
	groups := []*query.Group{r.Total}
	if len(r.Groups) > 1 && len(r.Groups) <= maxGroupColumns {
		groups = append(slices.Clone(r.Groups), r.Total)
	}
	for _, group := range groups {
		g.headers = append(g.headers, ">"+strings.Join(r.keys(group, func(key string) string { return escape(truncate(key, 20)) }), " "))
	}
	g.headers = append(g.headers, ">rate", ">95% interval")
	for _, rule := range projectors.Rules() {
		cells := []string{rule.ID}
		for _, group := range groups {
			cells = append(cells, formatFraction(&group.Findings[rule.ID].Rate))
		}
		total := r.Total.Findings[rule.ID]
		g.add(append(cells, formatPercent(total.Value), formatInterval(total.Interval))...)
	}
	return g
}

// Report writes all of a report's tables and notes. A limit above zero is the most groups to list.
func (p *Printer) Report(r *report.Report, limit int) {
	view, leftOut := reportView{r}.withShortKeys().ranked(limit)
	p.reportHeadline(view)
	p.tablesAndNotes(view.grids(noEscape), view.notes())
	p.groupsLeftOut(leftOut)
}

func (p *Printer) tablesAndNotes(grids []*grid, notes []string) {
	for i, g := range grids {
		if i > 0 {
			p.Say("")
		}
		p.table(g)
	}
	for i, note := range notes {
		if i == 0 {
			p.Say("")
		}
		p.note(0, note, text.Faint)
	}
}
