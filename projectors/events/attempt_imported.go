package events

import "github.com/ebo/ebo/contracts"

// openImported fills in the attempt from what a bundle said of it, and returns nil if no bundle did.
// It is called only while the log has no native records of the attempt, as those outrank a bundle.
func (a *Attempt) openImported() *Attempt {
	imported, known := importedAttempts.Get(a.view, a.Row.ID)
	if !known {
		return nil
	}
	a.Imported = &imported
	a.Row = imported.Row
	a.Capabilities = imported.Capabilities
	return a
}

func (a *Attempt) importedEvents(yield func(*contracts.Event) bool) {
	for _, events := range blocks.Scan(a.view, bundleFilePart.blockKey(a.Row.ID+importedEventsSource(a.Imported))) {
		for i := range events {
			if !yield(&events[i]) {
				return
			}
		}
	}
}

// ImportedEvidence returns the ids of the events behind each observation of an imported attempt.
func (a *Attempt) ImportedEvidence() map[string][]string {
	evidence, _ := importedEvidence.Get(a.view, a.Row.ID)
	return evidence
}
