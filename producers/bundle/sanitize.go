package bundle

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/internal/fields"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// What an export leaves out whole, beside what a scrubber takes out of texts.
const (
	unmappedRecord  scrub.Kind = "unmapped-record"
	malformedRecord scrub.Kind = "malformed-record"
	unknownContent  scrub.Kind = "unclassified-content"
	injectedText    scrub.Kind = "injected-context"
	freeText        scrub.Kind = "free-text"
	partialSample   scrub.Kind = "sample-of-other-attempts"
)

// sanitizer makes values fit for a class, each string by the class of its field. It changes nothing for an internal bundle.
type sanitizer struct {
	*scrub.Scrubber
	class contracts.SharingClass
	// foreign holds the reasons for unknown values that are a source's words, and not ebo's.
	foreign map[string]bool
	// names saves sanitizing a model or a tool for each of its events.
	names map[string]string
}

func newSanitizer(s *scrub.Scrubber, class contracts.SharingClass) *sanitizer {
	return &sanitizer{s, class, map[string]bool{}, map[string]string{}}
}

// child returns a sanitizer for one attempt.
func (s *sanitizer) child() *sanitizer {
	return &sanitizer{s.Child(), s.class, s.foreign, map[string]string{}}
}

func (s *sanitizer) public() bool { return s.class == contracts.SharePublic }

func (s *sanitizer) clean(pointer any) {
	if s.class != contracts.ShareInternal {
		fields.Rewrite(pointer, func(class fields.Class, _, text string) string { return s.field(class, text) })
	}
}

var (
	// own matches a ULID, a digest, a date, or a word of ebo's.
	own = regexp.MustCompile(`^([0-7][0-9A-HJKMNP-TV-Z]{25}|[0-9a-f]{12}|[0-9a-f]{64}|\d{4}-\d\d-\d\d|[a-z]{1,15}([_-][a-z]{1,15}){0,4})$`)
	// plainName is all that a public bundle has of names.
	plainName = regexp.MustCompile(`^[\pL\pN<-][\pL\pN_.:/@+#=<>\[\]-]*$`)
	// titled matches a model as some harnesses show it to people.
	titled    = regexp.MustCompile(`^[A-Z][\w.-]*( [A-Z0-9][\w.-]*){1,3}$`)
	plainGap  = regexp.MustCompile(`^[a-z', ]+(:? \d+)?$`)
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)
)

const withheld = "(withheld from a public bundle)"

func (s *sanitizer) field(class fields.Class, text string) string {
	switch class {
	case fields.Own:
		if own.MatchString(text) {
			return text
		}
		return s.name(text)
	case fields.Name:
		return s.name(text)
	case fields.Model:
		if titled.MatchString(text) {
			return s.Name(text)
		}
		return s.name(text)
	case fields.Person, fields.Project:
		return s.identity(class, text)
	case fields.ID:
		return s.ID(text)
	case fields.Text, fields.Command:
		return s.text(class, text)
	case fields.Program:
		return s.text(class, text[strings.LastIndexAny(text, `/\`)+1:])
	case fields.Remark, fields.Gap:
		return s.remark(class, text)
	case fields.Variable:
		s.Count(scrub.Environment, 1)
		return "[env]"
	case fields.Unlisted:
		s.Count(unknownContent, 1)
	}
	return ""
}

func (s *sanitizer) name(text string) string {
	name, known := s.names[text]
	if !known {
		if name = s.Name(text); s.public() && (len(name) > 100 || !plainName.MatchString(name)) {
			name = s.Pseudonym("name", text)
			s.Count(freeText, 1)
		} else if hidesText(name) {
			name = s.Pseudonym("name", text)
			s.Count(unknownContent, 1)
		}
		s.names[text] = name
	}
	return name
}

var slug = regexp.MustCompile(`^[a-z0-9]*(_[a-z0-9]*)+$`)

// hidesText tells a name that a normalizer has folded out of more than a few plain words. No pattern
// would know a key that has lost its capitals and its marks.
func hidesText(name string) bool {
	return slug.MatchString(name) && (len(name) > 64 || slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return len(word) > 15 }))
}

func (s *sanitizer) identity(class fields.Class, text string) string {
	name := s.Name(text)
	switch {
	case class == fields.Person && (s.public() || name != text):
		// A reviewer is the same in any letter case.
		return s.Pseudonym("reviewer", strings.ToLower(text))
	case s.public():
		return s.Pseudonym("project", text)
	}
	return name
}

func (s *sanitizer) text(class fields.Class, text string) string {
	switch {
	case s.public():
		s.Count(freeText, 1)
		return ""
	case class == fields.Command:
		return s.Command(text)
	}
	return s.Text(text)
}

func (s *sanitizer) remark(class fields.Class, text string) string {
	if s.public() {
		if class == fields.Gap && !plainGap.MatchString(text) {
			return withheld
		}
		for reason := range s.foreign {
			if text == reason || strings.HasSuffix(text, ": "+reason) {
				return withheld
			}
		}
		text = quotation.ReplaceAllStringFunc(text, func(quoted string) string { return `"` + s.name(strings.Trim(quoted, `"`)) + `"` })
	}
	return s.Document(text)
}

// thinking matches the tools with which a model writes down its reasoning.
var thinking = regexp.MustCompile(`(?i)(^|[_.-])(think|thinking|sequential_?thinking)$`)

// withhold takes from an event the text that no class shares.
func (s *sanitizer) withhold(e *contracts.Event) {
	switch {
	case e.Kind == contracts.KindReasoning:
		s.Count(scrub.Reasoning, 1)
	case e.Text == "":
		return
	case thinking.MatchString(e.Tool):
		s.Count(scrub.Reasoning, 1)
	case e.Kind == contracts.KindInjection:
		s.Count(injectedText, 1)
	case !slices.Contains(contracts.Kinds(), e.Kind):
		s.Count(unknownContent, 1)
	case s.public() && (e.Kind == contracts.KindMeasure || e.Kind == contracts.KindCost):
		if !own.MatchString(strings.Replace(e.Text, " ", "-", 1)) {
			s.foreign[e.Text] = true
		}
		return
	default:
		return
	}
	e.Text = ""
}
