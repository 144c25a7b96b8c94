package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// The rules in this file and in context_*.go are for text that is about to be shared. Unlike [Mask],
// they prefer a false match to a missed credential, and they do not run during an import.

// Match is where a possible credential lies in a text.
type Match struct {
	Start, End int
	Kind       string
}

// The kinds of a value that is found only by its context, and only by its appearance.
const (
	KindNamed  = "named"
	KindOpaque = "opaque"
)

// ByFormat finds what [Mask] would replace, and also the formats that are too slow or too doubtful for Mask. Here
// and in [ByContext] and [ByAppearance], the matches are in no order and may overlap.
func ByFormat(t *ascii.Text) (all []Match) {
	text := t.Plain
	for found := nextMatch(text, 0); found.kind != ""; found = nextMatch(text, found.end) {
		all = append(all, Match{found.start, found.end, found.kind})
	}
	for start, end := range regexpFormatChars.Runs(text, 20) {
		inWord := func(anchor string) bool { return t.MayHave(anchor) && strings.Contains(t.Folded[start:end], anchor) }
		for _, s := range regexpFormats {
			if !slices.ContainsFunc(s.anchors, inWord) {
				continue
			}
			for _, match := range s.pattern().FindAllStringIndex(text[start:end], -1) {
				all = append(all, Match{start + match[0], start + match[1], s.kind})
			}
		}
	}
	return all
}

// ByContext finds the values that the surrounding text shows to be credentials, whatever they look like.
func ByContext(text *ascii.Text) []Match {
	s := &search{Text: text, text: text.Plain}
	s.findNamed()
	s.findArguments()
	s.findInput()
	s.findCommandOutput()
	s.findInSyntax()
	s.findWithoutScheme()
	s.findPgpass()
	s.findInColumns()
	s.findSecretData()
	s.findCards()
	return s.found
}

// search collects what the rules of [ByContext] find in one text.
type search struct {
	*ascii.Text
	text  string
	found []Match
}

func (s *search) add(start, end int) {
	s.found = append(s.found, Match{start, end, KindNamed})
}

// lazy compiles a pattern on first use, so that unused patterns do not slow the start of a command.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// lineEnd returns where the line of text[i] ends, looking at most limit bytes ahead. An escaped line break also ends it.
func lineEnd(text string, i, limit int) int {
	rest := lineWindow(text, i, limit)
	rest, _, _ = strings.Cut(rest, `\n`)
	return i + len(strings.TrimRight(strings.TrimSuffix(rest, `\r`), " \t\r"))
}

var lineChars = ascii.AllBut("\n")

// marginChars holds the bytes that tools put before a line: indentation, a line number, and a diff's marks.
var marginChars = ascii.SetOf(" \t+-|:>→" + ascii.Digits)

// startsLine reports whether only a margin precedes text[i] on its line.
func startsLine(text string, i int) bool {
	start := marginChars.Start(text, i, 80)
	return start == 0 || text[start-1] == '\n' || strings.HasSuffix(text[:start], `\n`)
}
