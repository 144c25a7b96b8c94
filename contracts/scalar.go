package contracts

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// Time is an instant in microseconds since 1970. The zero value is unknown,
// and is null in JSON.
type Time int64

// TimeOf converts t, keeping the zero time unknown.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// UTC converts t to the standard library's type.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// MarshalJSON writes RFC 3339 in UTC, or null.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return append(t.UTC().AppendFormat([]byte{'"'}, time.RFC3339Nano), '"'), nil
}

// UnmarshalJSON reads a time in any of the ways harnesses write one: ISO 8601
// (without a zone it is taken as UTC), or seconds or milliseconds since 1970.
// Anything else is unknown rather than an error: the record still counts.
func (t *Time) UnmarshalJSON(data []byte) error {
	*t = 0
	text := string(bytes.Trim(data, `"`))
	if len(text) > 10 && text[4] == '-' {
		if text[10] == ' ' {
			text = text[:10] + "T" + text[11:]
		}
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
			if parsed, err := time.Parse(layout, text); err == nil {
				*t = max(TimeOf(parsed), 0)
				break
			}
		}
		return nil
	}
	// 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 && n < 1e14 {
		if n < 1e11 {
			n *= 1000
		}
		*t = Time(math.Round(n * 1000))
	}
	return nil
}

// Count is a whole number that may be unknown. The zero value is unknown, and
// is null in JSON.
type Count struct {
	N     int64
	Known bool
}

// Known returns n as a known count.
func Known(n int64) Count { return Count{N: n, Known: true} }

// Plus adds what is known of both. The sum is unknown only if both are.
func (c Count) Plus(other Count) Count {
	return Count{N: c.N + other.N, Known: c.Known || other.Known}
}

// Minus takes a contained count out of c, never going below zero.
func (c Count) Minus(part Count) Count {
	return Count{N: max(c.N-part.N, 0), Known: c.Known}
}

// MarshalJSON writes the number, or null.
func (c Count) MarshalJSON() ([]byte, error) {
	if !c.Known {
		return []byte("null"), nil
	}
	return strconv.AppendInt(nil, c.N, 10), nil
}

// UnmarshalJSON reads a whole number, quoted or not. Any other value is unknown, never zero.
func (c *Count) UnmarshalJSON(data []byte) error {
	*c = Count{}
	if n, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		*c = Known(int64(n))
	}
	return nil
}

// OrEmpty returns a text that may be null, with "" for null.
func OrEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
