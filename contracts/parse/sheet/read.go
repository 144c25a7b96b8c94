// Package sheet reads tables as spreadsheets save them, and writes tables that a
// spreadsheet can open without running anything.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	// MaxBytes is the size of the largest table that is read.
	MaxBytes = 256 << 20
	// headerWithin is how many rows may stand above the header.
	headerWithin = 50
)

// Table is the rows below a header.
type Table struct {
	// Columns are the header's cells, each as [Name] gives it. Unused columns are left out.
	Columns []string
	Rows    []Row
	// Notes names the numbers that could be read in two ways.
	Notes []string
}

// Row has a cell for each of its table's columns, without the space around it.
type Row struct {
	// Line is where the row starts in its file.
	Line  int
	Cells []string
}

// Column returns the index of the first of the names that is a column, or -1.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(t.Columns, Name(name)); i >= 0 {
			return i
		}
	}
	return -1
}

// Cell returns the row's text in a column, which is empty in column -1.
func (r Row) Cell(column int) string {
	if column < 0 {
		return ""
	}
	return r.Cells[column]
}

// Text reads a file in UTF-8, or in UTF-16 with a byte-order mark. Errors start with its name.
func Text(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder())), MaxBytes+1))
	switch text := string(data); {
	case err != nil:
		return "", fmt.Errorf("%s: %w", name, err)
	case len(text) > MaxBytes:
		return "", fmt.Errorf("%s: larger than %d MiB; split it", name, MaxBytes>>20)
	case strings.HasPrefix(text, "PK\x03\x04"):
		return "", fmt.Errorf("%s: a workbook or an archive, not text; save the sheet as CSV UTF-8", name)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") })
		return "", fmt.Errorf("%s:%d: not UTF-8 text; save it as CSV UTF-8", name, line)
	default:
		return text, nil
	}
}

// Read reads a table whose header has at least one of the known columns. Cells may be
// separated by commas, semicolons, tabs or bars. Rows above the header, empty rows and
// repeats of the header are passed over. Errors start with the name, and a line if they have one.
func Read(name string, r io.Reader, known ...string) (*Table, error) {
	text, err := Text(name, r)
	if err != nil {
		return nil, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	separator, header := findHeader(text, known)
	if header.Line == 0 {
		return nil, fmt.Errorf("%s: no row names the columns; the header needs one of: %s", name, strings.Join(known, ", "))
	}
	table := &Table{}
	for _, cell := range header.Cells {
		if column := Name(cell); slices.Contains(table.Columns, column) {
			return nil, fmt.Errorf("%s:%d: two columns are named %q; rename one", name, header.Line, column)
		} else if column != "" {
			table.Columns = append(table.Columns, column)
		}
	}
	// Only what stands above the header may have stray quotes: below it, one would swallow rows.
	reader := newReader(strings.SplitN(text, "\n", header.Line)[header.Line-1], separator)
	for {
		row, err := next(reader, header.Line-1)
		var bad *csv.ParseError
		switch {
		case errors.As(err, &bad):
			return nil, fmt.Errorf("%s:%d: %w; put the cell in quotes, and double the quotes within it", name, bad.StartLine+header.Line-1, bad.Err)
		case err != nil:
			if separator == ';' {
				table.plainNumbers(known)
			}
			return table, nil
		case filled(row.Cells) == 0 || slices.Equal(row.Cells, header.Cells) || filled(row.Cells) == 1 && row.Cells[0] == "```":
			continue
		}
		cells := make([]string, 0, len(table.Columns))
		for i, cell := range row.Cells {
			if i < len(header.Cells) && Name(header.Cells[i]) != "" {
				cells = append(cells, cell)
			} else if cell != "" && i > 0 { // pandas and R write row numbers under no name
				return nil, fmt.Errorf("%s:%d: column %d has a value but no name; name it, or put quotes around a cell that holds %q", name, row.Line, i+1, separator)
			}
		}
		table.Rows = append(table.Rows, Row{Line: row.Line, Cells: cells[:len(table.Columns)]})
	}
}

// findHeader returns the widest of the first rows that has a known column, under any separator.
func findHeader(text string, known []string) (separator rune, header Row) {
	isKnown := func(cell string) bool {
		return slices.ContainsFunc(known, func(name string) bool { return Name(name) == Name(cell) })
	}
	for _, candidate := range ",;\t|" {
		reader := newReader(text, candidate)
		reader.LazyQuotes = true
		for range headerWithin {
			row, err := next(reader, 0)
			if err != nil {
				break
			}
			if filled(row.Cells) > filled(header.Cells) && slices.ContainsFunc(row.Cells, isKnown) {
				separator, header = candidate, row
			}
		}
	}
	return separator, header
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func next(reader *csv.Reader, linesAbove int) (Row, error) {
	cells, err := reader.Read()
	if err != nil {
		return Row{}, err
	}
	for i, cell := range cells {
		cells[i] = norm.NFC.String(strings.TrimSpace(cell))
		if rest, marked := strings.CutPrefix(cells[i], "'"); marked && Defuse(rest) != rest {
			cells[i] = rest
		}
	}
	line, _ := reader.FieldPos(0)
	return Row{Line: linesAbove + line, Cells: cells}, nil
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}
