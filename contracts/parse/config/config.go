// Package config reads the YAML and JSON files that people write for ebo, such as
// studies, rubrics and price tables, into Go structs.
//
// It reports every fault of a file at once, each with its line and field:
//
//	study.yaml:7: tasks[0].promt: unknown field; did you mean prompt?
//
// Fields are named by their json tags, and an embedded struct's fields count as those of
// the struct that embeds it. A field that the file leaves out or empty keeps the value it had, which
// is how to give a default. A string takes any scalar as it was typed, so version
// 1.10 stays "1.10". Also understood are pointers, slices, maps with string keys,
// any, [time.Duration], [encoding.TextUnmarshaler] and [Shorthand].
package config

import (
	"bytes"
	"io"
	"reflect"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a file.
const (
	maxBytes = 8 << 20
	maxDepth = 32
	maxKey   = 256
	// maxValues counts what an alias stands for each time that it is used.
	maxValues = 250_000
)

// Shorthand is a struct that a file may also give as a single value, as a
// workspace is either a folder's name or {git: URL, rev: REV}.
type Shorthand interface {
	SetShorthand(text string) error
}

// Load is [Parse] for a named file. The caller says how to open it, usually with os.Open.
func Load[File io.ReadCloser](open func(name string) (File, error), name string, into any, check func(Faults)) error {
	data, err := Read(open, name)
	if err != nil {
		return err
	}
	return Parse(name, data, into, check)
}

// Read returns a file's bytes, or as many as [Parse] needs to refuse one that is too large.
func Read[File io.ReadCloser](open func(name string) (File, error), name string) ([]byte, error) {
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// Parse fills what into points at, and then has check, unless nil, add the faults
// that only the caller can see. Check runs on whatever could be read; what it says of
// a field that is already at fault is dropped. The name, which may be empty, begins
// each message. The error is an [*Error].
func Parse(name string, data []byte, into any, check func(Faults)) error {
	_, err := ParseWithWarnings(name, data, into, check)
	return err
}

// ParseWithWarnings is [Parse] for a check that may call [Faults.Warn]. The warnings are worded as faults are.
func ParseWithWarnings(name string, data []byte, into any, check func(Faults)) (warnings []string, err error) {
	r := &reader{lines: map[string]int{}, anchors: map[string]*value{}, unread: map[string]bool{}}
	if root := r.document(data); root != nil {
		r.decode(root, reflect.ValueOf(into).Elem(), "", root.line)
		for _, fault := range r.faults {
			// An unknown name, such as "" or "caps.usd", must not suppress the checks of the field with the same path.
			r.unread[fault.Field] = r.unread[fault.Field] || !fault.Unknown()
		}
		if check != nil {
			check(Faults{reader: r})
		}
	}
	for _, warning := range sorted(r.warnings) {
		warnings = append(warnings, warning.describe(name))
	}
	return warnings, r.err(name)
}

// reader is the state of one Parse.
type reader struct {
	anchors map[string]*value
	// lines holds the line of each field that the file gives.
	lines            map[string]int
	faults, warnings []Fault
	// unread holds the fields that could not be stored.
	unread map[string]bool
}

// document returns the file's one value, or nil after a fault.
func (r *reader) document(data []byte) *value {
	if len(data) > maxBytes {
		r.fault(0, "", "the file is larger than the limit of %d MiB", maxBytes>>20)
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		r.fault(0, "", "the file is not text: %v", err)
		return nil
	}
	return r.parse(string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}
