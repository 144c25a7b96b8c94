package review

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/parse/sheet"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const maxRows = 200_000

// ImportCounts counts a sheet's rows by what became of them.
type ImportCounts struct {
	Added int `json:"added"`
	// Replaced counts the decisions in the log that added ones supersede.
	Replaced int `json:"replaced,omitzero"`
	// Known rows repeat a decision that the log already holds, and Blank rows have no decision.
	Known int `json:"known"`
	Blank int `json:"blank"`
}

// sheetImport is the state of the import of one sheet.
type sheetImport struct {
	ImportCounts
	faults config.Error
	// decisions are those to check and record, and omitted and lines have an element for each.
	decisions []contracts.Decision
	omitted   []Omitted
	lines     []int
}

// Import records a sheet's decisions in the order of its rows, or none if any row is invalid. Importing a sheet again adds
// nothing. The reviewer applies to the rows that name none.
func (c Client) Import(ctx context.Context, name string, file io.Reader, reviewer string) (ImportCounts, error) {
	table, err := sheet.Read(name, file, "assertion", "decision")
	if err != nil {
		return ImportCounts{}, err
	}
	if table.Column("assertion", "id") < 0 || table.Column("decision") < 0 {
		return ImportCounts{}, fmt.Errorf("%s: it needs the columns assertion and decision, as 'ebo review export' writes them", name)
	}
	if len(table.Rows) > maxRows {
		return ImportCounts{}, fmt.Errorf("%s: more than %d rows; split it", name, maxRows)
	}
	history, err := streams.All(ctx, c.Conn, query.Decisions, contracts.Filter{})
	if err != nil {
		return ImportCounts{}, err
	}
	imp := &sheetImport{faults: config.Error{File: name}}
	imp.parse(table, reviewer, history)
	found, err := c.lookUp(ctx, imp.decisions)
	if err != nil {
		return ImportCounts{}, err
	}
	changes := imp.dryRun(found)
	if len(imp.faults.Faults) > 0 {
		slices.SortStableFunc(imp.faults.Faults, func(x, y config.Fault) int { return cmp.Compare(x.Line, y.Line) })
		return ImportCounts{}, fmt.Errorf("%w\nno decision was recorded", &imp.faults)
	}
	for _, d := range changes {
		if err := c.record(ctx, d); err != nil {
			return imp.ImportCounts, err
		}
		imp.Added++
		streams.Report(ctx, streams.Progress{Task: "recording", Done: uint64(imp.Added), Total: uint64(len(changes))})
	}
	imp.Known += len(imp.decisions) - imp.Added
	return imp.ImportCounts, nil
}

func (imp *sheetImport) addFault(line int, format string, v ...any) {
	imp.faults.Faults = append(imp.faults.Faults, config.Fault{Line: line, Problem: fmt.Sprintf(format, v...)})
}

func (imp *sheetImport) parse(table *sheet.Table, reviewer string, history []contracts.Decision) {
	recorded := map[string]contracts.Decision{}
	for _, d := range history {
		recorded[recordID(d)] = d
	}
	note := table.Column("note", "notes", "comment")
	for _, row := range table.Rows {
		cell := func(names ...string) string {
			if text := row.Cell(table.Column(names...)); !sheet.Missing(text) {
				return text
			}
			return ""
		}
		d := contracts.Decision{
			Assertion: cell("assertion", "id"), Decision: ParseDecision(cell("decision")), Assessment: contracts.Assessment(normalizeWord(cell("instead"))),
			// These two are read as they are, without sheet.Missing: a reviewer may be called Nan, and a note may say "n/a".
			Reviewer: cmp.Or(row.Cell(table.Column("reviewer")), reviewer), Note: row.Cell(note),
		}
		var isBool bool
		d.Adjudication, isBool = sheet.Bool(cmp.Or(cell("adjudication"), "false"))
		// A row that was exported with a decision had its note and assessment, so an empty cell there has been cleared.
		exported := cell("record") != ""
		omitted := Omitted{Note: note < 0 || !exported && d.Note == "", Assessment: table.Column("instead") < 0 || !exported && d.Assessment == ""}
		earlier, known := recorded[strings.ToUpper(cell("record"))]
		switch {
		case d.Decision == "":
			imp.Blank++
		case d.Assertion == "":
			imp.addFault(row.Line, "the row names no assertion")
		case !isBool:
			imp.addFault(row.Line, "adjudication is true, false or empty, not %.40q", cell("adjudication"))
		case known && strings.EqualFold(earlier.Assertion, d.Assertion) && repeats(omitted.fill(d, &earlier), earlier):
			imp.Known++
		default:
			imp.decisions = append(imp.decisions, d)
			imp.omitted = append(imp.omitted, omitted)
			imp.lines = append(imp.lines, row.Line)
		}
	}
}

// dryRun applies the decisions to copies of their assertions, and returns those that change anything.
func (imp *sheetImport) dryRun(found []contracts.Lookup) (changes []contracts.Decision) {
	before := map[string]contracts.Standing{}
	after := map[string]*contracts.Assertion{}
	for i, lookup := range found {
		if a := lookup.Assertion; a != nil {
			if after[a.ID] == nil {
				before[a.ID], after[a.ID] = a.Decisions, a
			}
			lookup.Assertion = after[a.ID]
		}
		if d, err := validateAndFill(imp.decisions[i], imp.omitted[i], lookup); err != nil {
			imp.addFault(imp.lines[i], "%v", err)
		} else if apply(lookup.Assertion, d) {
			changes = append(changes, d)
		}
	}
	// Rows that supersede each other may leave an assertion as it was. Such rows are dropped.
	changed := map[string]bool{}
	for id, a := range after {
		changed[id] = countAbsent(a.Decisions, before[id]) > 0
		imp.Replaced += countAbsent(before[id], a.Decisions)
	}
	return slices.DeleteFunc(changes, func(d contracts.Decision) bool { return !changed[d.Assertion] })
}

// countAbsent counts the decisions that none of the others repeats.
func countAbsent(decisions, others contracts.Standing) (n int) {
	for _, d := range decisions {
		if !slices.ContainsFunc(others, func(other contracts.Decision) bool { return repeats(d, other) }) {
			n++
		}
	}
	return n
}

// ParseDecision expands a decision's short forms, such as "c" and "confirm". It returns any other word normalized, but not validated.
func ParseDecision(text string) string {
	text = normalizeWord(text)
	switch text {
	case "c", "confirm":
		return contracts.ReviewConfirmed
	case "r", "reject":
		return contracts.ReviewRejected
	case "i", "insufficient":
		return contracts.ReviewInsufficient
	}
	return text
}

func normalizeWord(text string) string { return strings.ReplaceAll(sheet.Name(text), "_", "-") }
