package bundle

import (
	"io"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/internal/fields"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// Report is the bundle's HTML page, which the caller renders.
type Report interface {
	// Add gives the report a sanitized assertion, with the events that it cites.
	Add(a *contracts.Assertion, cited map[string]*contracts.Event)
	// Write writes the page. Whatever else it shows must first pass through the sanitizer.
	Write(out io.Writer, s Sanitizer) error
}

// Sanitizer sanitizes the names and figures that a report computes by itself.
type Sanitizer struct{ s *sanitizer }

// NewSanitizer returns a sanitizer for a report that is not part of a bundle. It treats each field as a partner bundle does.
func NewSanitizer(s *scrub.Scrubber) Sanitizer {
	return Sanitizer{newSanitizer(s, contracts.SharePartner)}
}

// Name returns the sanitized name of a group, such as a condition or a tool.
func (s Sanitizer) Name(name string) string {
	if s.s.class == contracts.ShareInternal {
		return name
	}
	return s.s.name(name)
}

// Figures sanitizes the reasons and remarks that go with numbers, in the value that pointer points to.
func (s Sanitizer) Figures(pointer any) {
	if s.s.class == contracts.ShareInternal {
		return
	}
	fields.Rewrite(pointer, func(class fields.Class, _, text string) string {
		if class == fields.Unlisted || class == fields.Own {
			class = fields.Own
			if strings.Contains(text, " ") {
				class = fields.Remark
			}
		}
		return s.s.field(class, text)
	})
}

// Finding sanitizes an assertion.
func (s Sanitizer) Finding(a *contracts.Assertion) { s.s.sanitize(a) }

// Event sanitizes an event, and removes the text that no sanitized bundle has, such as reasoning.
func (s Sanitizer) Event(e *contracts.Event) {
	s.s.withhold(e)
	s.s.sanitize(e)
}
