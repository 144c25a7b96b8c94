package bundle

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// NewSanitizer returns one for a report that is in no bundle. It treats each field as a partner bundle does.
func NewSanitizer(s *scrub.Scrubber) Sanitizer {
	return Sanitizer{newSanitizer(s, contracts.SharePartner)}
}

// Finding sanitizes an assertion.
func (s Sanitizer) Finding(a *contracts.Assertion) { s.s.clean(a) }

// Event sanitizes an event, and takes from it the text that no class shares.
func (s Sanitizer) Event(e *contracts.Event) {
	s.s.withhold(e)
	s.s.clean(e)
}
