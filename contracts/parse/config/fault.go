package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// maxShown is how many faults a message lists.
const maxShown = 20

// Fault is what is wrong with one field, or with the file if Field is empty.
type Fault struct {
	// Line is 0 where there is none to name.
	Line    int
	Field   string
	Problem string
}

const (
	unknownField = "unknown field; "
	didYouMean   = "did you mean "
)

// Unknown reports whether the fault is only that no such field is known.
func (f Fault) Unknown() bool { return strings.HasPrefix(f.Problem, unknownField) }

func (f Fault) describe(file string) string {
	place := file
	switch {
	case f.Line > 0 && place == "":
		place = "line " + strconv.Itoa(f.Line)
	case f.Line > 0:
		place += ":" + strconv.Itoa(f.Line)
	}
	parts := []string{place, contracts.Clip(f.Field, maxKey), f.Problem}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Error holds a file's faults, in the order of their lines.
type Error struct {
	File   string
	Faults []Fault
}

func (e *Error) Error() string {
	var lines []string
	for _, f := range e.Faults[:min(len(e.Faults), maxShown)] {
		lines = append(lines, f.describe(e.File))
	}
	if more := len(e.Faults) - maxShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Faults takes the faults that a caller finds in a file, or in one part of it.
type Faults struct {
	reader *reader
	within string
}

// In returns the Faults of a part, such as In("tasks[%d]", i).
func (f Faults) In(format string, v ...any) Faults {
	return Faults{f.reader, join(f.within, fmt.Sprintf(format, v...))}
}

// Add says what is wrong with a field, such as "caps.usd" or "env[2]", or with the
// part itself if field is empty. A missing field has the line of what should hold it.
func (f Faults) Add(field, format string, v ...any) {
	f.addTo(&f.reader.faults, field, fmt.Sprintf(format, v...))
}

// Warn is like [Faults.Add], for what does not keep the file from being used.
func (f Faults) Warn(field, format string, v ...any) {
	f.addTo(&f.reader.warnings, field, fmt.Sprintf(format, v...))
}

// WarnOfUnknownFields turns the faults of unknown fields into warnings, for a format that others extend. A field stays a
// fault if it looks like a misspelling, or lies anywhere within a field that has one of the strict names.
func (f Faults) WarnOfUnknownFields(strict ...string) {
	r := f.reader
	r.faults = slices.DeleteFunc(r.faults, func(fault Fault) bool {
		names := strings.FieldsFunc(fault.Field, func(c rune) bool { return c == '.' || c == '[' })
		inStrict := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(strict, name) })
		lenient := fault.Unknown() && !inStrict && !strings.Contains(fault.Problem, didYouMean)
		if lenient {
			r.warnings = append(r.warnings, Fault{fault.Line, fault.Field, "has no effect: ebo does not know this field"})
		}
		return lenient
	})
}

func (f Faults) addTo(list *[]Fault, field, problem string) {
	r, field := f.reader, join(f.within, field)
	line := 0
	for at := field; ; at = at[:max(strings.LastIndexAny(at, ".["), 0)] {
		if r.unread[at] {
			return
		}
		line = cmp.Or(line, r.lines[at])
		if at == "" {
			*list = append(*list, Fault{line, field, problem})
			return
		}
	}
}

// Given reports whether the file has a field, even an empty one.
func (f Faults) Given(field string) bool { return f.reader.lines[join(f.within, field)] > 0 }

func (r *reader) fault(line int, field, format string, v ...any) {
	r.faults = append(r.faults, Fault{line, field, fmt.Sprintf(format, v...)})
}

func (r *reader) err(file string) error {
	if len(r.faults) == 0 {
		return nil
	}
	return &Error{File: file, Faults: sorted(r.faults)}
}

// sorted puts faults in the order of their lines, and drops repeats.
func sorted(faults []Fault) []Fault {
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return slices.Compact(faults)
}

func join(path, field string) string {
	if path == "" || field == "" || field[0] == '[' {
		return path + field
	}
	return path + "." + field
}
