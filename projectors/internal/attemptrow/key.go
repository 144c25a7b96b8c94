package attemptrow

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Key reads a field, label, finding or observation as text, which is empty for null.
// It reports whether the attempt has anything of that name.
type Key func(*Row) (value string, named bool)

var fields = map[string]func(*Row) string{
	"id":            func(b *Row) string { return b.ID },
	"harness":       func(b *Row) string { return b.Harness },
	"session":       func(b *Row) string { return b.Session },
	"model":         func(b *Row) string { return b.Model },
	"project":       func(b *Row) string { return b.Project },
	"study":         func(b *Row) string { return b.Study },
	"task":          func(b *Row) string { return b.Task },
	"condition":     func(b *Row) string { return b.Condition },
	"trial":         func(b *Row) string { return b.Trial },
	"state":         func(b *Row) string { return string(b.State) },
	"cause":         func(b *Row) string { return string(b.Cause) },
	"qualification": func(b *Row) string { return string(b.Qualification) },
	"verified":      func(b *Row) string { return b.Verified },
}

// Fields lists the keys that every attempt has, other than findings and observations.
func Fields() []string { return slices.Sorted(maps.Keys(fields)) }

// KeyOf returns the key of a name.
func KeyOf(name string) Key {
	if field, ok := fields[name]; ok {
		return func(b *Row) (string, bool) { return field(b), true }
	}
	rule, standard := RuleIndex(name), StandardIndex(name)
	return func(b *Row) (string, bool) {
		if label := b.Label(name); label != "" {
			return label, true
		}
		at := standard
		switch {
		case rule >= 0 && b.Tallies[rule].Undecidable != "":
			return "", true
		case rule >= 0:
			return strconv.FormatBool(b.Tallies[rule].Raised()), true
		case at < 0 && slices.Contains(b.Extra, name):
			at = b.Index(name)
		}
		if at < 0 || math.IsNaN(b.Values[at]) {
			return "", at >= 0
		}
		return strconv.FormatFloat(b.Values[at], 'f', -1, 64), true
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
func (keys Keys) Values(b *Row) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i], _ = key(b)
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

// ValueOf prepares a key's value.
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

// Compare puts numbers first and in their order, and what is unknown last.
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
