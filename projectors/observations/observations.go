// Package observations is the second projector. It measures each attempt from its
// events, and leaves null, with a reason, whatever the source cannot show. The same
// pass over the events detects insights and runs the rules.
package observations

import (
	"context"
	"fmt"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/artifacts"
	"github.com/ebo/ebo/projectors/internal/insights"
	"github.com/ebo/ebo/projectors/internal/repository"
	"github.com/ebo/ebo/projectors/internal/rules"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Name is the name of the view.
const Name = "observations"

const (
	measured         store.Table[Measured]         = 'r' // attempt
	insightSummaries store.Table[insights.Summary] = 'i' // attempt
	findings         store.Table[Findings]         = 'f' // attempt

	// These hold the model that a label or a study names. A label that was removed is stored as an empty string.
	labelledModel store.Table[string] = 'l' // attempt
	labelledAt    store.Table[int64]  = 't' // attempt: when that label was made
	launchedModel store.Table[string] = 's' // attempt
)

// Observations builds and reads the observations view.
type Observations struct {
	events       *events.Events
	projectFiles []string
}

// New returns the projector that measures the attempts of an events view.
func New(upstream *events.Events) *Observations {
	return &Observations{events: upstream, projectFiles: upstream.ProjectFiles()}
}

// Projector returns the projector that builds the view.
func (o *Observations) Projector() worker.Projector {
	return worker.Projector{
		Name: Name, Version: 6,
		DependsOn: []string{
			measured.Layout(), labelledAt.Layout(), insightSummaries.Layout(), findings.Layout(),
			fmt.Sprint(Definitions(), insights.Version, rules.All(), o.projectFiles),
		},
		Recompute: o.recompute,
		Apply: func(_ context.Context, b *store.Batch, m *streams.Message) error {
			applyModels(b, m)
			if _, isTable := streams.Fact(m, prices.FactTable); isTable {
				b.TouchAll(m.Position)
			}
			return nil
		},
	}
}

func (o *Observations) recompute(own worker.OwnView, upstream worker.Views, id string) worker.Write {
	a := o.events.Open(upstream, id)
	if a == nil {
		return func(b *store.Batch, _ worker.Views) {
			insightSummaries.Delete(b, id)
			findings.Delete(b, id)
			measured.Delete(b, id)
		}
	}
	var named string
	own.Read(func(view store.Reader) { named = namedModel(view, &a.Row) })
	table := o.events.Prices(upstream)
	detector := insights.NewDetector(a.Dir)
	pass := &measurement{attempt: a, prices: table}
	made, history := artifacts.NewCollector(a.Dir), repository.NewHistoryReader(a.Dir)
	evaluator := rules.New(a.Capabilities, a.Dir, o.projectFiles)
	cells := pass.run(named, pass.detectInsights(detector, named),
		extractor{event: made.Add}, extractor{event: history.Add}, extractor{event: evaluator.Add})
	if a.Imported != nil {
		// A bundle's events are not measured again, but filters find the attempt by them too.
		for e := range a.Events() {
			made.Add(e)
		}
	}
	m := Measured{Cells: cells, Partial: contracts.Capabilities{}, Artifacts: made.Set(), History: history.History}
	for capability, support := range a.Capabilities {
		if support == contracts.Partial {
			m.Partial[capability] = support
		}
	}
	m.Row = a.Row
	m.Pricing = pricingOf(&m, table, named)
	found := findingsOf(a, evaluator)
	var summary *insights.Summary
	if a.Imported == nil && a.Row.Qualification != contracts.Unqualified {
		summary = new(detector.Finish())
	}
	return func(b *store.Batch, _ worker.Views) {
		measured.Set(b, id, m)
		findings.Set(b, id, found)
		if summary != nil {
			insightSummaries.Set(b, id, *summary)
		} else {
			insightSummaries.Delete(b, id)
		}
	}
}

// Measured is what the view holds of an attempt.
type Measured struct {
	// Row does not have the findings yet, nor the fields that labels fill in.
	Row contracts.Attempt
	// Cells are the parts that the attempt's observations add up from.
	Cells []Cell
	// Partial has the capabilities that the attempt's sources support only in part.
	Partial contracts.Capabilities
	Pricing Pricing
	// Artifacts and History are for the aggregates view, which reads no events.
	Artifacts artifacts.Set
	History   repository.History
}

// Of returns an attempt's measurements.
func Of(views worker.Views, attempt string) (Measured, bool) {
	return measured.Get(views[Name], attempt)
}
