package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

// span is the place of something to remove.
type span struct {
	start, end int
	kind       Kind
	// detail is a secret's kind, or the name that a pseudonym is made of.
	detail string
}

// mode says what is looked for besides the patterns and the policy's values.
type mode int

const (
	// learnt adds what only the exporter knows, and what is too ordinary to refuse a bundle for: names and UUIDs.
	learnt mode = 1 << iota
	// prose adds what a name may equal by chance: an id, as some formats use a task's name for one, and an ordinary variable's value.
	// It also adds the settings, which only a text has.
	prose
	// cuts adds what an earlier truncation has left of a word.
	cuts
	// wholeLines takes a variable's value to the end of its line, as env prints it.
	wholeLines
	// markup leaves out what goes by looks alone.
	markup
)

// find returns what is to be removed, in order and without overlaps.
func (s *Scrubber) find(text string, m mode) []span {
	if len(text) < 3 {
		return nil
	}
	// Markers are hidden, or their words would be taken for the names of secrets.
	shown := text
	if strings.Contains(text, "[") {
		shown = marker().ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("*", len(found)) })
	}
	spans := s.collect(nil, shown, m, secrets.MaxDecodings)
	if m&cuts != 0 {
		spans = s.fragments(spans, shown)
	}
	spans = slices.DeleteFunc(spans, func(sp span) bool {
		part := shown[sp.start:sp.end]
		return part == "" || part != text[sp.start:sp.end] && !strings.ContainsFunc(part, func(r rune) bool { return r > 127 || alnum[r] })
	})
	slices.SortFunc(spans, func(x, y span) int { return cmp.Or(x.start-y.start, y.end-x.end) })
	merged := spans[:0]
	for _, sp := range spans {
		if len(merged) == 0 || sp.start >= merged[len(merged)-1].end {
			merged = append(merged, sp)
			continue
		}
		last := &merged[len(merged)-1]
		if sp.start == last.start && sp.end == last.end && sp.outranks(*last) || last.kind == Fragment && sp.end >= last.end {
			last.kind, last.detail = sp.kind, sp.detail
		}
		last.end = max(last.end, sp.end)
	}
	return merged
}

// vague lists the details of secrets that say less than a provider's format does, the least last.
var vague = []string{known, secrets.KindNamed, secrets.KindOpaque}

func (sp span) outranks(other span) bool {
	if sp.kind == other.kind {
		return slices.Index(vague, sp.detail) < slices.Index(vague, other.detail)
	}
	return slices.Index(precedence, sp.kind) < slices.Index(precedence, other.kind)
}

func (s *Scrubber) collect(spans []span, text string, m mode, decodings int) []span {
	folded := ascii.Fold(text)
	spans = findValues(spans, folded, s.given, m)
	spans = findEmails(s.findHomes(addSecrets(spans, secrets.ByFormat(text)), text), text)
	if m&markup == 0 {
		spans = addSecrets(spans, secrets.ByLooks(text))
		spans = findPlaced(spans, text, m)
		spans = findVariables(findReasoning(findBlocks(spans, text), text, folded), text, m)
	}
	if m&learnt != 0 {
		spans = findValues(s.findIDs(spans, text, m), folded, s.known, m)
		spans = s.names.find(spans, text, folded)
		spans = findAddresses(findHosts(spans, text), text)
	}
	if m&prose != 0 {
		spans = findValues(spans, folded, s.ambient, m)
		spans = findSettings(spans, settings, text, folded)
		spans = s.people.find(findPeople(spans, text), text, folded)
		if value := strings.TrimSpace(text); s.printed[value] {
			start := strings.Index(text, value)
			spans = append(spans, span{start, start + len(value), Secret, known})
		}
	}
	if decodings == 0 {
		return spans
	}
	if plain, from := secrets.Unescape(text); from != nil {
		for _, sp := range s.collect(nil, plain, m, decodings-1) {
			sp.start, sp.end = int(from[sp.start]), int(from[sp.end])
			spans = append(spans, sp)
		}
	}
	for start, end := range base64Chars.Runs(text, secrets.ShortestBase64) {
		if plain := secrets.FromBase64(text[start:end]); plain != "" {
			if inside := s.collect(nil, plain, m&markup, decodings-1); len(inside) > 0 {
				spans = append(spans, span{start, end, inside[0].kind, inside[0].detail})
			}
		}
	}
	return spans
}

// lazy compiles a pattern when it is first needed, so that a command which sanitizes nothing starts no later.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	alnum       = ascii.SetOf(ascii.Alphanumerics)
	wordChars   = ascii.SetOf(ascii.Alphanumerics + "_-")
	dottedChars = ascii.SetOf(ascii.Alphanumerics + "_-.")
	base64Chars = ascii.SetOf(ascii.Alphanumerics + "_-+/")
	spaces      = ascii.SetOf(" \t\r\n")
	blanks      = ascii.SetOf(" \t")
	quotes      = ascii.SetOf("\"'`")
)
