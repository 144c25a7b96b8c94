// Package textmatch finds what a person searches for in a text: a phrase or a regular expression, in any letter case.
//
// A phrase is also found as a screen shows it (phrase.go). Each matcher has a prefilter (prefilter.go), which is quick, and
// works on text that is still inside JSON.
package textmatch

import (
	"errors"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/ebo/ebo/contracts"
)

// maxQuery is the length in bytes of the longest phrase or expression.
const maxQuery = 16 << 10

// Span is where a match starts and ends in a text.
type Span struct{ Start, End int }

// Matcher is a compiled search. It is safe for concurrent use.
type Matcher struct {
	prefilter prefilter
	find      func(text string) (Span, bool)
}

// Compile returns the matcher of a phrase, or of a regular expression. Its errors are wrong usage.
func Compile(query string, regex bool) (*Matcher, error) {
	switch {
	case query == "":
		return nil, contracts.Usagef("the text to search for is empty")
	case len(query) > maxQuery:
		return nil, contracts.Usagef("the text to search for has over %d KiB; give a part of it", maxQuery>>10)
	case !regex:
		return compilePhrase(query), nil
	}
	m, err := compileRegex(query)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, contracts.Usagef("the regular expression is not in Go's syntax: %s: %q", fault.Code, fault.Expr)
	}
	return m, err
}

// Find returns a match in a text.
func (m *Matcher) Find(text string) (Span, bool) { return m.find(text) }

// MayMatch reports false only if Find finds nothing in the text, even after parts of it are overwritten with asterisks.
func (m *Matcher) MayMatch(text string) bool { return m.prefilter.passes(text) }

// MayMatchIn is like MayMatch for all texts that lie in data, as they are or as JSON strings, however deeply those are nested.
func (m *Matcher) MayMatchIn(data []byte) bool {
	return m.MayMatch(unsafe.String(unsafe.SliceData(data), len(data))) //nolint:gosec // The prefilter keeps no reference.
}

// foldRune returns the same rune for each case of a letter. It leaves alone the few letters, such as the
// Kelvin sign, whose other case has another length in UTF-8.
func foldRune(r rune) rune {
	if folded := unicode.ToLower(unicode.ToUpper(r)); utf8.RuneLen(folded) == utf8.RuneLen(r) {
		return folded
	}
	return r
}

// fold applies foldRune to a text, and keeps every byte at its index.
func fold(text string) string {
	folded := []byte(text)
	for i := 0; i < len(folded); i++ {
		switch c := folded[i]; {
		case c-'A' < 26:
			folded[i] = c | 0x20
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(folded[i:])
			if size > 1 {
				utf8.EncodeRune(folded[i:], foldRune(r))
			}
			i += size - 1
		}
	}
	return string(folded)
}

// How many bytes an excerpt has at most before the match, of the match, and after it.
const (
	excerptBefore = 80
	excerptMatch  = 400
	excerptAfter  = 160
)

// Excerpt returns a match with the text around it, and where the match lies in that. An ellipsis marks each cut.
func Excerpt(text string, match Span) (string, Span) {
	before := text[:match.Start]
	if len(before) > excerptBefore {
		before = "…" + strings.ToValidUTF8(before[len(before)-excerptBefore:], "")
	}
	found, after := text[match.Start:match.End], contracts.Clip(text[match.End:], excerptAfter)
	if len(found) > excerptMatch {
		found, after = contracts.Clip(found, excerptMatch), ""
	}
	var excerpt strings.Builder // It copies, so that the excerpt does not keep the text in memory.
	for _, piece := range []string{before, found, after} {
		excerpt.WriteString(piece)
	}
	return excerpt.String(), Span{len(before), len(before) + len(found)}
}
