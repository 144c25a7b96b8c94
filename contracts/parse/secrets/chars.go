package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	lower      = ascii.SetOf(ascii.Lower)
	upper      = ascii.SetOf(ascii.Upper)
	letter     = ascii.SetOf(ascii.Lower + ascii.Upper)
	digit      = ascii.SetOf(ascii.Digits)
	vowel      = ascii.SetOf("aeiouyAEIOUY")
	hex        = ascii.SetOf(ascii.Digits + "abcdefABCDEF")
	upperDigit = ascii.SetOf(ascii.Upper + ascii.Digits)
	alnum      = ascii.SetOf(ascii.Alphanumerics)
	identifier = ascii.SetOf(ascii.Alphanumerics + "_")
	urlSafe    = ascii.SetOf(ascii.Alphanumerics + "_-")
	dotted     = ascii.SetOf(ascii.Alphanumerics + "_-.")
	base64Std  = ascii.SetOf(ascii.Alphanumerics + "+/=")
	tokenChars = ascii.SetOf(ascii.Alphanumerics + "_-.+/=~")
	blank      = ascii.SetOf(" \t")
	space      = ascii.SetOf(" \t\r\n")
	quote      = ascii.SetOf("\"'`")
)

// hasPrefixFold is [strings.HasPrefix] for a text in any letter case. The prefix must be in lower case.
func hasPrefixFold(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := text[i]; c != prefix[i] && (!upper[c] || c|0x20 != prefix[i]) {
			return false
		}
	}
	return true
}

// wordList holds words in lower case, which match in any letter case.
type wordList []string

func wordsOf(list string) wordList { return strings.Fields(list) }

// longestPrefix returns the length of the longest word that text starts with.
func (list wordList) longestPrefix(text string) (n int) {
	for _, word := range list {
		if len(word) > n && hasPrefixFold(text, word) {
			n = len(word)
		}
	}
	return n
}

func (list wordList) has(text string) bool {
	return text != "" && list.longestPrefix(text) == len(text)
}

// startsWord reports whether text[i] starts a word, and does not continue a run of the set's bytes. The last byte of an
// escape (\n in JSON, %20 in a URL, a terminal's colour) is not part of the word that follows it.
func startsWord(text string, i int, set *ascii.Set) bool {
	before := ascii.At(text, i-1)
	switch {
	case !set[before]:
		return true
	case ascii.At(text, i-2) == '\\':
		return before == 'n' || before == 'r' || before == 't'
	case ascii.At(text, i-3) == '%':
		return hex[before] && hex[text[i-2]]
	case before == 'm':
		return strings.HasSuffix(strings.TrimRight(text[max(i-12, 0):i-1], ascii.Digits+";"), "\x1b[")
	}
	return (before == '-' || before == '+') && (i == 1 || text[i-2] == '\n') // a line of a diff
}
