package textmatch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// prefilter passes a text that has one probe of each list. Without lists it passes every text.
type prefilter [][]*probe

func (f prefilter) passes(text string) bool {
	for _, probes := range f {
		if !slices.ContainsFunc(probes, func(p *probe) bool { return p.in(text) }) {
			return false
		}
	}
	return true
}

// probe looks for the letters and digits of a literal, and ignores all else between them. So it need not know how
// punctuation and white space are escaped. It starts at a rare letter, which the processor finds many bytes at a time.
type probe struct {
	// anchors has each spelling of the first letter, and rest has the letters that follow it.
	anchors []string
	rest    []rune
}

// A probe has at most maxLetters letters. It leaves out those before its anchor, but keeps minLetters and half of them.
const (
	minLetters = 8
	maxLetters = 48
)

// byFrequency lists letters and digits from the commonest in transcripts to the rarest.
const byFrequency = "etnsraoic0ld1u2pm4f3856b97ghyvwkxjzq"

// newProbe returns nil for a literal without letters or digits.
func newProbe(literal string) *probe {
	var letters []rune
	// Asterisks may stand for a credential, whose letters the text has in their place.
	for piece := range strings.SplitSeq(literal, "*") {
		if found := lettersOf(piece); len(found) > len(letters) {
			letters = found
		}
	}
	if len(letters) == 0 {
		return nil
	}
	first := 0
	for i := range len(letters) - max(minLetters, len(letters)/2) + 1 {
		if strings.IndexRune(byFrequency, letters[i]) > strings.IndexRune(byFrequency, letters[first]) {
			first = i
		}
	}
	return &probe{anchors: spellings(letters[first]), rest: letters[first+1 : min(first+maxLetters, len(letters))]}
}

func lettersOf(text string) (letters []rune) {
	for _, r := range text {
		if isLetter(r) {
			letters = append(letters, foldRune(r))
		}
	}
	return letters
}

// isLetter reports whether a probe looks at a rune. It ignores those that JSON writes as two escapes.
func isLetter(r rune) bool { return r <= 0xffff && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

// spellings returns each case of a letter, in UTF-8 and as JSON may escape it.
func spellings(letter rune) (all []string) {
	for r := unicode.SimpleFold(letter); ; r = unicode.SimpleFold(r) {
		if foldRune(r) == letter {
			all = append(all, string(r))
			if r > unicode.MaxASCII {
				all = append(all, fmt.Sprintf(`\u%04x`, r), fmt.Sprintf(`\u%04X`, r))
			}
		}
		if r == letter {
			return slices.Compact(all)
		}
	}
}

// maxSteps bounds the work at one anchor. A text that needs more passes.
const maxSteps = 500

func (p *probe) in(text string) bool {
	for _, anchor := range p.anchors {
		for rest := text; ; {
			i := strings.Index(rest, anchor)
			if i < 0 {
				break
			}
			rest = rest[i+len(anchor):]
			if len(p.rest) > 0 && len(rest) > 0 && asciiLetters[rest[0]] && rune(rest[0]|0x20) != p.rest[0] {
				continue // Most anchors end here.
			}
			steps := maxSteps
			if startsWithLetters(rest, p.rest, &steps) {
				return true
			}
		}
	}
	return false
}

var asciiLetters = ascii.SetOf(ascii.Lower + ascii.Upper)

// startsWithLetters reports whether the first letters of a text can be read as the wanted ones, or the steps are used up.
func startsWithLetters(text string, wanted []rune, steps *int) bool {
	for len(wanted) > 0 {
		*steps--
		if *steps < 0 {
			return true
		}
		if text == "" {
			return false
		}
		if r, size := specialAt(text); size > 0 && continuesAfter(r, text[size:], wanted, steps) {
			return true
		}
		r, size := rune(text[0]), 1
		switch {
		case r >= utf8.RuneSelf:
			r, size = utf8.DecodeRuneInString(text)
			if isLetter(r) && foldRune(r) != wanted[0] {
				return false
			}
			if isLetter(r) {
				wanted = wanted[1:]
			}
		case !alphanumerics[r]:
		case r|0x20 == wanted[0]:
			wanted = wanted[1:]
		default:
			return false
		}
		text = text[size:]
	}
	return true
}

// continuesAfter is like startsWithLetters for a rune that is followed by a text.
func continuesAfter(r rune, text string, wanted []rune, steps *int) bool {
	if !isLetter(r) {
		return startsWithLetters(text, wanted, steps)
	}
	return foldRune(r) == wanted[0] && startsWithLetters(text, wanted[1:], steps)
}

// specialAt reads an escape, or a mark that has letters or digits, at the start of a text. It returns the rune that
// this stands for, or zero, and its length. The same bytes may also be plain text, as the \n in C:\new is.
func specialAt(text string) (r rune, length int) {
	switch c := text[0]; {
	case c == '\\' && len(text) >= 6 && text[1] == 'u':
		if code, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(code), 6
		}
	case c == '\\' && strings.IndexByte("nrtbfNRT", ascii.At(text, 1)) >= 0:
		return 0, 2
	case c == '[':
		return 0, colourCode(text)
	case c == ']':
		return 0, linkTarget(text)
	case c == '`' && strings.HasPrefix(text, "```"), digits[c]:
		return 0, lineMark(text)
	}
	return 0, 0
}
