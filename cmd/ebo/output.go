package main

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// emit prints a value: as JSON with --json, and otherwise by calling printText.
func emit[T any](a *app, value T, printText func(T)) error {
	if !a.json {
		printText(value)
		return nil
	}
	line, err := streams.Encode(value)
	if err == nil {
		_, err = a.out.Write(append(line, '\n'))
	}
	return err
}

// emitEach emits rows as they arrive. If there are none, it prints ifNone, except with --json.
func emitEach[T any](a *app, rows iter.Seq2[T, error], printText func(T), ifNone string) error {
	none := true
	for row, err := range limitRows(rows, a.limit) {
		if err == nil {
			err = emit(a, row, printText)
		}
		if err != nil {
			return err
		}
		none = false
	}
	if none && !a.json {
		a.print.Say("%s", ifNone)
	}
	return nil
}

// emitTable is like emitEach, but collects all rows before it prints them as text.
func emitTable[T any](a *app, rows iter.Seq2[T, error], printText func([]T), ifNone string) error {
	var all []T
	err := emitEach(a, rows, func(row T) { all = append(all, row) }, ifNone)
	if err == nil && len(all) > 0 {
		printText(all)
	}
	return err
}

// rowsOf yields the elements of a slice as the rows of an answer.
func rowsOf[T any](all []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range all {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// filterRows yields the rows for which keep returns true, and any error.
func filterRows[T any](all iter.Seq2[T, error], keep func(T) bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for row, err := range all {
			if (err != nil || keep(row)) && !yield(row, err) {
				return
			}
		}
	}
}

// limitRows yields at most limit rows, or all if limit is zero.
func limitRows[T any](all iter.Seq2[T, error], limit int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		count := 0
		for row, err := range all {
			count++
			if !yield(row, err) || count == limit {
				return
			}
		}
	}
}

func (a *app) nothingStoredHint() string {
	return "Nothing has been imported yet. Run " + a.print.Command("import") + " for your own sessions, or " + a.print.Command("demo") + " for samples."
}

// noAttemptsHint returns the hint to print when a filter has selected no attempt.
func (a *app) noAttemptsHint(filter contracts.Filter) string {
	if filter.Attempt == "" && !filter.Narrows() {
		return a.nothingStoredHint()
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(filter.Where)) {
		switch _, operator := contracts.CutOperator(key); {
		case strings.HasPrefix(operator, "<"):
			return "No attempt matches. A value that is unknown, or only a lower bound, is not taken to be below a threshold."
		case key == "file" || key == "commit" || key == "pr":
			return "No attempt matches. " + a.print.Command("search TEXT") + " also finds those that only mention it."
		case operator == "":
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 {
		return "No attempt matches. " + a.print.Command("report --by %s", strings.Join(keys, ",")) + " shows the values that there are."
	}
	if len(filter.Where) > 0 {
		return "No attempt matches."
	}
	return "No attempt matches. " + a.print.Command("report --by day") + " shows when there are any, and what was found."
}
