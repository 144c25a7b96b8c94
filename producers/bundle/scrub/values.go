package scrub

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

// spelling is one way to write a value, in lower case.
type spelling struct {
	text string
	kind Kind
	// encoded marks a spelling in base64. The whole run of base64 around it is removed.
	encoded bool
}

// minDistinctiveLength is the length from which a part of a value is unlikely to occur by chance.
const minDistinctiveLength = 8

// spellingsOf returns the forms of a value to search for. It leaves out escaped
// forms, as texts are also searched without their escapes.
func spellingsOf(value string, kind Kind) (all []spelling) {
	add := func(text string, encoded bool) {
		if n := (spelling{ascii.Fold(text), kind, encoded}); !slices.Contains(all, n) {
			all = append(all, n)
		}
	}
	value = strings.TrimSpace(value)
	for _, form := range []string{
		value, norm.NFC.String(value), norm.NFD.String(value), strings.ToUpper(value), strings.ToLower(value),
		strings.Join(strings.Fields(value), " "), strings.ReplaceAll(value, " ", "+"), url.QueryEscape(value),
	} {
		add(form, false)
	}
	// Prose is wrapped at any of its spaces.
	for i := range ascii.Indexes(ascii.Window(value, 0, 80), " ") {
		add(value[:i]+"\n"+value[i+1:], false)
	}
	// A diff puts marks between lines, and the views mask a credential inside a longer value.
	masked, _ := secrets.Mask(value)
	for _, piece := range slices.Concat(strings.Split(value, "\n"), markerPattern().Split(masked, -1)) {
		piece = strings.TrimSpace(piece)
		if len(piece) >= minDistinctiveLength {
			add(piece, false)
		}
	}
	// In base64 a value has three spellings, by how many bytes precede it. The characters at its ends also depend on its neighbours.
	for before := range 3 {
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			text := alphabet.EncodeToString(append(make([]byte, before), value...))
			if from, to := (before*8+5)/6, (before+len(value))*8/6; to-from >= 6 {
				add(text[from:to], true)
			}
		}
	}
	if len(value) >= minDistinctiveLength {
		add(hex.EncodeToString([]byte(value)), false)
	}
	return all
}

func findValues(spans []span, t *ascii.Text, values []spelling, m mode) []span {
	folded := t.Folded
	for _, n := range values {
		done := 0
		for start := range t.FoldedIndexes(n.text) {
			end := start + len(n.text)
			if n.encoded && start >= done {
				start, end = base64Chars.Start(folded, start, start), base64Chars.End(folded, end)
			}
			// A scan also reads ids and digests, which hold any short value by chance.
			wholeWord := !alnum[ascii.At(folded, start-1)] && !alnum[ascii.At(folded, end)]
			if m&withLearnt != 0 || len(n.text) >= minDistinctiveLength || wholeWord {
				spans = append(spans, span{start, end, n.kind, learntDetail})
				done = end
			}
		}
	}
	return spans
}

const (
	ellipsis       = "…"
	middleEllipsis = "\n" + ellipsis + "\n"
	// maxFragment is how many bytes are removed at most on either side of a truncation.
	maxFragment = 256
)

var nonSpaceChars = ascii.AllBut(" \t\r\n")

// findFragments finds the remains of any word or value that a truncation has split. The views truncate their texts,
// and rules quote from those, so a part of a value may be left that no pattern matches.
func (s *Scrubber) findFragments(spans []span, text string) []span {
	var folded string
	if len(s.policyValues)+len(s.learntValues) > 0 {
		folded = ascii.Fold(text)
	}
	spans = s.findValueParts(spans, folded, len(text), 0, 6)
	for i := range ascii.Indexes(text, ellipsis) {
		left, right := i, i+len(ellipsis)
		start, end := nonSpaceChars.Start(text, left, maxFragment), left
		if i > 0 && strings.HasPrefix(text[i-1:], middleEllipsis) {
			// The name that shows a word to be a password may have been cut off, so the rest of the line is removed too.
			left, right = left-1, right+1
			rest, _, _ := strings.Cut(ascii.Window(text, right, maxFragment), "\n")
			start, end = nonSpaceChars.Start(text, left, maxFragment), left
			spans = append(spans, span{start: right, end: nonSpaceChars.End(ascii.Window(text, 0, right+2*maxFragment), right+len(rest)), kind: Fragment})
		} else if end-start < 12 && strings.Trim(text[min(start+1, end):end], ascii.Lower) == "" {
			start = end // a word of prose
		}
		spans = append(spans, span{start: start, end: end, kind: Fragment})
		spans = s.findValueParts(spans, folded, left, right, 2)
	}
	return spans
}

// findValueParts finds the start of a known value that ends at left, and the end of one that starts at right.
func (s *Scrubber) findValueParts(spans []span, folded string, left, right, minLength int) []span {
	for _, values := range [][]spelling{s.policyValues, s.learntValues} {
		for _, n := range values {
			for size := min(len(n.text)-1, maxFragment); size >= minLength && !n.encoded; size-- {
				if size <= left && folded[left-size] == n.text[0] && folded[left-size:left] == n.text[:size] {
					spans = append(spans, span{start: left - size, end: left, kind: Fragment})
				}
				end := right + size
				if end <= len(folded) && folded[right] == n.text[len(n.text)-size] && strings.HasSuffix(n.text, folded[right:end]) {
					spans = append(spans, span{start: right, end: end, kind: Fragment})
				}
			}
		}
	}
	return spans
}
