package rules

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Bounds on what one finding quotes.
const (
	maxEvidence       = 6
	maxExcerpt        = 480
	maxCommandExcerpt = 120
	maxLineExcerpt    = 110
)

// citation holds the parts of an event that a finding needs in order to cite it. The zero value cites nothing.
type citation struct {
	contracts.Evidence
	order    int
	time     contracts.Time
	position uint64
}

func cite(e *contracts.Event, role, excerpt string) citation {
	return citation{
		Evidence: contracts.Evidence{Event: e.ID, Role: role, Excerpt: copyExcerpt(excerpt), Cite: e.Cite},
		order:    e.Order, time: e.Time, position: e.Position,
	}
}

func (c citation) withExcerpt(role, excerpt string) citation {
	c.Role, c.Excerpt = role, copyExcerpt(excerpt)
	return c
}

// copyExcerpt returns a copy of the start of a text, so that the rest can be garbage collected.
func copyExcerpt(text string) string { return strings.Clone(contracts.Clip(text, maxExcerpt)) }

// oneLine returns the start of a text on one line.
func oneLine(text string, limit int) string {
	return contracts.Clip(strings.Join(strings.Fields(contracts.Clip(text, 4*limit)), " "), limit)
}
