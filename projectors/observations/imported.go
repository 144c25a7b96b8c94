package observations

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/events"
)

// takeImported is [measure] for an attempt that was imported from a bundle. It keeps the sender's observations, because the
// scrubbed events would give other numbers, and this log's prices would give other estimates.
func takeImported(a *events.Attempt, cite func(observation, event string)) (cells []Cell) {
	if a.Row.Observations == nil {
		a.Row.Observations = map[string]contracts.Observation{}
	}
	for _, d := range definitions {
		if _, given := a.Row.Observations[d.Name]; !given {
			a.Row.Observations[d.Name] = contracts.Observation{Reason: "the bundle does not have it"}
		}
	}
	for _, line := range a.Imported.Lines {
		cells = append(cells, Cell{Place(line.Place), line.Values})
	}
	if cite != nil {
		for name, ids := range a.ImportedEvidence() {
			for _, id := range ids {
				cite(name, id)
			}
		}
	}
	return cells
}
