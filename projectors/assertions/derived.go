package assertions

import (
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// derivedFindings returns what the sender's rules found in an attempt that came in a bundle. This
// build's are not asked: the words that they read may be gone.
func derivedFindings(d *export.Imported) (made []contracts.Assertion, counted map[string]contracts.Tally) {
	counted = map[string]contracts.Tally{}
	for _, rule := range Rules() {
		counted[rule.ID] = contracts.Tally{Undecidable: "the bundle does not have it"}
	}
	maps.Copy(counted, d.Tallies)
	for _, a := range d.Assertions {
		if a.Kind == contracts.AssertionRule && isID(a.ID) && a.Rule != "" && len(a.Evidence) > 0 {
			// The bundle's decisions are facts of their own.
			a.Attempt, a.Harness, a.Review, a.Decisions = d.Row.ID, d.Row.Harness, contracts.ReviewProposed, nil
			made = append(made, a)
		}
	}
	return made, counted
}

// keepStale marks the proposals that were stale for the sender, whose reasons cannot be seen here.
func keepStale(d *export.Imported, proposed []contracts.Assertion) {
	for i := range proposed {
		if at := slices.IndexFunc(d.Assertions, func(a contracts.Assertion) bool { return a.ID == proposed[i].ID && a.Stale }); at >= 0 {
			proposed[i].Stale, proposed[i].StaleReason = true, d.Assertions[at].StaleReason
		}
	}
}
