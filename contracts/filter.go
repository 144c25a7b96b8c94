package contracts

import "fmt"

// Filter selects attempts. The zero value selects all.
type Filter struct {
	// Attempt is an id, an unambiguous prefix of one, or a native session id.
	Attempt string `json:"attempt,omitzero"`
	// Where maps fields of the row, or labels, to the values that are accepted for
	// each. The value "null" matches what is unknown.
	Where map[string][]string `json:"where,omitempty"`
	// Findings are rules that must all have flagged the attempt.
	Findings []string `json:"findings,omitempty"`
	// Since and Until bound the attempt's start; Until is exclusive.
	Since Time `json:"since,omitzero"`
	Until Time `json:"until,omitzero"`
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
