// Package jsonl finds the JSON records in a stream of bytes, and decodes them as
// leniently as real files need.
package jsonl

import (
	"bytes"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrSyntax says that a record is not JSON. It never quotes the record, which
// may hold secrets.
var ErrSyntax = errors.New("not JSON")

// Real transcripts have invalid UTF-8, lone surrogates and repeated keys.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Decode reads a JSON value into the zero value that into points to. A field whose JSON has an unexpected type stays
// zero, so the only error is [ErrSyntax].
func Decode(data []byte, into any) error {
	d := Decoder{cursor{data: data}}
	d.Decode(into)
	d.peek()
	if d.failed || d.at < len(data) {
		return ErrSyntax
	}
	return nil
}

// Raw is a JSON value that is decoded later or not at all. It shares the memory
// of the record that it was decoded from, so bulky fields cost no copy.
type Raw []byte

// UnmarshalJSONFrom keeps the value's bytes. Null is kept as an empty Raw.
func (r *Raw) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	*r = Raw(value)
	if value.Kind() == 'n' {
		*r = nil
	}
	return err
}

// As decodes r as a T. Whatever does not match the type stays zero.
func As[T any](r Raw) (value T) {
	if len(r) > 0 {
		_ = Decode(r, &value)
	}
	return value
}

func (r Raw) isNull() bool { return len(r) > 0 && r[0] == 'n' }

// IsString reports whether r is a JSON string.
func (r Raw) IsString() bool { return len(r) > 0 && r[0] == '"' }

// IsObject reports whether r is a JSON object.
func (r Raw) IsObject() bool { return len(r) > 0 && r[0] == '{' }

// IsArray reports whether r is a JSON array.
func (r Raw) IsArray() bool { return len(r) > 0 && r[0] == '[' }

// String returns the text of a JSON string, and "" for any other value.
func (r Raw) String() string {
	if !r.IsString() {
		return ""
	}
	if text, ok := unquoteSimple(r); ok {
		return text
	}
	// The error is for invalid UTF-8, which has been replaced.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(r)), []byte(r))
	return string(text)
}

// Text reads content in the shape that model APIs share: a string, or a list of
// strings and of blocks with a text field, which it joins by newlines.
func (r Raw) Text() string {
	if !r.IsArray() {
		return r.String()
	}
	var parts []string
	for _, block := range As[[]Raw](r) {
		if block.IsObject() {
			block = As[struct {
				Text Raw `json:"text"`
			}](block).Text
		}
		if text := block.String(); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// Compact removes the white space between the tokens of a JSON value. It returns data unchanged if that is not JSON.
func Compact(data []byte) []byte {
	if !hasWhitespace(data) {
		return data
	}
	value := jsontext.Value(bytes.Clone(data))
	if value.Compact(lenient) != nil {
		return data
	}
	return value
}

// OffsetIn returns the offset of a [Raw] in the record that it was decoded from.
func OffsetIn(record, part []byte) (offset int, ok bool) {
	offset = int(reflect.ValueOf(part).Pointer() - reflect.ValueOf(record).Pointer())
	return offset, len(part) > 0 && offset >= 0 && offset+len(part) <= len(record)
}
