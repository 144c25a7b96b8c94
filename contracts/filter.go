package contracts

import (
	"fmt"
	"strings"
)

// Filter selects attempts. The zero value selects all.
type Filter struct {
	// Attempt is an id, an unambiguous prefix of one, or a native session id.
	Attempt string `json:"attempt,omitzero"`
	// Where maps fields of the row, or labels, to the values that are accepted for
	// each. The value "null" matches what is unknown. A key that ends in <, <=, > or >= has thresholds
	// for values, all of which must hold.
	Where map[string][]string `json:"where,omitempty"`
	// Findings are rules that must all have flagged the attempt.
	Findings []string `json:"findings,omitempty"`
	// Since and Until bound the attempt's start; Until is exclusive.
	Since Time `json:"since,omitzero"`
	Until Time `json:"until,omitzero"`
	// Zone is the IANA name of the time zone of a day, week or month in Where. The default is UTC.
	Zone string `json:"zone,omitzero"`
}

// AddCondition adds KEY=VALUE, or a threshold such as KEY>N, to a [Filter.Where].
func AddCondition(where map[string][]string, text string) error {
	at := strings.IndexAny(text, "=<>")
	if at < 0 || strings.TrimSpace(text[:at]) == "" {
		return Usagef("write it as KEY=VALUE, KEY>N or KEY<N")
	}
	key, value := strings.TrimSpace(text[:at]), text[at+1:]
	if text[at] != '=' {
		key += text[at : at+1]
		if rest, orEqual := strings.CutPrefix(value, "="); orEqual {
			key, value = key+"=", rest
		}
	}
	where[key] = append(where[key], strings.TrimSpace(value))
	return nil
}

// CutOperator splits a key of a [Filter.Where] into a name and the operator of its thresholds, which is "" if it has none.
func CutOperator(key string) (name, operator string) {
	name = strings.TrimRight(key, "<>=")
	operator = key[len(name):]
	switch operator {
	case "<", "<=", ">", ">=":
		return name, operator
	}
	return key, ""
}

// FormatCondition writes a key of a [Filter.Where] and its values for people.
func FormatCondition(key string, values []string) string {
	if _, operator := CutOperator(key); operator != "" {
		return key + strings.Join(values, " "+key)
	}
	return key + "=" + strings.Join(values, "|")
}

// Narrows reports whether the filter asks for anything but an attempt's id.
func (f Filter) Narrows() bool {
	return len(f.Where) > 0 || len(f.Findings) > 0 || f.Since != 0 || f.Until != 0
}

// UsageError says that a request is invalid, whatever is stored.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Usagef formats a [UsageError].
func Usagef(format string, v ...any) error { return UsageError(fmt.Sprintf(format, v...)) }

// MissingError says that nothing stored has the name that a request gave.
type MissingError string

func (e MissingError) Error() string { return string(e) }

// Missingf formats a [MissingError].
func Missingf(format string, v ...any) error { return MissingError(fmt.Sprintf(format, v...)) }

// AmbiguousError says that several stored things have the name that a request gave.
type AmbiguousError string

func (e AmbiguousError) Error() string { return string(e) }

// Ambiguousf formats an [AmbiguousError].
func Ambiguousf(format string, v ...any) error { return AmbiguousError(fmt.Sprintf(format, v...)) }
