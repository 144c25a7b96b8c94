package textmatch

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// phrase is found as it is written, or else as a screen shows it: the text may have marks that the phrase
// lacks, and other white space. Marks that the phrase has, such as the asterisk of *args, must be in the text.
type phrase struct {
	literal string
	words   []word
}

type word struct {
	text string
	// startsLine is set if the screen broke the line before the word, which it may have done inside a longer word.
	startsLine bool
}

// screenMarks matches what a screen adds to a text: bullets, and the lines of tables and quotations.
var screenMarks = regexp.MustCompile(`[•◦▪●⏺⎿\x{2500}-\x{259f}]|\n[ \t]*[-*+] `)

func compilePhrase(query string) *Matcher {
	p := &phrase{literal: fold(query)}
	shown := screenMarks.ReplaceAllStringFunc(p.literal, func(mark string) string {
		if mark[0] == '\n' {
			return "\n"
		}
		return " "
	})
	for line := range strings.Lines(shown) {
		for i, text := range strings.Fields(line) {
			p.words = append(p.words, word{text, i == 0})
		}
	}
	// White space at an end of a single word is there to find the whole word.
	if len(p.words) == 1 && strings.Trim(p.literal, " ") != p.literal {
		p.words = nil
	}
	m := &Matcher{find: p.find}
	if probe := newProbe(query); probe != nil {
		m.prefilter = prefilter{{probe}}
	}
	return m
}

func (p *phrase) find(text string) (Span, bool) {
	text = fold(text)
	if start := strings.Index(text, p.literal); start >= 0 {
		return Span{start, start + len(p.literal)}, true
	}
	if len(p.words) == 0 {
		return Span{}, false
	}
	for start := range ascii.Indexes(text, p.words[0].text[:1]) {
		if end := p.matchAt(text, start); end >= 0 {
			return Span{start, end}, true
		}
	}
	return Span{}, false
}

// matchAt returns where the words end if they start at i, and otherwise -1.
func (p *phrase) matchAt(text string, i int) int {
	i = matchWord(text, i, p.words[0].text)
	for _, w := range p.words[1:] {
		if i < 0 {
			break
		}
		i = matchAfterGap(text, i, w)
	}
	return i
}

// matchWord returns where a word ends if it starts at i, and otherwise -1. It skips marks inside the word.
func matchWord(text string, i int, word string) int {
	for matched := 0; matched < len(word); {
		if i == len(text) {
			return -1
		}
		if text[i] == word[matched] {
			i++
			matched++
			continue
		}
		n := inlineMark(text[i:])
		if matched == 0 || n == 0 {
			return -1
		}
		// Between two letters, as in snake_case or a[i], these are no marks.
		if alphanumerics[word[matched-1]] && alphanumerics[word[matched]] && n == 1 && text[i] != '`' {
			return -1
		}
		i += n
	}
	return i
}

// maxGap is how many bytes of white space and marks may lie between two words.
const maxGap = 2000

// matchAfterGap is like matchWord, and first skips white space and marks.
func matchAfterGap(text string, i int, w word) int {
	separated, atLineStart := w.startsLine, false
	for limit := min(i+maxGap, len(text)); i < limit; {
		if separated {
			if end := matchWord(text, i, w.text); end >= 0 {
				return end
			}
		}
		rest := text[i:]
		n, endsLine := separator(rest)
		separated = separated || n > 0
		atLineStart = atLineStart || endsLine
		if n == 0 && atLineStart {
			n = lineMark(rest)
		}
		if n == 0 {
			n = inlineMark(rest)
		}
		if n == 0 {
			break
		}
		i += n
	}
	return -1
}

// separator returns the length of the white space or the border that a text starts with. A call's arguments are JSON,
// so escapes count too.
func separator(text string) (length int, endsLine bool) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsSpace(r) || r > unicode.MaxASCII && screenMarks.MatchString(text[:size]):
		return size, r == '\n'
	case r == '\\' && strings.IndexByte("nrt", ascii.At(text, 1)) >= 0:
		return 2, text[1] == 'n'
	}
	return 0, false
}

var (
	alphanumerics = ascii.SetOf(ascii.Alphanumerics)
	digits        = ascii.SetOf(ascii.Digits)
	colourCodes   = ascii.SetOf(ascii.Digits + ";")
	linkTargets   = ascii.AllBut(") \n")
)

// lineMark returns the length of the mark of a heading, a list, a quotation, a rule or a fence that a text starts with.
func lineMark(text string) int {
	if strings.HasPrefix(text, "```") {
		return alphanumerics.End(text, len("```"))
	}
	if strings.IndexByte("#>-+:|", text[0]) >= 0 {
		return 1
	}
	return listNumber(text)
}

// listNumber returns the length of the number of a list's item that a text starts with.
func listNumber(text string) int {
	const maxDigits = 3
	n := digits.End(ascii.Window(text, 0, maxDigits), 0)
	if after := ascii.At(text, n); n > 0 && (after == '.' || after == ')') && ascii.At(text, n+1) == ' ' {
		return n + 1
	}
	return 0
}

// inlineMark returns the length of the mark of emphasis, code, a link, a table's cell or a colour that a text starts with.
func inlineMark(text string) int {
	switch text[0] {
	case '*':
		// A longer run is a masked credential.
		if window := ascii.Window(text, 0, 4); window != "****" {
			return len(window) - len(strings.TrimLeft(window, "*"))
		}
	case '`', '_', '[':
		return 1
	case '~':
		if ascii.At(text, 1) == '~' {
			return 2
		}
	case '|':
		if after := ascii.At(text, 1); after == ' ' || after == '\n' {
			return 1
		}
	case '\\':
		if !alphanumerics[ascii.At(text, 1)] {
			return 1
		}
	case ']':
		return linkTarget(text)
	case '\x1b':
		if n := colourCode(text[1:]); n > 0 {
			return 1 + n
		}
	}
	return 0
}

// linkTarget returns the length of the "](URL)" that a text starts with.
func linkTarget(text string) int {
	if !strings.HasPrefix(text, "](") {
		return 0
	}
	if end := linkTargets.End(ascii.Window(text, 0, maxGap), 2); ascii.At(text, end) == ')' {
		return end + 1
	}
	return 0
}

// colourCode returns the length of what follows the escape character in a terminal's code for a colour, such as "[31m".
func colourCode(text string) int {
	if end := colourCodes.End(text, 1); ascii.At(text, 0) == '[' && ascii.At(text, end) == 'm' {
		return end + 1
	}
	return 0
}
