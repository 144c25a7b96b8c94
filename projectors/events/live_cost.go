package events

import (
	"cmp"
	"iter"
	"math"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// costCounter prices an attempt's responses and usage in order, and keeps their running total. A listing and a live feed
// both use it, so that an announcement is the event that a listing gives.
type costCounter struct {
	prices  *prices.Table
	project string
	// model is for the events that name none, and whose agent has named none in latestModels.
	model        string
	latestModels map[string]string
	started, now contracts.Time

	total costSum
	// responses holds, by source, the responses in the total that no usage event has replaced.
	responses   map[string]costSum
	usageEvents int
	// last is what the latest event added to the total.
	last countedCost
}

// costSum is in billionths of a dollar, so that taking a cost back leaves no rounding error.
type costSum struct {
	nanoUSD        int64
	known, lacking int
}

// maxEventUSD keeps absurd token counts from overflowing a [costSum].
const maxEventUSD = 1e6

func costSumOf(cost contracts.Observation) costSum {
	if cost.Value == nil {
		return costSum{lacking: 1}
	}
	return costSum{int64(math.Round(min(*cost.Value, maxEventUSD) * 1e9)), 1, cost.Lacking}
}

func (s costSum) plus(other costSum) costSum {
	return costSum{s.nanoUSD + other.nanoUSD, s.known + other.known, s.lacking + other.lacking}
}

func (s costSum) minus(other costSum) costSum {
	return s.plus(costSum{-other.nanoUSD, -other.known, -other.lacking})
}

// observation returns the sum. The reason applies if it is not exact.
func (s costSum) observation(reason string) *contracts.Observation {
	if s.known == 0 {
		return &contracts.Observation{Reason: reason}
	}
	o := contracts.Exactly(float64(s.nanoUSD) / 1e9)
	if s.lacking > 0 {
		o.Reason, o.Lacking = reason, s.lacking
	}
	return &o
}

// countedCost is what [costCounter.retract] needs to take an event's cost back.
type countedCost struct {
	costSum
	isResponse  bool
	source      string
	usageEvents int
}

func newCostCounter(a *Attempt, table *prices.Table) *costCounter {
	return &costCounter{
		prices: table, project: contracts.OrEmpty(a.Row.Project), model: *cmp.Or(a.Row.Model, new(a.Row.Labels["model"])),
		latestModels: map[string]string{}, responses: map[string]costSum{},
	}
}

// price takes the attempt's next event. For a response or usage it returns a copy with the costs and the project.
func (c *costCounter) price(e *contracts.Event) *contracts.Event {
	c.now = cmp.Or(e.Time, c.now)
	c.started = cmp.Or(c.started, c.now)
	c.last = countedCost{}
	isResponse := e.Kind == contracts.KindResponse
	if !isResponse && e.Kind != contracts.KindUsage {
		return e
	}
	request := prices.Request{Model: cmp.Or(e.Model, c.latestModels[e.Agent], c.model), Time: c.now, Usage: e.Usage}
	if !isResponse {
		request.Summed, request.Since = true, c.started
	}
	estimate := c.prices.Estimate(request)
	cost, source := costSumOf(estimate.Total()), e.Cite.Source
	if isResponse {
		c.latestModels[e.Agent] = request.Model
		c.responses[source] = c.responses[source].plus(cost)
	} else {
		c.replaceResponses(e)
	}
	c.total = c.total.plus(cost)
	c.last = countedCost{cost, isResponse, source, c.usageEvents}

	priced := *e
	priced.Project = c.project
	priced.Cost = cost.observation(estimate.Reason)
	priced.Cost.RateDate = estimate.RateDate
	priced.AttemptCost = c.total.observation("the cost of some requests is unknown, or only a lower bound")
	return &priced
}

// replaceResponses takes the responses that a usage event stands in for out of the total.
func (c *costCounter) replaceResponses(usage *contracts.Event) {
	c.usageEvents++
	for source, sum := range c.responses {
		if usage.Cumulative || source == usage.Cite.Source {
			c.total = c.total.minus(sum)
			delete(c.responses, source)
		}
	}
}

// retract takes back the cost of an event that a later revision has replaced, and reports whether that was possible.
func (c *costCounter) retract(cost countedCost) bool {
	if cost.isResponse && cost.usageEvents != c.usageEvents {
		return false
	}
	if cost.isResponse {
		c.responses[cost.source] = c.responses[cost.source].minus(cost.costSum)
	}
	c.total = c.total.minus(cost.costSum)
	return true
}

// pricedEvents is [Attempt.Events] with the costs and the project of each response and usage event.
func (a *Attempt) pricedEvents(table *prices.Table) iter.Seq[*contracts.Event] {
	return func(yield func(*contracts.Event) bool) {
		costs := newCostCounter(a, table)
		for e := range a.Events() {
			if !yield(costs.price(e)) {
				return
			}
		}
	}
}
