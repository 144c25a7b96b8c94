package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// Writer writes CSV in which no cell is a formula. [Read] gives the cells back.
type Writer struct {
	csv   *csv.Writer
	cells []string
}

// NewWriter starts a table, which must be flushed.
func NewWriter(out io.Writer) *Writer { return &Writer{csv: csv.NewWriter(out)} }

// Write adds a row. A null is an empty cell.
func (w *Writer) Write(cells ...string) error {
	w.cells = w.cells[:0]
	for _, cell := range cells {
		w.cells = append(w.cells, Defuse(cell))
	}
	return w.csv.Write(w.cells)
}

// Flush writes what is buffered, and returns the first failure of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

var negative = regexp.MustCompile(`^-\d+(\.\d+)?([eE][+-]?\d+)?$`)

// Defuse puts an apostrophe before text that a spreadsheet would take for a formula.
// A negative number stays a number.
func Defuse(cell string) string {
	start := strings.TrimLeft(cell, " \t\r\n")
	for _, sign := range []string{"=", "+", "-", "@", "＝", "＋", "－", "＠"} {
		if strings.HasPrefix(start, sign) && !negative.MatchString(cell) {
			return "'" + cell
		}
	}
	return cell
}
