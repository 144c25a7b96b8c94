package bundle

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/producers/bundle/internal/fields"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// The kinds of content that an export leaves out entirely. They are counted with what a scrubber removes from texts.
const (
	unmappedRecord  scrub.Kind = "unmapped-record"
	malformedRecord scrub.Kind = "malformed-record"
	unknownContent  scrub.Kind = "unclassified-content"
	injectedText    scrub.Kind = "injected-context"
	freeText        scrub.Kind = "free-text"
	partialSample   scrub.Kind = "sample-of-other-attempts"
)

// sanitizer prepares values for a sharing class. It treats each string by the class
// of its field, and changes nothing for an internal bundle.
type sanitizer struct {
	*scrub.Scrubber
	class contracts.SharingClass
	// nativeReasons holds the reasons for unknown values that are worded by a source, and not by ebo.
	nativeReasons map[string]bool
	// nameCache holds sanitized names, as a model or a tool recurs in many events.
	nameCache map[string]string
	// batch holds the texts of the events that are being written.
	batch scrub.Batch
}

func newSanitizer(s *scrub.Scrubber, class contracts.SharingClass) *sanitizer {
	return &sanitizer{s, class, map[string]bool{}, map[string]string{}, s.Batch(nil)}
}

// child returns a sanitizer for one attempt.
func (s *sanitizer) child() *sanitizer {
	child := newSanitizer(s.Child(), s.class)
	child.nativeReasons = s.nativeReasons
	return child
}

func (s *sanitizer) isPublic() bool { return s.class == contracts.SharePublic }

func (s *sanitizer) sanitize(pointer any) {
	if s.class != contracts.ShareInternal {
		fields.Rewrite(pointer, func(class fields.Class, _, text string) string { return s.field(class, text) })
	}
}

var (
	// ownPattern matches a digest, a date, or a word of ebo's.
	ownPattern = regexp.MustCompile(`^([0-9a-f]{12}|[0-9a-f]{64}|\d{4}-\d\d-\d\d|[a-z]{1,15}([_-][a-z]{1,15}){0,4})$`)
	// plainName matches the only names that a public bundle may have.
	plainName = regexp.MustCompile(`^[\pL\pN<-][\pL\pN_.:/@+#=<>\[\]-]*$`)
	// modelTitle matches a model's name as some harnesses display it, such as "Composer 2".
	modelTitle = regexp.MustCompile(`^[A-Z][\w.-]*( [A-Z0-9][\w.-]*){1,3}$`)
	plainGap   = regexp.MustCompile(`^[a-z', ]+(:? \d+)?$`)
	quotation  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)
)

var lowerCase = ascii.SetOf(ascii.Lower)

// isOwnValue reports whether a text is of a form that ebo itself gives values. Every event has several, so the usual ones do without the pattern.
func isOwnValue(text string) bool {
	isWord := text != "" && len(text) <= 15 && lowerCase.All(text)
	return isWord || secrets.IsULID(text) || ownPattern.MatchString(text)
}

const withheld = "(withheld from a public bundle)"

func (s *sanitizer) field(class fields.Class, text string) string {
	switch class {
	case fields.Own:
		if isOwnValue(text) {
			return text
		}
		return s.name(text)
	case fields.Name:
		return s.name(text)
	case fields.Model:
		if modelTitle.MatchString(text) {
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
	name, known := s.nameCache[text]
	if !known {
		name = s.Name(text)
		if s.isPublic() && (len(name) > 100 || !plainName.MatchString(name)) {
			name = s.Pseudonym("name", text)
			s.Count(freeText, 1)
		} else if mayHideText(name) {
			name = s.Pseudonym("name", text)
			s.Count(unknownContent, 1)
		}
		s.nameCache[text] = name
	}
	return name
}

var slug = regexp.MustCompile(`^[a-z0-9]*(_[a-z0-9]*)+$`)

// mayHideText reports whether a normalizer has made a slug out of more than a few plain words. Such a name may hold a
// key, which no pattern would match now that it has lost its capitals and its punctuation.
func mayHideText(name string) bool {
	return slug.MatchString(name) && (len(name) > 64 || slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return len(word) > 15 }))
}

func (s *sanitizer) identity(class fields.Class, text string) string {
	name := s.Name(text)
	switch {
	case class == fields.Person && (s.isPublic() || name != text):
		// A reviewer is the same in any letter case.
		return s.Pseudonym("reviewer", strings.ToLower(text))
	case s.isPublic():
		return s.Pseudonym("project", text)
	}
	return name
}

func (s *sanitizer) text(class fields.Class, text string) string {
	if s.isPublic() {
		s.Count(freeText, 1)
		return ""
	}
	return s.batch.Sanitize(scrub.Input{Text: text, IsCommand: class == fields.Command})
}

// sanitizeEvents sanitizes the events' texts on all cores, and then the rest of each in order.
func (s *sanitizer) sanitizeEvents(events []*export.Event) {
	var inputs []scrub.Input
	if s.class == contracts.SharePartner {
		fields.Rewrite(&events, func(class fields.Class, _, text string) string {
			if class == fields.Text || class == fields.Command {
				inputs = append(inputs, scrub.Input{Text: text, IsCommand: class == fields.Command})
			}
			return text
		})
	}
	s.batch = s.Batch(inputs)
	s.sanitize(&events)
	s.batch = s.Batch(nil)
}

func (s *sanitizer) remark(class fields.Class, text string) string {
	if s.isPublic() {
		if class == fields.Gap && !plainGap.MatchString(text) {
			return withheld
		}
		for reason := range s.nativeReasons {
			if text == reason || strings.HasSuffix(text, ": "+reason) {
				return withheld
			}
		}
		text = quotation.ReplaceAllStringFunc(text, func(quoted string) string { return `"` + s.name(strings.Trim(quoted, `"`)) + `"` })
	}
	return s.Document(text)
}

// thinkingTool matches the tools with which a model writes down its reasoning.
var thinkingTool = regexp.MustCompile(`(?i)(^|[_.-])(think|thinking|sequential_?thinking)$`)

// withhold removes from an event the text that no sanitized bundle has.
func (s *sanitizer) withhold(e *contracts.Event) {
	if s.isPublic() && e.Kind == contracts.KindCommit {
		e.Name = "" // a hash would identify the repository and the author
	}
	switch {
	case e.Kind == contracts.KindReasoning:
		s.Count(scrub.Reasoning, 1)
	case e.Text == "":
		return
	case thinkingTool.MatchString(e.Tool):
		s.Count(scrub.Reasoning, 1)
	case e.Kind == contracts.KindInjection:
		s.Count(injectedText, 1)
	case !slices.Contains(contracts.Kinds(), e.Kind):
		s.Count(unknownContent, 1)
	case s.isPublic() && (e.Kind == contracts.KindMeasure || e.Kind == contracts.KindCost):
		if !isOwnValue(strings.Replace(e.Text, " ", "-", 1)) {
			s.nativeReasons[e.Text] = true
		}
		return
	default:
		return
	}
	e.Text = ""
}
