package attemptrow

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Key reads a field, label, finding or observation as text, which is empty for null. It also reports whether the attempt has
// anything of that name.
type Key func(*Row) (value string, named bool)

var fields = map[string]func(*Row) string{
	"id":            func(row *Row) string { return row.ID },
	"harness":       func(row *Row) string { return row.Harness },
	"session":       func(row *Row) string { return row.Session },
	"model":         func(row *Row) string { return row.Model },
	"project":       func(row *Row) string { return row.Project },
	"repository":    func(row *Row) string { return row.Repository },
	"branch":        func(row *Row) string { return row.Branch },
	"version":       func(row *Row) string { return row.Version },
	"study":         func(row *Row) string { return row.Study },
	"task":          func(row *Row) string { return row.Task },
	"condition":     func(row *Row) string { return row.Condition },
	"trial":         func(row *Row) string { return row.Trial },
	"state":         func(row *Row) string { return string(row.State) },
	"cause":         func(row *Row) string { return string(row.Cause) },
	"qualification": func(row *Row) string { return string(row.Qualification) },
	"verified":      func(row *Row) string { return row.Verified },
}

// Fields lists the keys that every attempt has, other than findings and observations.
func Fields() []string { return slices.Sorted(maps.Keys(fields)) }

// KeyOf returns the key that reads a name. A field outranks a label, and a label outranks all else.
// A period is that of the attempt's start, in UTC.
func KeyOf(name string) Key { return KeyIn(name, time.UTC) }

// KeyIn is like [KeyOf], with periods in a time zone.
func KeyIn(name string, zone *time.Location) Key {
	if field, ok := fields[name]; ok {
		return func(row *Row) (string, bool) { return field(row), true }
	}
	if Periods[name] != nil {
		period := PeriodNamer(name, zone)
		return func(row *Row) (string, bool) { return cmp.Or(row.Label(name), period(row.Started)), true }
	}
	rule, standard := RuleIndex(name), StandardIndex(name)
	return func(row *Row) (string, bool) {
		if label := row.Label(name); label != "" {
			return label, true
		}
		at := standard
		switch {
		case rule >= 0 && row.Tallies[rule].Undecidable != "":
			return "", true
		case rule >= 0:
			return strconv.FormatBool(row.Tallies[rule].Raised()), true
		case at < 0 && slices.Contains(row.Extra, name):
			at = row.Index(name)
		}
		if at < 0 || math.IsNaN(row.Values[at]) {
			return "", at >= 0
		}
		return strconv.FormatFloat(row.Values[at], 'f', -1, 64), true
	}
}

// Keys is several keys.
type Keys []Key

// KeysOf returns the keys of some names.
func KeysOf(names []string) Keys { return KeysIn(names, time.UTC) }

// KeysIn is like [KeysOf], with periods in a time zone.
func KeysIn(names []string, zone *time.Location) (keys Keys) {
	for _, name := range names {
		keys = append(keys, KeyIn(name, zone))
	}
	return keys
}

// Values returns an attempt's value for each key.
func (keys Keys) Values(row *Row) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i], _ = key(row)
	}
	return values
}

// Raised reports whether the rule flagged a turn, whatever reviewers said of it.
func (t Tally) Raised() bool { return t.Flagged+t.Rejected > 0 }

// Value is a key's value, ready to be sorted.
type Value struct {
	class  int
	number float64
	text   string
}

const (
	numeric = iota
	textual
	null
)

// ValueOf parses a key's value for sorting.
func ValueOf(key, text string) Value {
	if text == "" {
		return Value{class: null}
	}
	if key == "version" {
		return Value{class: textual, text: sortableVersion(text)}
	}
	// A failed parse allocates its error, and most values are names.
	if strings.Trim(text, "0123456789.-") == "" {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return Value{numeric, number, text}
		}
	}
	return Value{class: textual, text: text}
}

// sortableVersion returns a text that sorts as a version does: 2.9 before 2.10, and 3.0-beta before 3.0.
func sortableVersion(version string) string {
	const preRelease, end = 1, 2
	var sortable []byte
	for rest := strings.TrimPrefix(version, "v"); rest != ""; {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		switch {
		case digits > 0:
			sortable = append(append(sortable, '0', byte(min(digits, math.MaxUint8))), rest[:digits]...)
		case rest[0] == '-':
			sortable = append(sortable, preRelease)
		default:
			sortable = append(sortable, rest[0])
		}
		rest = rest[max(digits, 1):]
	}
	return string(append(sortable, end))
}

// Null reports whether the value is unknown.
func (v Value) Null() bool { return v.class == null }

// Compare orders numbers first, then texts, and then unknown values.
func (v Value) Compare(other Value) int {
	if order := cmp.Or(cmp.Compare(v.class, other.class), cmp.Compare(v.number, other.number)); order != 0 {
		return order
	}
	return strings.Compare(v.text, other.text)
}

// CompareValues orders two lists that have a value for each of the keys.
func CompareValues(keys, x, y []string) int {
	for i, key := range keys {
		if x[i] != y[i] {
			return cmp.Or(ValueOf(key, x[i]).Compare(ValueOf(key, y[i])), strings.Compare(x[i], y[i]))
		}
	}
	return 0
}
