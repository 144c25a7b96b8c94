package sheet

import (
	"regexp"
	"strconv"
	"strings"
)

// Name gives a column's name one spelling: "Task Revision" is "task_revision".
func Name(header string) string { return strings.ToLower(strings.Join(strings.Fields(header), "_")) }

// Bool reads a truth value as people type one, and as spreadsheets write one in
// their commoner languages. It reports whether the cell is one.
func Bool(cell string) (value, ok bool) {
	switch strings.ToLower(cell) {
	case "true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина":
		return true, true
	case "false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "onwaar", "ложь":
		return false, true
	}
	return false, false
}

// whole takes at most two zeros after the mark, as "1.000" may be one or a thousand.
var whole = regexp.MustCompile(`^([+-]?\d+)(?:[.,]00?)?$`)

// Whole reads a whole number, such as "3", "3.0" or "3,00". It reports whether the cell is one.
func Whole(cell string) (int64, bool) {
	found := whole.FindStringSubmatch(cell)
	if found == nil {
		return 0, false
	}
	n, err := strconv.ParseInt(found[1], 10, 64)
	return n, err == nil
}

// Missing reports whether a cell is empty, or holds what programs write for no value.
func Missing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "null", "na", "n/a", "#n/a", "nan", "<na>":
		return true
	}
	return false
}
