package observations

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the view's queries.
func (o *Observations) Serve(s *streams.Service, p *worker.Pipeline) error {
	return errors.Join(
		worker.AnswerFromFacts(s, p, Name, query.Observations, o.explain),
		worker.AnswerFromFacts(s, p, Name, query.Prices, func(_ context.Context, views worker.Views, _ struct{}, rows streams.Rows[*prices.Table]) error {
			return rows.Add(o.events.Prices(views))
		}),
	)
}

// explain measures the attempt again, because storing every citation would take as much room as the events.
func (o *Observations) explain(_ context.Context, views worker.Views, attempt string, rows streams.Rows[query.ExplainedObservation]) error {
	id, err := o.events.Find(views, attempt)
	if err != nil {
		return err
	}
	a, cited := o.events.Open(views, id), map[string][]string{}
	parts := measure(a, o.events.Prices(views), namedModel(views[Name], &a.Row), func(name, event string) { cited[name] = append(cited[name], event) })
	for _, name := range Names(a.Row.Observations) {
		row := query.ExplainedObservation{Definition: Define(name), Observation: a.Row.Observations[name], Tools: map[string]float64{}}
		for _, cell := range parts {
			if value := cell.Values[name].Value; row.PerTool && value != nil {
				row.Tools[cell.Tool] += *value
			}
		}
		row.Citations = cited[name]
		if err := rows.Add(row); err != nil {
			return err
		}
	}
	return nil
}

// Names lists the standard observations in the order of their definitions, and then the others by name.
func Names(all map[string]contracts.Observation) (names []string) {
	for _, d := range definitions {
		if _, present := all[d.Name]; present {
			names = append(names, d.Name)
		}
	}
	return append(names, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return lookUp(name) != nil })...)
}
