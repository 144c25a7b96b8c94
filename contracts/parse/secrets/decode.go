package secrets

import (
	"encoding/base64"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// MaxDecodings is how many layers of encoding are removed from a text to look for credentials.
const MaxDecodings = 3

// Unescape removes one layer of escapes from a text: those of JSON, URLs, HTML and shells, and invisible characters that split a
// word. For each byte of plain, and for its end, offsets holds the index in text. If there is no escape, offsets is nil.
func Unescape(text string) (plain string, offsets []int32) { return unescape(text, anyEscape) }

// The bytes that start an escape.
var (
	anyEscape   = ascii.SetOf(`\%&`)
	jsonEscape  = ascii.SetOf(`\`)
	neverEscape = ascii.AllBut(`\%&` + "\x00\n" + zeroWidthSpace[:1])
)

func unescape(text string, starts *ascii.Set) (_ string, offsets []int32) {
	var plain strings.Builder
	done := 0
	copyUpTo := func(end int) {
		plain.WriteString(text[done:end])
		from := len(offsets)
		offsets = offsets[:from+end-done]
		for j := range offsets[from:] {
			offsets[from+j] = int32(done + j)
		}
	}
	for i := neverEscape.End(text, 0); i < len(text); i = neverEscape.End(text, i) {
		decoded, n := "", 0
		switch c := text[i]; {
		case starts[c]:
			decoded, n = escapeAt(ascii.Window(text, i, 12))
		case c == 0 || c == '\n' && wrapsBase64(text, i): // UTF-16 that was read as bytes has zeros between its characters.
			n = 1
		case c == zeroWidthSpace[0] && strings.HasPrefix(text[i:], zeroWidthSpace):
			n = len(zeroWidthSpace)
		}
		if n == 0 {
			i++
			continue
		}
		// An escape may be shorter than what it stands for.
		offsets = slices.Grow(offsets, len(text)-done+max(len(decoded)-n, 0)+1)
		plain.Grow(len(text) - done)
		copyUpTo(i)
		plain.WriteString(decoded)
		for range len(decoded) {
			offsets = append(offsets, int32(i))
		}
		i += n
		done = i
	}
	if offsets == nil {
		return "", nil
	}
	copyUpTo(len(text))
	return plain.String(), append(offsets, int32(len(text)))
}

const zeroWidthSpace = "\u200b"

// wrapsBase64 reports whether the line that ends at i is a full one of base64, as MIME or PEM wraps it.
func wrapsBase64(text string, i int) bool {
	line := text[base64Chars.Start(text, i, 77):i]
	if len(line) != 64 && len(line) != 76 || !base64Chars[ascii.At(text, i+1)] {
		return false
	}
	hasBothCases := strings.ContainsAny(line, ascii.Upper) && strings.ContainsAny(line, ascii.Lower)
	return hasBothCases && strings.Count(line, "/") < 6 && !strings.ContainsAny(line, "_-")
}

// escapeAt decodes the escape that a text starts with, and returns its length. The length is 0 if there is no escape.
func escapeAt(text string) (string, int) {
	number := func(from, to int) (rune, bool) {
		if to > len(text) {
			return 0, false
		}
		n, err := strconv.ParseUint(text[from:to], 16, 16)
		return rune(n), err == nil
	}
	switch next := ascii.At(text, 1); {
	case text[0] == '&':
		if end := strings.IndexByte(text, ';') + 1; end > 0 && html.UnescapeString(text[:end]) != text[:end] {
			return html.UnescapeString(text[:end]), end
		}
	case text[0] == '%':
		if c, ok := number(1, 3); ok {
			return string([]byte{byte(c)}), 3
		}
	case next == 'x':
		if c, ok := number(2, 4); ok {
			return string([]byte{byte(c)}), 4
		}
	case next == 'u':
		if r, ok := number(2, 6); ok {
			if low, paired := number(8, 12); paired && utf16.IsSurrogate(r) && text[6:8] == `\u` {
				return string(utf16.DecodeRune(r, low)), 12
			}
			return string(r), 6
		}
	default:
		if i := strings.IndexByte("nrt", next); i >= 0 {
			return "\n\r\t"[i : i+1], 2
		}
		if strings.IndexByte(`"'\/ !#$&()*;<>?|`, next) >= 0 {
			return text[1:2], 2
		}
	}
	return "", 0
}

// A run of base64 is decoded if its length lies between these. A longer one is data, such as an image.
const (
	MinBase64Length = 12
	MaxBase64Length = 256
)

var urlAlphabet = strings.NewReplacer("-", "+", "_", "/")

// FromBase64 decodes a run of base64. It returns "" unless the result is text.
func FromBase64(run string) string {
	if len(run) > MaxBase64Length || upper.Count(run) == 0 {
		return ""
	}
	// In most words, the first character already stands for a byte that starts no character of UTF-8.
	if strings.IndexByte("ghijklmnopqrstuv", run[0]) >= 0 {
		return ""
	}
	plain, err := base64.RawStdEncoding.DecodeString(urlAlphabet.Replace(run))
	text := string(plain)
	isControl := func(r rune) bool { return r < ' ' && !space[r] }
	if err != nil || !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
		return ""
	}
	return text
}
