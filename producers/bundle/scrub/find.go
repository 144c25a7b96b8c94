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

// span is a range of a text that is to be removed.
type span struct {
	start, end int
	kind       Kind
	// detail is a secret's kind, or the name that a pseudonym is made of.
	detail string
}

// mode selects the rules that run in addition to the patterns and the policy's values.
type mode int

const (
	// withLearnt adds the values that only the exporter knows, and those too common to refuse a bundle for: names and UUIDs.
	withLearnt mode = 1 << iota
	// freeText adds the rules that a name, such as a label, could match by chance: ids (some formats use a task's name as one)
	// and the values of ordinary variables. It also adds the context rules, which need surrounding text. It needs withLearnt.
	freeText
	// withFragments adds the parts of words that an earlier truncation has left.
	withFragments
	// wholeLines makes a variable's value run to the end of its line, as env prints it.
	wholeLines
	// markup leaves out the rules that would match a page's scripts and styles.
	markup
)

// find returns what is to be removed, in order and without overlaps.
func (s *Scrubber) find(text string, m mode) []span {
	if len(text) < 3 {
		return nil
	}
	// Markers are hidden, or their words would be taken for the names of secrets.
	searched := text
	if strings.Contains(text, "[") {
		searched = markerPattern().ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("*", len(found)) })
	}
	spans := s.collect(nil, searched, m, secrets.MaxDecodings)
	if m&withFragments != 0 {
		spans = s.findFragments(spans, searched)
	}
	spans = slices.DeleteFunc(spans, func(sp span) bool {
		part := searched[sp.start:sp.end]
		coversMarker := part != text[sp.start:sp.end]
		return part == "" || coversMarker && !strings.ContainsFunc(part, func(r rune) bool { return r > 127 || alnum[r] })
	})
	slices.SortFunc(spans, func(x, y span) int { return cmp.Or(x.start-y.start, y.end-x.end) })
	merged := spans[:0]
	for _, sp := range spans {
		if len(merged) == 0 || sp.start >= merged[len(merged)-1].end {
			merged = append(merged, sp)
			continue
		}
		last := &merged[len(merged)-1]
		sameRange := sp.start == last.start && sp.end == last.end
		if sameRange && sp.outranks(*last) || last.kind == Fragment && sp.end >= last.end {
			last.kind, last.detail = sp.kind, sp.detail
		}
		last.end = max(last.end, sp.end)
	}
	return merged
}

// vagueDetails lists the details of secrets that say less than a provider's format does. The vaguest is last.
var vagueDetails = []string{learntDetail, secrets.KindNamed, secrets.KindOpaque}

func (sp span) outranks(other span) bool {
	if sp.kind == other.kind {
		return slices.Index(vagueDetails, sp.detail) < slices.Index(vagueDetails, other.detail)
	}
	return slices.Index(precedence, sp.kind) < slices.Index(precedence, other.kind)
}

// collect runs the rules on a text, and then on what the text decodes to. Its spans are in no order and may overlap.
func (s *Scrubber) collect(spans []span, text string, m mode, decodings int) []span {
	t := ascii.NewText(text)
	spans = findValues(spans, t, s.policyValues, m)
	found := s.credentials.in(t)
	spans = addSecrets(spans, found.byFormat)
	spans = s.findHomes(spans, t)
	spans = findEmails(spans, text)
	if m&markup == 0 {
		spans = addSecrets(spans, secrets.ByAppearance(text))
		spans = addByContext(spans, text, found.byContext, m)
		spans = findEncodedData(spans, t)
		spans = findReasoning(spans, t)
		spans = findVariables(spans, text, m)
	}
	var named identities
	if m&withLearnt != 0 {
		named = s.identities.in(t)
		spans = s.findIDs(spans, text, m)
		spans = findValues(spans, t, s.learntValues, m)
		spans = s.names.find(spans, t)
		spans = append(spans, named.hosts...)
		spans = findAddresses(spans, text)
	}
	if m&freeText != 0 {
		spans = findValues(spans, t, s.envValues, m)
		spans = findByRules(spans, variableRules, t)
		spans = append(spans, named.byRules...)
		spans = append(spans, named.people...)
		spans = s.people.find(spans, t)
		if value := strings.TrimSpace(text); s.printedSecrets[value] {
			start := strings.Index(text, value)
			spans = append(spans, span{start, start + len(value), Secret, learntDetail})
		}
	}
	if decodings == 0 {
		return spans
	}
	if plain, offsets := secrets.Unescape(text); offsets != nil {
		for _, sp := range s.collect(nil, plain, m, decodings-1) {
			sp.start, sp.end = int(offsets[sp.start]), int(offsets[sp.end])
			spans = append(spans, sp)
		}
	}
	for start, end := range base64Chars.Runs(text, secrets.MinBase64Length) {
		if plain := secrets.FromBase64(text[start:end]); plain != "" {
			if inside := s.collect(nil, plain, m&markup, decodings-1); len(inside) > 0 {
				spans = append(spans, span{start, end, inside[0].kind, inside[0].detail})
			}
		}
	}
	return spans
}

// lazy compiles a pattern on first use, so that unused patterns do not slow the start of a command.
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
