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
	// Known rows say what the log holds already, and Blank ones have no decision.
	Known int `json:"known"`
	Blank int `json:"blank"`
}

// reading is one sheet on its way into the log.
type reading struct {
	ImportCounts
	faults config.Error
	// lines holds where each of the decisions stands.
	decisions []contracts.Decision
	lines     []int
}

// Import records a sheet's decisions in the order of its rows, or none if any row is at
// fault. Reading a sheet again adds nothing. The reviewer is for rows that name none.
func (desk Client) Import(ctx context.Context, name string, file io.Reader, reviewer string) (ImportCounts, error) {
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
	history, err := streams.All(ctx, desk.Conn, query.Decisions, contracts.Filter{})
	if err != nil {
		return ImportCounts{}, err
	}
	r := &reading{faults: config.Error{File: name}}
	r.parse(table, reviewer, history)
	found, err := desk.lookUp(ctx, r.decisions)
	if err != nil {
		return ImportCounts{}, err
	}
	fresh := r.try(found)
	if len(r.faults.Faults) > 0 {
		slices.SortStableFunc(r.faults.Faults, func(x, y config.Fault) int { return cmp.Compare(x.Line, y.Line) })
		return ImportCounts{}, fmt.Errorf("%w\nno decision was recorded", &r.faults)
	}
	for _, d := range fresh {
		if err := desk.record(ctx, d); err != nil {
			return r.ImportCounts, err
		}
		r.Added++
		streams.Report(ctx, streams.Progress{Task: "recording", Done: uint64(r.Added), Total: uint64(len(fresh))})
	}
	r.Known += len(r.decisions) - r.Added
	return r.ImportCounts, nil
}

func (r *reading) fault(line int, format string, v ...any) {
	r.faults.Faults = append(r.faults.Faults, config.Fault{Line: line, Problem: fmt.Sprintf(format, v...)})
}

func (r *reading) parse(table *sheet.Table, reviewer string, history []contracts.Decision) {
	recorded := map[string]contracts.Decision{}
	for _, d := range history {
		recorded[recordOf(d)] = d
	}
	for _, row := range table.Rows {
		cell := func(names ...string) string {
			if text := row.Cell(table.Column(names...)); !sheet.Missing(text) {
				return text
			}
			return ""
		}
		d := contracts.Decision{
			Assertion: cell("assertion", "id"), Decision: ParseDecision(cell("decision")), Assessment: contracts.Assessment(word(cell("instead"))),
			// Someone may be called Nan, and a note may say "n/a".
			Reviewer: cmp.Or(row.Cell(table.Column("reviewer")), reviewer), Note: row.Cell(table.Column("note", "notes", "comment")),
		}
		var truth bool
		d.Adjudication, truth = sheet.Bool(cmp.Or(cell("adjudication"), "false"))
		earlier, known := recorded[strings.ToUpper(cell("record"))]
		switch {
		case d.Decision == "":
			r.Blank++
		case d.Assertion == "":
			r.fault(row.Line, "the row names no assertion")
		case !truth:
			r.fault(row.Line, "adjudication is true, false or empty, not %.40q", cell("adjudication"))
		case known && strings.EqualFold(earlier.Assertion, d.Assertion) && repeats(d, earlier):
			r.Known++
		default:
			r.decisions, r.lines = append(r.decisions, d), append(r.lines, row.Line)
		}
	}
}

// try plays the decisions on copies of their assertions, and returns those that make a difference.
func (r *reading) try(found []contracts.Lookup) (fresh []contracts.Decision) {
	before, after := map[string]contracts.Standing{}, map[string]*contracts.Assertion{}
	for i, lookup := range found {
		if a := lookup.Assertion; a != nil {
			if after[a.ID] == nil {
				before[a.ID], after[a.ID] = a.Decisions, a
			}
			lookup.Assertion = after[a.ID]
		}
		if d, err := complete(r.decisions[i], lookup); err != nil {
			r.fault(r.lines[i], "%v", err)
		} else if apply(lookup.Assertion, d) {
			fresh = append(fresh, d)
		}
	}
	// Rows that supersede each other may end where the assertion stood.
	return slices.DeleteFunc(fresh, func(d contracts.Decision) bool {
		was, now := before[d.Assertion], after[d.Assertion].Decisions
		return !slices.ContainsFunc(now, func(d contracts.Decision) bool {
			return !slices.ContainsFunc(was, func(earlier contracts.Decision) bool { return repeats(d, earlier) })
		})
	})
}

// ParseDecision returns the decision that people mean by a word or its initial, or else the word.
func ParseDecision(text string) string {
	switch text = word(text); text {
	case "c", "confirm":
		return contracts.ReviewConfirmed
	case "r", "reject":
		return contracts.ReviewRejected
	case "i", "insufficient":
		return contracts.ReviewInsufficient
	}
	return text
}

func word(text string) string { return strings.ReplaceAll(sheet.Name(text), "_", "-") }
