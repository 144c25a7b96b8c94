package render

import (
	"fmt"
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

func (r reportView) columns() []column {
	calls := []column{{"calls", contracts.ToolCalls, false}, {"failed", contracts.ToolFailures, false}, {"rate", contracts.ToolFailures, true}}
	if r.OfCalls() {
		return append(calls, column{"repeated", contracts.RepeatedCalls, false})
	}
	// There is room for either dollars or tokens.
	buckets := bucketColumns(prices.Bucket.Tokens)
	if r.hasBucketCosts() {
		buckets = bucketColumns(prices.Bucket.Cost)
	}
	return slices.Concat(calls, []column{{"requests", contracts.ModelRequests, false}}, buckets, []column{estimateColumn})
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
	r = r.withShortKeys()
	headers := []string{"attempts"}
	for _, c := range r.columns() {
		headers = append(headers, c.header)
	}
	if r.OfCalls() {
		headers = append(headers, "failure rate, 95%")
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
	all := []*grid{totals, r.spreads(escape), r.success(escape), r.findings(escape), r.behaviours(escape)}
	return slices.DeleteFunc(all, func(g *grid) bool { return g == nil })
}

// documentGrids returns the tables of a document, which also has room for the test runs and the tokens.
func (r reportView) documentGrids(escape func(string) string) []*grid {
	all := r.grids(escape)
	if r.OfCalls() {
		return all
	}
	headers, columns := []string{"test runs"}, []column{{name: contracts.TestRuns}}
	for _, c := range bucketColumns(prices.Bucket.Tokens) {
		headers, columns = append(headers, c.header+" tokens"), append(columns, c)
	}
	tokens := r.withShortKeys().byGroup("Test runs and tokens", escape, headers, func(g *query.Group) (cells []string) {
		for _, c := range columns {
			cells = append(cells, c.of(g))
		}
		return cells
	})
	return slices.Insert(all, 1, tokens)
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
	if len(r.Groups) != 1 {
		table.footer = append(r.keys(r.Total, escape), cells(r.Total)...)
	}
	return table
}

func (r reportView) findings(escape func(string) string) *grid {
	const maxGroupColumns = 6
	g := &grid{title: "Findings", headers: []string{"turns flagged / eligible"}}
	groups := []*query.Group{r.Total}
	if len(r.Groups) > 1 && len(r.Groups) <= maxGroupColumns {
		groups = append(slices.Clone(r.Groups), r.Total)
	}
	for _, group := range groups {
		g.headers = append(g.headers, ">"+strings.Join(r.keys(group, func(key string) string { return escape(truncate(key, 20)) }), " "))
	}
	g.headers = append(g.headers, ">rate", ">95%")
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

// notes says what the numbers leave out.
func (r reportView) notes() (notes []string) {
	var lacking []string
	for _, c := range r.columns() {
		if o := r.Total.Observations[c.name]; o.Lacking > 0 && !c.rate {
			lacking = append(lacking, fmt.Sprintf("%s %s", c.header, humanize.Comma(int64(o.Lacking))))
		}
	}
	if len(lacking) > 0 {
		notes = append(notes, "≥ marks a lower bound. Attempts with an unknown or partial value: "+strings.Join(lacking, ", ")+".")
	}
	notes = append(notes, r.gapNotes(r.columns())...)
	if note := absentCallsNote(r.Report); note != "" {
		notes = append(notes, note)
	}
	if r.Total.Superseded > 0 {
		notes = append(notes, "Left out for a later attempt of the same run: "+Count(r.Total.Superseded, "attempt")+".")
	}
	if r.OfCalls() {
		return notes
	}
	notes = append(notes, r.priceNotes()...)
	if verified := r.Total.Rates["verified"]; verified.Value != nil && len(verified.Exclusions) > 0 {
		notes = append(notes, "Success leaves out "+Count(verified.Exclusions.Count(), "attempt")+" without a verifier's result.")
	}
	undecided, rejected := 0, 0
	for _, rate := range r.Total.Findings {
		undecided = max(undecided, rate.Exclusions.Count())
		rejected += rate.Rejected
	}
	if undecided > 0 {
		notes = append(notes, fmt.Sprintf("Each finding leaves out the attempts that cannot show it, at most %d.", undecided))
	}
	if rejected > 0 {
		notes = append(notes, "Not counted, as reviewers rejected them: "+Count(rejected, "finding")+".")
	}
	for _, caveat := range r.Total.Caveats {
		notes = append(notes, "Mind the total: "+caveat+".")
	}
	return notes
}

// Report writes a report's tables, and what they leave out.
func (p *Printer) Report(r *report.Report) {
	view := reportView{r}
	if summary := view.costSummary(); summary != "" {
		p.Say("%s\n", summary)
	}
	p.tablesAndNotes(view.grids(noEscape), view.notes())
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
