// Package tabular writes rows as flat tables for other tools, in CSV or Parquet. It holds
// only a bounded number of rows at once. What is unknown is null in Parquet, and an empty
// cell in CSV; no text is ever empty, so the two mean the same.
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
	wholeKind
	realKind
	truthKind
	timeKind
)

// Column is one value of each row.
type Column[T any] struct {
	name string
	kind kind
	of   func(T) cell
}

// cell is null unless it is known. Truth values and times are in whole.
type cell struct {
	known bool
	text  string
	whole int64
	real  float64
}

func text[T any, S ~string](name string, of func(T) S) Column[T] {
	return Column[T]{name, textKind, func(row T) cell {
		value := strings.ToValidUTF8(string(of(row)), "\uFFFD")
		return cell{known: value != "", text: value}
	}}
}

func count[T any](name string, of func(T) contracts.Count) Column[T] {
	return Column[T]{name, wholeKind, func(row T) cell {
		n := of(row)
		return cell{known: n.Known, whole: n.N}
	}}
}

func whole[T any, N ~int | ~int64](name string, of func(T) N) Column[T] {
	return count(name, func(row T) contracts.Count { return contracts.Known(int64(of(row))) })
}

func number[T any](name string, of func(T) *float64) Column[T] {
	return Column[T]{name, realKind, func(row T) cell {
		if value := of(row); value != nil {
			return cell{known: true, real: *value}
		}
		return cell{}
	}}
}

func truth[T any](name string, of func(T) *bool) Column[T] {
	return Column[T]{name, truthKind, func(row T) cell {
		value := of(row)
		if value != nil && *value {
			return cell{known: true, whole: 1}
		}
		return cell{known: value != nil}
	}}
}

func instant[T any](name string, of func(T) contracts.Time) Column[T] {
	return Column[T]{name, timeKind, func(row T) cell { return cell{known: of(row) != 0, whole: int64(of(row))} }}
}

// names returns the columns' names. Where SQL would take two for the same, the later gets a number.
func names[T any](columns []Column[T]) (all []string) {
	taken := map[string]bool{}
	for _, c := range columns {
		name := c.name
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = c.name + "_" + strconv.Itoa(n)
		}
		all, taken[strings.ToLower(name)] = append(all, name), true
	}
	return all
}

// CSV writes a header and the rows. No cell is a formula to a spreadsheet. Text passes through clean, unless that is nil.
func CSV[T any](out io.Writer, columns []Column[T], rows iter.Seq2[T, error], clean func(string) string) error {
	w, cells := sheet.NewWriter(out), names(columns)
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
			cells[i] = c.of(row).format(c.kind)
		}
		if err := write(); err != nil {
			return err
		}
	}
	return w.Flush()
}

// microseconds has a fixed width, as pandas takes the format of a column's times from its first.
const microseconds = "2006-01-02T15:04:05.000000Z07:00"

func (c cell) format(k kind) string {
	switch {
	case !c.known:
		return ""
	case k == wholeKind:
		return strconv.FormatInt(c.whole, 10)
	case k == realKind:
		return strconv.FormatFloat(c.real, 'f', -1, 64)
	case k == truthKind:
		return strconv.FormatBool(c.whole == 1)
	case k == timeKind:
		return time.UnixMicro(c.whole).UTC().Format(microseconds)
	}
	return c.text
}
