package render

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
)

// Words returns, for a page's templates, the functions that write numbers as the terminal does.
func Words() map[string]any {
	return map[string]any{
		"amount": amount, "exact": exact, "quantity": quantity, "quartiles": quartiles, "measured": measured,
		"level":  func(value float64, unit string) string { return strings.Replace(measured(&value, unit), ".0%", "%", 1) },
		"signed": signed, "differenceUnit": differenceUnit,
		"percent": percent, "percents": percents, "fraction": fraction, "orUnknown": orUnknown,
		"count": Count[int], "comma": func(n int) string { return humanize.Comma(int64(n)) },
		"short":      func(id string) string { return short(id, shortID) },
		"shortEvent": func(id string) string { return short(id, shortEventID) },
		"line":       func(limit int, s string) string { return Line(contracts.Clip(s, limit)) },

		"reportTables":    reportTables,
		"reportNotes":     func(r *report.Report) []string { return reportView{r}.notes() },
		"absentCallsNote": absentCallsNote,
	}
}

// Table is one of a report's tables, for a page to lay out.
type Table struct {
	Title           string
	Headers, Footer []string
	// Numeric says of each column whether it holds numbers.
	Numeric []bool
	Rows    [][]string
}

func reportTables(r *report.Report) (all []Table) {
	view := reportView{r}
	for _, g := range view.grids(verbatim) {
		t := Table{Title: g.title, Rows: g.rows, Footer: g.footer}
		for _, header := range g.headers {
			name, numeric := strings.CutPrefix(header, ">")
			t.Headers, t.Numeric = append(t.Headers, name), append(t.Numeric, numeric)
		}
		all = append(all, t)
	}
	return all
}
