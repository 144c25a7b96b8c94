package forget

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ebo/ebo/contracts"
)

const (
	// minText keeps a short, mistyped text from matching everything.
	minText = 6
	maxText = 16 << 10
	// minEncoded is the length from which a text is also searched for in base64. A shorter one would match by chance.
	minEncoded = 9
	// maxEscapes is how often a text may have been escaped as JSON.
	maxEscapes = 8
	// maxGrowth is the factor by which escaping may have lengthened the text. It sets the overlap between two windows of a search.
	maxGrowth = 160
	// erasedText replaces the text.
	erasedText = "[erased]"
)

// Text is the secret text to erase. No method reveals it.
type Text struct {
	plain string
	// forms holds the text and its encoded forms, each of which is searched for literally.
	forms [][]byte
	// hasPunctuation is set if a URL would escape some of it.
	hasPunctuation bool
	// reach is how far from an escape a form can end that only unescaping reveals.
	reach int
}

// ReadText reads a text to its end. White space around it, and a byte order mark, are no part of it.
func ReadText(r io.Reader) (*Text, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 2*maxText))
	if err != nil {
		return nil, err
	}
	plain := strings.TrimSpace(string(data))
	if len(plain) < minText || len(data) > maxText {
		return nil, contracts.Usagef("standard input must hold the text to forget, of %d bytes to %d KiB; of a longer one, give a line", minText, maxText>>10)
	}
	unix := strings.ReplaceAll(plain, "\r\n", "\n")
	// It may have been copied out of a JSON file.
	forms := []string{plain, unix, strings.ReplaceAll(unix, "\n", "\r\n"), string(unescapeJSON(nil, []byte(plain), len(plain))), url.QueryEscape(plain)}
	forms = slices.Concat(forms, asBase64(plain), asUTF16(plain))
	t := &Text{plain: plain, hasPunctuation: url.QueryEscape(plain) != plain}
	for _, form := range slices.Compact(slices.Sorted(slices.Values(forms))) {
		if len(form) >= minText {
			t.forms = append(t.forms, []byte(form))
			t.reach = max(t.reach, len(form)*len("%00")+maxEscapes*len(`\u0000\u0000`))
		}
	}
	return t, nil
}

// asBase64 returns the base64 characters that depend on the text alone, for each of the three offsets at which it can start in a group.
func asBase64(text string) (forms []string) {
	if len(text) < minEncoded {
		return nil
	}
	for before := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, before), text...))
			forms = append(forms, encoded[(8*before+5)/6:8*(before+len(text))/6])
		}
	}
	return forms
}

// asUTF16 returns a text in both byte orders. A search drops zero bytes, so an ASCII text needs no such forms.
func asUTF16(text string) []string {
	if utf8.RuneCountInString(text) == len(text) {
		return nil
	}
	var little, big []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		little = binary.LittleEndian.AppendUint16(little, unit)
		big = binary.BigEndian.AppendUint16(big, unit)
	}
	return []string{string(little), string(big)}
}

// FoundIn reports whether some bytes hold the text, in any of its forms.
func (t *Text) FoundIn(data []byte) bool {
	if t.foundInEscaped(data) {
		return true
	}
	return bytes.IndexByte(data, 0) >= 0 && t.foundInEscaped(bytes.ReplaceAll(data, []byte{0}, nil))
}

func (t *Text) foundInString(s string) bool { return t.FoundIn([]byte(s)) }

func (t *Text) foundInEscaped(data []byte) bool {
	var buf []byte
	for range maxEscapes + 1 {
		if t.formFoundIn(data) {
			return true
		}
		if t.hasPunctuation && bytes.IndexByte(data, '%') >= 0 && t.formFoundIn(unescapeURL(data)) {
			return true
		}
		if bytes.IndexByte(data, '\\') < 0 {
			return false
		}
		if buf == nil {
			buf = make([]byte, 0, len(data))
		}
		// Unescaping only shortens, so it can write over what it has read.
		shorter := unescapeJSON(buf, data, t.reach)
		if len(shorter) == len(data) {
			return false
		}
		data = shorter
	}
	return false
}

func (t *Text) formFoundIn(data []byte) bool {
	return slices.ContainsFunc(t.forms, func(spelling []byte) bool { return bytes.Contains(data, spelling) })
}

// unescapeJSON appends data to out, with each of JSON's escapes read once. Any other backslash stays.
// It leaves out the bytes that are farther than reach from any backslash, as a search has seen those already.
func unescapeJSON(out, data []byte, reach int) []byte {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 || i == len(data)-1 {
			return append(out, data[:min(reach, len(data))]...)
		}
		if i > 2*reach {
			const gap = 0xFF // no text has it
			out = append(append(append(out, data[:reach]...), gap), data[i-reach:i]...)
		} else {
			out = append(out, data[:i]...)
		}
		data = data[i:]
		if letter := strings.IndexByte(letters, data[1]); letter >= 0 {
			out = append(out, meanings[letter])
			data = data[2:]
			continue
		}
		r, size := readCodePoint(data)
		if size == 0 {
			out = append(out, '\\')
			data = data[1:]
		} else {
			out = utf8.AppendRune(out, r)
			data = data[size:]
		}
	}
}

// readCodePoint reads a \u escape, or a pair of them. The size is 0 if the data starts with none.
func readCodePoint(data []byte) (r rune, size int) {
	const length = len(`\u0000`)
	unit := func(data []byte) (rune, bool) {
		var value [2]byte
		if len(data) < length || data[0] != '\\' || data[1] != 'u' {
			return 0, false
		}
		_, err := hex.Decode(value[:], data[2:length])
		return rune(binary.BigEndian.Uint16(value[:])), err == nil
	}
	first, ok := unit(data)
	if !ok {
		return 0, 0
	}
	second, _ := unit(data[length:])
	if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
		return pair, 2 * length
	}
	return first, length
}

// unescapeURL reads each %XX. Unlike the standard library, it leaves any other percent sign as it is.
func unescapeURL(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for {
		i := bytes.IndexByte(data, '%')
		if i < 0 || i+3 > len(data) {
			return append(out, data...)
		}
		out = append(out, data[:i]...)
		data = data[i:]
		decoded, err := hex.AppendDecode(out, data[1:3])
		if err == nil {
			out = decoded
			data = data[3:]
		} else {
			out = append(out, '%')
			data = data[1:]
		}
	}
}

// redact replaces the text in a string. If the string contains an encoded form of the text, the whole string is replaced.
func (t *Text) redact(s string) string {
	if t == nil || !t.foundInString(s) {
		return s
	}
	if rest := strings.ReplaceAll(s, t.plain, erasedText); !t.foundInString(rest) {
		return rest
	}
	return erasedText
}

// streamMatcher searches the bytes that are written to it, and also finds a match that spans several writes.
type streamMatcher struct {
	text   *Text
	window []byte
	found  bool
}

func (f *streamMatcher) Write(p []byte) (int, error) {
	if f.found {
		return len(p), nil
	}
	f.window = append(f.window, p...)
	overlap := maxGrowth * len(f.text.plain)
	if len(f.window) >= max(4*overlap, 256<<10) {
		f.found = f.text.FoundIn(f.window)
		f.window = f.window[:copy(f.window, f.window[len(f.window)-overlap:])]
	}
	return len(p), nil
}

// finish reports whether anything that was written holds the text.
func (f *streamMatcher) finish() bool { return f.found || f.text.FoundIn(f.window) }
