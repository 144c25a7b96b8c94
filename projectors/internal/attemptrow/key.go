package attemptrow

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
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

// KeyOf returns the key that reads a name. A field outranks a label, and a label outranks a finding or an observation.
func KeyOf(name string) Key {
	if field, ok := fields[name]; ok {
		return func(row *Row) (string, bool) { return field(row), true }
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
func KeysOf(names []string) (keys Keys) {
	for _, name := range names {
		keys = append(keys, KeyOf(name))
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
func ValueOf(text string) Value {
	if text == "" {
		return Value{class: null}
	}
	// A failed parse allocates its error, and most values are names.
	if strings.Trim(text, "0123456789.-") == "" {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return Value{numeric, number, text}
		}
	}
	return Value{class: textual, text: text}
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

// CompareValues orders lists of keys' values.
func CompareValues(x, y []string) int {
	return slices.CompareFunc(x, y, func(p, q string) int { return ValueOf(p).Compare(ValueOf(q)) })
}
