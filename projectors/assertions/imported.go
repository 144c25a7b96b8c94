package assertions

import (
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// importedFindings returns what the sender's rules found in an attempt that was imported from a bundle. This build's rules are
// not run, because the export may have removed the text that they read.
func importedFindings(d *export.Imported) (made []contracts.Assertion, ruleTallies map[string]contracts.Tally) {
	ruleTallies = map[string]contracts.Tally{}
	for _, rule := range Rules() {
		ruleTallies[rule.ID] = contracts.Tally{Undecidable: "the bundle does not have it"}
	}
	maps.Copy(ruleTallies, d.Tallies)
	for _, a := range d.Assertions {
		if a.Kind == contracts.AssertionRule && isID(a.ID) && a.Rule != "" && len(a.Evidence) > 0 {
			// The bundle's decisions are imported as separate facts.
			a.Attempt, a.Harness, a.Review, a.Decisions = d.Row.ID, d.Row.Harness, contracts.ReviewProposed, nil
			made = append(made, a)
		}
	}
	return made, ruleTallies
}

// keepStale marks the proposals that were stale in the sender's log. This log does not have the evidence to find that itself.
func keepStale(d *export.Imported, proposed []contracts.Assertion) {
	for i := range proposed {
		if at := slices.IndexFunc(d.Assertions, func(a contracts.Assertion) bool { return a.ID == proposed[i].ID && a.Stale }); at >= 0 {
			proposed[i].Stale, proposed[i].StaleReason = true, d.Assertions[at].StaleReason
		}
	}
}
