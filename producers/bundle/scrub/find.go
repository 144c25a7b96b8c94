package scrub

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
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

// maxDecodings is how many layers of encoding are taken off.
const maxDecodings = 3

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
	spans := s.collect(nil, shown, m, maxDecodings)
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
var vague = []string{"known", named, opaque}

func (sp span) outranks(other span) bool {
	if sp.kind == other.kind {
		return slices.Index(vague, sp.detail) < slices.Index(vague, other.detail)
	}
	return slices.Index(precedence, sp.kind) < slices.Index(precedence, other.kind)
}

func (s *Scrubber) collect(spans []span, text string, m mode, decodings int) []span {
	folded := fold(text)
	spans = findValues(spans, folded, s.given, m)
	spans = findEmails(s.findHomes(findCredentials(spans, text), text), text)
	if m&markup == 0 {
		spans = findVariables(findReasoning(findBlocks(findSuspects(spans, text), text), text, folded), text, m)
	}
	if m&learnt != 0 {
		spans = findNames(findValues(s.findIDs(spans, text, m), folded, s.known, m), folded, s.names)
		spans = findAddresses(findHosts(spans, text), text)
	}
	if m&prose != 0 {
		spans = findSettings(findValues(spans, folded, s.ambient, m), text, folded)
	}
	if decodings == 0 {
		return spans
	}
	if plain, from := unescape(text); from != nil {
		for _, sp := range s.collect(nil, plain, m, decodings-1) {
			sp.start, sp.end = int(from[sp.start]), int(from[sp.end])
			spans = append(spans, sp)
		}
	}
	for start, end := range runs(text, base64Chars, shortestBase64) {
		if plain := fromBase64(text[start:end]); plain != "" {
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

// charset is a set of bytes.
type charset [256]bool

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

var (
	alnum       = setOf(lowerCase + upperCase + digits)
	wordChars   = setOf(lowerCase + upperCase + digits + "_-")
	dottedChars = setOf(lowerCase + upperCase + digits + "_-.")
	base64Chars = setOf(lowerCase + upperCase + digits + "_-+/")
	spaces      = setOf(" \t\r\n")
	quotes      = setOf("\"'`")
)

func setOf(chars string) *charset {
	var set charset
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return &set
}

// after returns where the run of the set's bytes that starts at i ends.
func (set *charset) after(text string, i int) int {
	for i < len(text) && set[text[i]] {
		i++
	}
	return i
}

// before returns where the run that ends at i starts, looking back at most so far.
func (set *charset) before(text string, i, most int) int {
	for floor := max(i-most, 0); i > floor && set[text[i-1]]; {
		i--
	}
	return i
}

// runs yields the start and the end of each run of a set's bytes that has a least length.
func runs(text string, set *charset, least int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start+least <= len(text); start++ {
			end := set.after(text, start)
			if end-start >= least && !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// places yields where a text has an anchor.
func places(text, anchor string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(anchor) {
			i := strings.Index(text[from:], anchor)
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}

// at returns text[i], or zero outside the text.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// window returns at most n bytes from i on.
func window(text string, i, n int) string { return text[i:min(i+n, len(text))] }

// fold puts ASCII into lower case, which moves no byte.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if c-'A' < 26 {
			folded[i] = c | 0x20
		}
	}
	return string(folded)
}
