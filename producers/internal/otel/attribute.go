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

// Attributes are named values. An exporter may write an attribute as a string in one version and as a number in the
// next, so each accessor converts the value to the type that the caller needs.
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

// Raw returns the key's value as a JSON string, or nil if the value has another type.
func (as Attributes) Raw(key string) jsonl.Raw { return as.find(key).Value.String }

// Text returns a string, number or boolean as text.
func (as Attributes) Text(key string) string { return as.find(key).text() }

// Number returns a finite number.
func (as Attributes) Number(key string) (float64, bool) { return parseNumber(as.find(key).raw()) }

// Count returns an integer, which is unknown if the key's value is not one.
func (as Attributes) Count(key string) (c contracts.Count) {
	_ = c.UnmarshalJSON(trimQuotes(as.find(key).raw()))
	return c
}

// String lists the attributes in a canonical form, which does not depend on how the export was encoded.
func (as Attributes) String() string {
	pairs := make([]string, len(as))
	for i := range as {
		pairs[i] = as[i].Key + "=" + as[i].text()
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n")
}

// trimQuotes removes the quotes that OTLP allows around a 64-bit number.
func trimQuotes(raw []byte) []byte { return bytes.Trim(raw, `"`) }

func parseNumber(raw []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(trimQuotes(raw)), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// Nanos is a time in nanoseconds since 1970, and zero if unknown.
type Nanos int64

// UnmarshalJSON reads a number or a string. Anything else is unknown.
func (n *Nanos) UnmarshalJSON(data []byte) error {
	if parsed, err := strconv.ParseInt(string(trimQuotes(data)), 10, 64); err == nil {
		*n = Nanos(max(parsed, 0))
	}
	return nil
}

// Time converts n to the precision of events.
func (n Nanos) Time() contracts.Time { return contracts.Time(n / 1000) }
