package observations

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// takeDerived is [measure] for an attempt that came in a bundle. Its sanitized events would give other
// numbers, and this log's prices other estimates, so the sender's stand.
func takeDerived(a *events.Attempt, cite func(observation, event string)) (cells []Cell) {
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

// Account fills in an attempt's observations, with the lines that they add up from and the rates
// behind its estimate. It returns the observations that each event counts in.
func (o *Observations) Account(views worker.Views, a *events.Attempt, into *export.Results) map[string][]string {
	counts, table := map[string][]string{}, o.prices(views[Name])
	named := namedModel(views[Name], &a.Row)
	models := []string{named}
	for _, cell := range measure(a, table, named, func(name, event string) { counts[event] = append(counts[event], name) }) {
		into.Lines, models = append(into.Lines, export.Line{Place: export.Place(cell.Place), Values: cell.Values}), append(models, cell.Model)
	}
	if into.Row.Observations = a.Row.Observations; a.Imported != nil {
		into.Rates = a.Imported.Rates
		return counts
	}
	listed := map[string]bool{}
	for _, name := range models {
		if m := table.Find(name); m != nil && !listed[m.Name] {
			listed[m.Name], into.Rates = true, append(into.Rates, export.Rate{Model: m.Name, Date: m.Date, Source: m.Source})
		}
	}
	return counts
}
