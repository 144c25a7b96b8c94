// Package render formats results as text and tables for people. It only formats: the packages
// under cmd/internal/app gather the results, and define what --json prints.
//
// Whatever comes from a transcript passes through [Line] or [Safe] on its way, so
// that it cannot move the cursor, change colours or reorder the text around it.
package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
)

const unknown = "unknown"

// Safe replaces the control characters that a terminal would act on, other than newlines and tabs.
func Safe(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line makes text safe, and puts it on one line.
func Line(s string) string { return strings.Join(strings.Fields(Safe(s)), " ") }

// truncate is [Line], truncated to a width.
func truncate(s string, width int) string {
	width = max(width, 12)
	return text.Snip(Line(contracts.Clip(s, 16*width)), width, "…")
}

// Count writes a number with its noun, such as "1,204 files".
func Count[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Size writes a number of bytes.
func Size[N ~int64 | ~uint64](n N) string { return humanize.Bytes(uint64(n)) }

// How many characters of an id are shown. Any command takes such a prefix.
const (
	shortID      = 10
	shortEventID = contracts.EventIDStem + 6
)

func idPrefix(id string, length int) string { return Line(id[:min(len(id), length)]) }

func orUnknown(value *string) string {
	if value == nil {
		return unknown
	}
	return Line(*value)
}

func formatTime(t contracts.Time, layout string) string {
	if t == 0 {
		return unknown
	}
	return t.UTC().Local().Format(layout)
}

const minuteLayout = "2006-01-02 15:04"

func formatPercent(share *float64) string {
	if share == nil {
		return "n/a"
	}
	return strconv.FormatFloat(*share*100, 'f', 1, 64) + "%"
}

// formatAmount formats an observation, abbreviating a large count of tokens, and marks a lower bound.
func formatAmount(o contracts.Observation, unit string) string {
	// A lower bound of zero tokens carries no information, and would be read as zero.
	if o.Value != nil && unit == "tokens" && *o.Value == 0 && o.Lacking > 0 {
		return unknown
	}
	if o.Value != nil && unit == "tokens" && *o.Value >= 1e4 {
		value, prefix := humanize.ComputeSI(*o.Value)
		return lowerBoundMark(o) + strconv.FormatFloat(value, 'f', 1, 64) + strings.Replace(prefix, "G", "B", 1)
	}
	return formatExact(o, unit)
}

// formatExact is like formatAmount, but keeps every digit of a count.
func formatExact(o contracts.Observation, unit string) string {
	switch {
	case o.Value == nil:
		return unknown
	case unit == "USD" && *o.Value > 0 && *o.Value < 0.01:
		return fmt.Sprintf("%s$%.4f", lowerBoundMark(o), *o.Value)
	case unit == "USD":
		return lowerBoundMark(o) + "$" + humanize.FormatFloat("#,###.##", *o.Value)
	case unit == "seconds" && *o.Value >= 10:
		return lowerBoundMark(o) + (time.Duration(math.Round(*o.Value)) * time.Second).String()
	case unit == "seconds":
		return fmt.Sprintf("%s%.1fs", lowerBoundMark(o), *o.Value)
	}
	return lowerBoundMark(o) + humanize.Commaf(math.Round(*o.Value*1e4)/1e4)
}

func lowerBoundMark(o contracts.Observation) string {
	if o.Lacking > 0 {
		return "≥"
	}
	return ""
}
