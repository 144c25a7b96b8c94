package observations

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/internal/insights"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// detectInsights has a detector read the events of a measurement, with the cost of each response. named is the model that
// a label or a study names.
func (m *measurement) detectInsights(detector *insights.Detector, named string) extractor {
	m.cite = func(observation, event string) {
		if observation == contracts.Interruptions {
			detector.ConfirmInterruption(event)
		}
	}
	return extractor{event: func(e *contracts.Event) {
		var cost prices.Estimate
		if e.Kind == contracts.KindResponse {
			request := tokenCount{location: m.at(e), usage: e.Usage, oneRequest: true}
			cost = m.price(&request, "")
			if !cost.Known && named != "" {
				cost = m.price(&request, named)
			}
		}
		detector.Add(e, cost)
	}}
}

// InsightsOf returns what an attempt adds to insights. There is nothing for one that is unqualified, or that came in a bundle,
// whose text may be scrubbed or left out.
func InsightsOf(views worker.Views, attempt string) (insights.Summary, bool) {
	return insightSummaries.Get(views[Name], attempt)
}
