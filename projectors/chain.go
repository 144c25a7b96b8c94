package projectors

import (
	"errors"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/queries/aggregate"
	"github.com/ebo/ebo/projectors/internal/queries/baseline"
	"github.com/ebo/ebo/projectors/internal/queries/calibration"
	"github.com/ebo/ebo/projectors/internal/queries/comparison"
	"github.com/ebo/ebo/projectors/internal/queries/exports"
	"github.com/ebo/ebo/projectors/internal/queries/insights"
	"github.com/ebo/ebo/projectors/internal/queries/summary"
	"github.com/ebo/ebo/projectors/internal/queries/timeline"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// chain is the four projectors, wired together.
type chain struct {
	log          *streams.Log
	events       *events.Events
	observations *observations.Observations
	assertions   *assertions.Assertions
	aggregates   *aggregates.Aggregates
}

func newChain(adapters []contracts.Adapter, log *streams.Log) chain {
	ev := events.New(adapters, log)
	return chain{log, ev, observations.New(ev), assertions.New(ev), aggregates.New(ev)}
}

func (c chain) projectors() []worker.Projector {
	return []worker.Projector{c.events.Projector(), c.observations.Projector(), c.assertions.Projector(), c.aggregates.Projector()}
}

// serve registers the handlers of all queries.
func (c chain) serve(s *streams.Service, p *worker.Pipeline) error {
	selector := c.aggregates.Selector(p)
	return errors.Join(
		c.events.Serve(s, p, selector),
		c.observations.Serve(s, p),
		c.assertions.Serve(s, p, selector),
		c.aggregates.Serve(s, p),

		// These have no view of their own. They compute their answers from the views above.
		aggregate.Serve(s, p, c.events),
		baseline.Serve(s, p, c.aggregates),
		calibration.Serve(s, p, selector),
		comparison.Serve(s, p, c.aggregates),
		exports.Handler{Log: c.log, Events: c.events, Observations: c.observations, Aggregates: c.aggregates}.Serve(s, p),
		summary.Handler{Events: c.events, Observations: c.observations}.Serve(s, p),
		insights.Serve(s, p, c.events, c.aggregates),
		timeline.Serve(s, p, c.events),
	)
}

// Names lists the views in the order of the chain.
func Names() []string {
	return []string{events.Name, observations.Name, assertions.Name, aggregates.Name}
}

// Versions returns the version of each view, in the order of [Names].
func Versions(adapters []contracts.Adapter) []string {
	return worker.Versions(newChain(adapters, nil).projectors())
}
