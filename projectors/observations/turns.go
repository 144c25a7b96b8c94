package observations

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
)

const onlyForSeveralTurns = "some cost is known only for several turns together"

// TurnCosts divides an attempt's estimated cost among its turns.
type TurnCosts struct {
	// Undivided is the part that is known only for several turns together.
	Undivided contracts.Observation

	total  contracts.Observation
	byTurn map[int]contracts.Observation
}

// Of returns the cost of a turn. Answered says whether a model replied or made a call in it.
func (c *TurnCosts) Of(turn int, answered bool) contracts.Observation {
	cost, measured := c.byTurn[turn]
	switch {
	case c.total.Value == nil:
		return c.total
	case !measured && answered:
		return contracts.Observation{Reason: noTokens}
	case !measured:
		return contracts.Exactly(0)
	case cost.Value == nil:
		cost.Lacking = 0
	}
	return Rounded(cost)
}

// add takes an amount that belongs to the turns from first to last.
func (c *TurnCosts) add(first, last int, amount contracts.Observation) {
	if first < last && amount.Value != nil {
		c.Undivided = Rounded(c.Undivided.Plus(amount, false))
		amount = contracts.Unknown(onlyForSeveralTurns)
	}
	for turn := first; turn <= last; turn++ {
		c.byTurn[turn] = c.byTurn[turn].Plus(amount, false)
	}
}

// CostByTurn reads an attempt, passes each of its events to visit, and divides its estimated cost among its turns.
func (o *Observations) CostByTurn(views worker.Views, a *events.Attempt, visit func(*contracts.Event)) *TurnCosts {
	type part struct {
		location
		amount contracts.Observation
	}
	var parts []part
	m := &measurement{attempt: a, prices: o.events.Prices(views), only: contracts.EstimatedCost}
	m.watch = func(at location, name string, amount contracts.Observation) {
		if name == contracts.EstimatedCost {
			parts = append(parts, part{at, amount})
		}
	}
	m.run(namedModel(views[Name], &a.Row), extractor{event: visit})
	costs := &TurnCosts{total: a.Row.Observations[contracts.EstimatedCost], byTurn: map[int]contracts.Observation{}}
	if a.Imported != nil {
		turns := 0
		for e := range a.Events() {
			visit(e)
			turns = e.Turn
		}
		// A bundle has its sender's estimate, which it does not divide by turn.
		costs.add(1, turns, costs.total)
		return costs
	}
	firstTurns := m.firstTurns()
	for _, p := range parts {
		costs.add(cmp.Or(firstTurns[p.event], p.turn), p.turn, p.amount)
	}
	return costs
}

// firstTurns returns, for each event that gives a sum over requests, the first turn that the sum may include.
func (m *measurement) firstTurns() map[string]int {
	first := map[string]int{m.costs.at.event: 1}
	for _, all := range m.totals {
		for _, total := range all.models {
			if all.agent == "" {
				first[total.event] = 1
			}
		}
	}
	// A sum of the main agent's starts after the latest earlier turn that had one. A subagent works within one turn.
	from, latest := 1, 0
	for _, sum := range m.tokens.sums {
		if sum.Subagent != "" {
			continue
		}
		if sum.turn > latest {
			from, latest = latest+1, sum.turn
		}
		first[sum.event] = from
	}
	return first
}
