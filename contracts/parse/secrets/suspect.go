package secrets

import (
	"regexp"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// This file and those named place_*.go serve text that is about to leave its owner. Unlike [Mask],
// they err toward finding, and they do not run during an import.

// Found is the place of a value in a text.
type Found struct {
	Start, End int
	Kind       string
}

// The kinds of a value that is known only by its place, and only by its looks.
const (
	KindNamed  = "named"
	KindOpaque = "opaque"
)

// ByFormat finds what [Mask] would replace, and the formats that are too slow or too doubtful for it.
// Here and in [ByPlace] and [ByLooks], the places are in no order and may overlap.
func ByFormat(text string) (all []Found) {
	for found := next(text, 0); found.kind != ""; found = next(text, found.end) {
		all = append(all, Found{found.start, found.end, found.kind})
	}
	for start, end := range shapeChars.Runs(text, 20) {
		word := text[start:end]
		for _, s := range shapes {
			if !strings.Contains(word, s.anchor) {
				continue
			}
			for _, place := range s.pattern().FindAllStringIndex(word, -1) {
				all = append(all, Found{start + place[0], start + place[1], s.kind})
			}
		}
	}
	return all
}

// ByPlace finds the values that the text around them shows to be credentials, whatever they look like.
func ByPlace(text string) []Found {
	s := &search{text: text, folded: ascii.Fold(text)}
	s.findNamed()
	s.findArguments()
	s.findInput()
	s.findPrinted()
	s.findInSyntax()
	s.findWithoutScheme()
	s.findPgpass()
	s.findInColumns()
	s.findSecretData()
	s.findCards()
	return s.found
}

// search collects what the rules of place find in one text.
type search struct {
	text, folded string
	found        []Found
}

func (s *search) add(start, end int) {
	s.found = append(s.found, Found{start, end, KindNamed})
}

// lazy compiles a pattern when it is first needed, so that a command which needs none starts no later.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// lineEnd returns where the line of text[i] ends, within most bytes. A line break may be escaped.
func lineEnd(text string, i, most int) int {
	rest := line(text, i, most)
	rest, _, _ = strings.Cut(rest, `\n`)
	return i + len(strings.TrimRight(strings.TrimSuffix(rest, `\r`), " \t\r"))
}

var lineChars = ascii.AllBut("\n")

// margin holds what tools put before a line: indentation, its number, and a diff's marks.
var margin = ascii.SetOf(" \t+-|:>→" + ascii.Digits)

// startsLine reports whether only a margin precedes text[i] on its line.
func startsLine(text string, i int) bool {
	start := margin.Start(text, i, 80)
	return start == 0 || text[start-1] == '\n' || strings.HasSuffix(text[:start], `\n`)
}
