package observations

import (
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// FillExport fills in an attempt's observations, the lines that they add up from, and the rates behind its estimated cost. It
// returns, for each event, the names of the observations that count it.
func (o *Observations) FillExport(views worker.Views, a *events.Attempt, into *export.Results) map[string][]string {
	counts, table := map[string][]string{}, o.events.Prices(views)
	named := namedModel(views[Name], &a.Row)
	models := []string{named}
	for _, cell := range measure(a, table, named, func(name, event string) { counts[event] = append(counts[event], name) }) {
		into.Lines = append(into.Lines, export.Line{Place: export.Place(cell.Place), Values: cell.Values})
		models = append(models, cell.Model)
	}
	into.Row.Observations = a.Row.Observations
	if a.Imported != nil {
		into.Rates = a.Imported.Rates
		return counts
	}
	listed := map[string]bool{}
	for _, name := range models {
		if m := table.Find(name); m != nil && !listed[m.Name] {
			listed[m.Name] = true
			into.Rates = append(into.Rates, export.Rate{Model: m.Name, Date: m.Date, Source: m.Source})
		}
	}
	return counts
}
