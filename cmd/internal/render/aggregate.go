package render

import (
	"maps"
	"slices"

	"github.com/ebo/ebo/cmd/internal/app/aggregate"
)

// AggregateWritten says what a written aggregate holds.
func (p *Printer) AggregateWritten(w aggregate.Written, d *aggregate.Document) {
	p.Say("Wrote %s: %s in %s.\n%s", Line(w.Path), Count(w.Attempts, "attempt"), Count(w.Groups, "group"), p.faint(w.Digest))
	for _, c := range d.Comparisons {
		p.Say("\n%s", p.bold(Line(c.ID)))
		for _, line := range comparisonAnswer(&c.Comparison) {
			p.note(2, line)
		}
	}
}

// PairEligibility says how many pairs of an aggregate's comparison were eligible, and why other attempts were left out.
func (p *Printer) PairEligibility(c *aggregate.NamedComparison) {
	p.Say("%s: %s can be compared.", p.bold(Line(c.ID)), Count(c.Pairs, "pair"))
	for _, reason := range slices.Sorted(maps.Keys(c.Exclusions)) {
		p.note(2, Count(c.Exclusions[reason], "attempt")+" left out: "+exclusionWords.Replace(reason))
	}
	for _, note := range caveatNotes(c.Caveats) {
		p.note(2, note)
	}
}
