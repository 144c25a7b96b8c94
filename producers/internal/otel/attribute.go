package otel

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// Attributes are named values. Exporters write the same one as a string in one
// version and as a number in the next, so each is read as the caller needs it.
type Attributes []attribute

type attribute struct {
	Key   string `json:"key"`
	Value struct {
		String jsonl.Raw `json:"stringValue"`
		Int    jsonl.Raw `json:"intValue"`
		Double jsonl.Raw `json:"doubleValue"`
		Bool   jsonl.Raw `json:"boolValue"`
	} `json:"value"`
}

func (a *attribute) raw() jsonl.Raw {
	for _, value := range []jsonl.Raw{a.Value.String, a.Value.Int, a.Value.Double} {
		if len(value) > 0 {
			return value
		}
	}
	return a.Value.Bool
}

func (a *attribute) text() string {
	if raw := a.raw(); !raw.IsString() {
		return string(raw)
	}
	return a.raw().String()
}

func (as Attributes) find(key string) *attribute {
	for i := range slices.Backward(as) {
		if as[i].Key == key {
			return &as[i]
		}
	}
	return &attribute{}
}

// Raw returns the JSON string that a key has, and nothing for a value of another type.
func (as Attributes) Raw(key string) jsonl.Raw { return as.find(key).Value.String }

// Text returns a string, number or truth value as text.
func (as Attributes) Text(key string) string { return as.find(key).text() }

// Number returns a finite number.
func (as Attributes) Number(key string) (float64, bool) { return number(as.find(key).raw()) }

// Count returns a whole number, which is unknown if the key has none.
func (as Attributes) Count(key string) (c contracts.Count) {
	_ = c.UnmarshalJSON(unquoted(as.find(key).raw()))
	return c
}

// String lists the attributes in an order, and a spelling, that no encoding changes.
func (as Attributes) String() string {
	pairs := make([]string, len(as))
	for i := range as {
		pairs[i] = as[i].Key + "=" + as[i].text()
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n")
}

// unquoted accepts both spellings of a 64-bit number.
func unquoted(raw []byte) []byte { return bytes.Trim(raw, `"`) }

func number(raw []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(unquoted(raw)), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// Nanos is a time in nanoseconds since 1970, and zero if unknown.
type Nanos int64

// UnmarshalJSON reads a number or a string. Anything else is unknown.
func (n *Nanos) UnmarshalJSON(data []byte) error {
	if parsed, err := strconv.ParseInt(string(unquoted(data)), 10, 64); err == nil {
		*n = Nanos(max(parsed, 0))
	}
	return nil
}

// Time converts n.
func (n Nanos) Time() contracts.Time { return contracts.Time(n / 1000) }
