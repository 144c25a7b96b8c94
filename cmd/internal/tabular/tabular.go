// Package tabular writes rows as flat tables for other tools, in CSV or Parquet. It buffers only a bounded number of rows.
// An unknown value is null in Parquet, and an empty cell in CSV. Empty text counts as unknown, so the two formats say the
// same.
package tabular

import (
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/sheet"
)

type kind int

const (
	textKind kind = iota
	integerKind
	floatKind
	booleanKind
	timeKind
)

// Column is a table's column: its name, its type, and how to get its value from a row.
type Column[T any] struct {
	name string
	kind kind
	get  func(T) cell
}

// cell is one value of a table. It is null unless known is set. Booleans and times are stored in integer.
type cell struct {
	known   bool
	text    string
	integer int64
	float   float64
}

func text[T any, S ~string](name string, get func(T) S) Column[T] {
	return Column[T]{name, textKind, func(row T) cell {
		value := strings.ToValidUTF8(string(get(row)), "\uFFFD")
		return cell{known: value != "", text: value}
	}}
}

func count[T any](name string, get func(T) contracts.Count) Column[T] {
	return Column[T]{name, integerKind, func(row T) cell {
		n := get(row)
		return cell{known: n.Known, integer: n.N}
	}}
}

func integer[T any, N ~int | ~int64](name string, get func(T) N) Column[T] {
	return count(name, func(row T) contracts.Count { return contracts.Known(int64(get(row))) })
}

func float[T any](name string, get func(T) *float64) Column[T] {
	return Column[T]{name, floatKind, func(row T) cell {
		if value := get(row); value != nil {
			return cell{known: true, float: *value}
		}
		return cell{}
	}}
}

func boolean[T any](name string, get func(T) *bool) Column[T] {
	return Column[T]{name, booleanKind, func(row T) cell {
		value := get(row)
		if value != nil && *value {
			return cell{known: true, integer: 1}
		}
		return cell{known: value != nil}
	}}
}

func timestamp[T any](name string, get func(T) contracts.Time) Column[T] {
	return Column[T]{name, timeKind, func(row T) cell { return cell{known: get(row) != 0, integer: int64(get(row))} }}
}

// uniqueNames returns the columns' names. SQL ignores case, so if two names differ only in case, the later one gets a number.
func uniqueNames[T any](columns []Column[T]) (all []string) {
	taken := map[string]bool{}
	for _, c := range columns {
		name := c.name
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = c.name + "_" + strconv.Itoa(n)
		}
		all = append(all, name)
		taken[strings.ToLower(name)] = true
	}
	return all
}

// CSV writes a header and the rows, escaped so that a spreadsheet reads no cell as a formula. Each cell is passed through
// clean, unless that is nil.
func CSV[T any](out io.Writer, columns []Column[T], rows iter.Seq2[T, error], clean func(string) string) error {
	w := sheet.NewWriter(out)
	cells := uniqueNames(columns)
	write := func() error {
		for i := 0; clean != nil && i < len(cells); i++ {
			cells[i] = clean(cells[i])
		}
		return w.Write(cells...)
	}
	if err := write(); err != nil {
		return err
	}
	for row, err := range rows {
		if err != nil {
			return err
		}
		for i, c := range columns {
			cells[i] = c.get(row).format(c.kind)
		}
		if err := write(); err != nil {
			return err
		}
	}
	return w.Flush()
}

// timeLayout has a fixed width, because pandas infers the format of a column's times from its first value.
const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

func (c cell) format(k kind) string {
	switch {
	case !c.known:
		return ""
	case k == integerKind:
		return strconv.FormatInt(c.integer, 10)
	case k == floatKind:
		return strconv.FormatFloat(c.float, 'f', -1, 64)
	case k == booleanKind:
		return strconv.FormatBool(c.integer == 1)
	case k == timeKind:
		return time.UnixMicro(c.integer).UTC().Format(timeLayout)
	}
	return c.text
}
