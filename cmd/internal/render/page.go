package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// TemplateFuncs returns the functions with which a page's templates format numbers and reports as the terminal does.
func TemplateFuncs() map[string]any {
	return map[string]any{
		"amount": formatAmount, "exact": formatExact, "quantity": formatQuantity, "quartiles": formatQuartiles, "measured": formatMeasure,
		"level": func(value float64, unit string) string {
			return strings.Replace(formatMeasure(&value, unit), ".0%", "%", 1)
		},
		"signed": formatDifference, "differenceUnit": differenceUnit,
		"percent": formatPercent, "percents": formatInterval, "fraction": formatFraction, "orUnknown": orUnknown,
		"count": Count[int], "comma": func(n int) string { return humanize.Comma(int64(n)) },
		"short":      func(id string) string { return idPrefix(id, shortID) },
		"shortEvent": func(id string) string { return idPrefix(id, shortEventID) },
		"line":       func(limit int, s string) string { return Line(contracts.Clip(s, limit)) },

		"workOf": workOf, "costByBucket": costByBucket, "turnsLeftOut": turnsLeftOut, "refusedBy": refusedBy,

		"comparisonAnswer": comparisonAnswer, "comparisonNotes": comparisonNotes, "showsInterval": showsInterval, "sideLabel": query.SideLabel,
		"measureNoun":    func(measure string) string { return wordsOf(measure).noun },
		"sidesTable":     func(r *query.Comparison) Table { return tableOf(sidesGrid(r, noEscape)) },
		"exclusionWords": exclusionWords.Replace, "rateRows": rateRows, "rateNotes": rateNotes,

		"reviewState": reviewState, "assessmentName": assessmentName, "claimOf": claimOf, "decision": formatDecision, "sampleNews": sampleNews,
		"calibrationAnswer": calibrationAnswer, "calibrationFigures": calibrationFigures, "agreementFigures": agreementFigures,
		"reviewedCalibrations": reviewedCalibrations, "unreviewedRules": unreviewedRules,
		"calibrationNotes": calibrationNotes, "calibrationNote": func() string { return calibrationNote },

		"qualification":  func(q any) string { return qualificationInWords(contracts.Qualification(fmt.Sprint(q))) },
		"unrecordedNote": unrecordedNote, "unusualEnding": unusualEnding, "reasonFor": reasonFor, "recordCounts": recordCounts,

		"describeLanes": describeLanes, "verdictInWords": verdictInWords, "stateInWords": stateInWords,

		"reportTables":    reportTables,
		"reportNotes":     func(r *report.Report) []string { return reportView{r}.notes() },
		"costParts":       report.CostParts,
		"costNotes":       costNotes,
		"overlapNote":     overlapNote,
		"absentCallsNote": absentCallsNote,
	}
}

// Table is a table, for a page to lay out.
type Table struct {
	Title           string
	Headers, Footer []string
	// Numeric says of each column whether it holds numbers.
	Numeric []bool
	Rows    [][]string
}

func reportTables(r *report.Report) (all []Table) {
	view := reportView{r}.withShortKeys()
	for _, g := range view.grids(noEscape) {
		all = append(all, tableOf(g))
	}
	return all
}

func tableOf(g *grid) Table {
	t := Table{Title: g.title, Rows: g.rows, Footer: g.footer}
	for _, header := range g.headers {
		name, numeric := strings.CutPrefix(header, ">")
		t.Headers = append(t.Headers, name)
		t.Numeric = append(t.Numeric, numeric)
	}
	return t
}
