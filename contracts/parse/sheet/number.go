package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// numberCell matches a number with any marks, and the sign, currency or percent sign around it.
var numberCell = regexp.MustCompile(`^([-+−]?(?:\p{Sc}\p{Zs}?)?[-+−]?)([.,]?\d(?:[\d.,'’\p{Zs}]*\d)?)((?:[eE][-+]?\d+)?(?:\p{Zs}?[%\p{Sc}])?)$`)

// notation is one way to write numbers: a decimal mark, and separators for thousands.
type notation struct {
	pattern *regexp.Regexp
	decimal string
}

var (
	decimalComma = notation{regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+)(,\d+)?$`), ","}
	decimalPoint = notation{regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+)(\.\d+)?$`), "."}
)

// plain returns digits with a decimal point and no separators, or nothing if they are not in this notation.
func (n notation) plain(digits string) string {
	if !n.pattern.MatchString(digits) {
		return ""
	}
	return strings.Map(func(r rune) rune {
		switch {
		case string(r) == n.decimal:
			return '.'
		case r < '0' || r > '9':
			return -1
		}
		return r
	}, digits)
}

// number is a cell as each notation reads it. A reading is empty if the cell does not fit.
type number struct {
	row              int
	asComma, asPoint string
}

// numbers is the numbers of one column, and whether any fits only one of the notations.
type numbers struct {
	cells        []number
	comma, point bool
}

// numbersIn finds a column's numbers. It finds none in a column of mostly text, or of lists such as "x,y".
func (t *Table) numbersIn(column int) numbers {
	var found numbers
	texts := 0
	for i, row := range t.Rows {
		cell, n := row.Cells[column], number{row: i}
		if parts := numberCell.FindStringSubmatch(cell); parts != nil {
			if digits := decimalComma.plain(parts[2]); digits != "" {
				n.asComma = parts[1] + digits + parts[3]
			}
			if digits := decimalPoint.plain(parts[2]); digits != "" {
				n.asPoint = parts[1] + digits + parts[3]
			}
		}
		switch {
		case n.asComma != "" || n.asPoint != "":
			found.cells = append(found.cells, n)
			// Points alone, as in 10.100.200.250, need not be a number's.
			found.comma = found.comma || n.asPoint == "" && strings.Contains(cell, ",")
			found.point = found.point || n.asComma == ""
		case strings.Contains(cell, ","):
			return numbers{}
		case !Missing(cell):
			texts++
		}
	}
	if texts > len(found.cells) {
		return numbers{}
	}
	return found
}

// plainNumbers rewrites the numbers of a table whose cells are separated by semicolons, as a
// spreadsheet does where its decimal mark is the comma. Whether 1.234 has a decimal point is
// decided by the rest of its column, or else of the table, unless the column is one of the known.
func (t *Table) plainNumbers(known []string) {
	columns := make([]numbers, len(t.Columns))
	for i := range columns {
		columns[i] = t.numbersIn(i)
	}
	anyComma := slices.ContainsFunc(columns, func(c numbers) bool { return c.comma })
	for i, c := range columns {
		isKnown := slices.ContainsFunc(known, func(name string) bool { return Name(name) == t.Columns[i] })
		if !c.comma && !c.point && !isKnown {
			c.comma = anyComma
		}
		t.rewrite(i, c)
	}
}

// rewrite gives a column's numbers their plain form, and notes the first that stays ambiguous.
func (t *Table) rewrite(column int, c numbers) {
	noted := false
	for _, n := range c.cells {
		row := t.Rows[n.row]
		cell := &row.Cells[column]
		switch {
		case n.asComma == "" || n.asComma == n.asPoint:
			*cell = n.asPoint
		case c.comma && !c.point, strings.Contains(*cell, ",") && (n.asPoint == "" || !c.point):
			*cell = n.asComma
		case n.asPoint == "":
		case c.point && !c.comma:
			*cell = n.asPoint
		case !noted:
			noted = true
			t.Notes = append(t.Notes, fmt.Sprintf("line %d: %s in %s may be %s or %s, and is kept as written; save it without a separator for thousands",
				row.Line, *cell, t.Columns[column], n.asComma, n.asPoint))
		}
	}
}
