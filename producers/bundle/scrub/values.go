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

// needle is one spelling of a value, in lower case.
type needle struct {
	text string
	kind Kind
	// encoded marks a spelling that is part of a run of base64, all of which goes.
	encoded bool
}

// distinctive is the length from which a piece of a value is unlikely to be anything else.
const distinctive = 8

// spellings returns the forms of a value that taking off escapes does not bring back to it.
func spellings(value string, kind Kind) (all []needle) {
	add := func(text string, encoded bool) {
		if n := (needle{ascii.Fold(text), kind, encoded}); !slices.Contains(all, n) {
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
	for i := range ascii.Places(ascii.Window(value, 0, 80), " ") {
		add(value[:i]+"\n"+value[i+1:], false)
	}
	// A diff puts marks between lines, and the views mask a credential inside a longer value.
	masked, _ := secrets.Mask(value)
	for _, piece := range slices.Concat(strings.Split(value, "\n"), marker().Split(masked, -1)) {
		if piece = strings.TrimSpace(piece); len(piece) >= distinctive {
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
	if len(value) >= distinctive {
		add(hex.EncodeToString([]byte(value)), false)
	}
	return all
}

func findValues(spans []span, folded string, needles []needle, m mode) []span {
	for _, n := range needles {
		done := 0
		for start := range ascii.Places(folded, n.text) {
			end := start + len(n.text)
			if n.encoded && start >= done {
				start, end = base64Chars.Start(folded, start, start), base64Chars.End(folded, end)
			}
			// A scan also reads ids and digests, which hold any short value by chance.
			if m&learnt != 0 || len(n.text) >= distinctive || !alnum[ascii.At(folded, start-1)] && !alnum[ascii.At(folded, end)] {
				spans, done = append(spans, span{start, end, n.kind, known}), end
			}
		}
	}
	return spans
}

const (
	ellipsis  = "…"
	middleCut = "\n" + ellipsis + "\n"
	// maxFragment is how much goes on either side of a cut.
	maxFragment = 256
)

var unspaced = ascii.AllBut(" \t\r\n")

// fragments finds what is left of anything that a cut went through. The views bound their texts,
// and rules quote from those, so a part of a value may stand where no pattern can tell it.
func (s *Scrubber) fragments(spans []span, text string) []span {
	folded := ascii.Fold(text)
	spans = s.halves(spans, folded, len(text), 0, 6)
	for i := range ascii.Places(text, ellipsis) {
		left, right := i, i+len(ellipsis)
		start, end := unspaced.Start(text, left, maxFragment), left
		if i > 0 && strings.HasPrefix(text[i-1:], middleCut) {
			// The name that shows a word to be a password may have been cut off, so the rest of the line goes too.
			left, right = left-1, right+1
			rest, _, _ := strings.Cut(ascii.Window(text, right, maxFragment), "\n")
			start, end = unspaced.Start(text, left, maxFragment), left
			spans = append(spans, span{start: right, end: unspaced.End(ascii.Window(text, 0, right+2*maxFragment), right+len(rest)), kind: Fragment})
		} else if end-start < 12 && strings.Trim(text[min(start+1, end):end], ascii.Lower) == "" {
			start = end // a word of prose
		}
		spans = s.halves(append(spans, span{start: start, end: end, kind: Fragment}), folded, left, right, 2)
	}
	return spans
}

// halves finds the start of a value that ends at left, and the end of one that starts at right.
func (s *Scrubber) halves(spans []span, folded string, left, right, least int) []span {
	for _, needles := range [][]needle{s.given, s.known} {
		for _, n := range needles {
			for size := min(len(n.text)-1, maxFragment); size >= least && !n.encoded; size-- {
				if size <= left && folded[left-size] == n.text[0] && folded[left-size:left] == n.text[:size] {
					spans = append(spans, span{start: left - size, end: left, kind: Fragment})
				}
				if end := right + size; end <= len(folded) && folded[right] == n.text[len(n.text)-size] && strings.HasSuffix(n.text, folded[right:end]) {
					spans = append(spans, span{start: right, end: end, kind: Fragment})
				}
			}
		}
	}
	return spans
}
