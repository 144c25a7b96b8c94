package observations

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/events"
)

// measurement holds the state of one pass over an attempt's events.
type measurement struct {
	locator
	attempt *events.Attempt
	prices  *prices.Table
	// priceAs, if set, is the model whose rates apply to all tokens.
	priceAs string
	// only, if set, is the one observation that is wanted. The others then come out wrong.
	only string
	cite func(observation, event string)
	// watch, unless it is nil, is told of each amount that goes into the table.
	watch func(at location, observation string, amount contracts.Observation)
	table cellTable

	tokens tokenCounts
	totals []*harnessTotals
	costs  costs
	// peak is the largest prompt of any response.
	peak         int64
	subagents    subagents
	sideRequests []tokenCount
}

// note records what an event says about tokens, costs and subagents.
func (m *measurement) note(e *contracts.Event) {
	switch e.Kind {
	case contracts.KindResponse:
		m.peak = max(m.peak, e.Usage.Context().N)
		m.costs.response = e.Cite
		m.tokens.add(e, m.at(e))
	case contracts.KindUsage:
		m.tokens.add(e, m.at(e))
	case contracts.KindCost:
		m.costs.note(e, m.at(e))
	case contracts.KindTotal, contracts.KindPrompt:
		m.noteTotal(e)
	}
	if e.SideRequest {
		m.sideRequests = append(m.sideRequests, tokenCount{location: m.at(e), order: e.Order})
	}
	m.noteSubagent(e)
}

// recorder takes the values that an extractor finds for one observation.
type recorder struct {
	*measurement
	name string
	peak bool
}

func (r recorder) add(at location, amount contracts.Observation) {
	r.record(at, r.name, amount, r.peak)
	if r.cite != nil && at.event != "" && amount.Value != nil {
		r.cite(r.name, at.event)
	}
}

func (m *measurement) record(at location, name string, amount contracts.Observation, peak bool) {
	m.table.add(at.Place, name, amount, peak)
	if m.watch != nil {
		m.watch(at, name, amount)
	}
}

// cellTable keeps cells in the order in which they were first used, so that sums of fractions come out the same each time.
type cellTable struct {
	cells   []Cell
	indexes map[Place]int
	// last is the index of the cell that was last added to. An event adds to one cell several times.
	last int
}

func (s *cellTable) add(place Place, name string, amount contracts.Observation, peak bool) {
	if len(s.cells) == 0 || s.cells[s.last].Place != place {
		s.last = s.indexOf(place)
	}
	values := s.cells[s.last].Values
	values[name] = values[name].Plus(amount, peak)
}

// indexOf returns the index of a place's cell, which it adds if necessary.
func (s *cellTable) indexOf(place Place) int {
	n, known := s.indexes[place]
	if !known {
		if s.indexes == nil {
			s.indexes = map[Place]int{}
		}
		n = len(s.cells)
		s.indexes[place] = n
		s.cells = append(s.cells, Cell{Place: place, Values: map[string]contracts.Observation{}})
	}
	return n
}

// measure reads the attempt's events, fills in the observations of its row, and returns the cells that they add up from. named
// is the model that a label or a study names. It is used if the records have no model, or none with a price. cite, unless it is
// nil, is called for each event that an observation counts.
func measure(a *events.Attempt, table *prices.Table, named string, cite func(observation, event string)) []Cell {
	m := &measurement{attempt: a, prices: table, cite: cite}
	return m.run(named)
}

// run is [measure]. The extractors in also read each event after the others.
func (m *measurement) run(named string, also ...extractor) []Cell {
	a := m.attempt
	if a.Row.Model == nil && named != "" {
		a.Row.Model = &named
	}
	if a.Imported != nil {
		return takeImported(a, m.cite)
	}
	m.locator = locator{row: &a.Row, first: map[string]string{}, latest: map[string]string{}, types: map[string]string{}}
	m.subagents = subagents{byID: map[string]*subagent{}, byCall: map[string]*subagent{}}
	extractors := []extractor{sumFormatMeasures(m)}
	for i := range definitions {
		if d := &definitions[i]; d.extractor != nil && (m.only == "" || m.only == d.Name) && m.whyUnavailable(d) == "" {
			extractors = append(extractors, d.extractor(recorder{m, d.Name, d.Peak}))
		}
	}
	extractors = append(extractors, also...)
	for e := range a.Events() {
		m.update(e)
		m.note(e)
		for _, x := range extractors {
			if x.event != nil {
				x.event(e)
			}
		}
	}
	m.reconcileTotals()
	if named != "" && !m.canPrice("") && m.canPrice(named) {
		m.priceAs = named
	}
	for _, x := range extractors {
		if x.tokens != nil {
			m.tokens.each(x.tokens)
		}
		if x.end != nil {
			x.end()
		}
	}
	m.markUnrecorded()
	return m.finish()
}

// price estimates the cost of some tokens at a model's rates. If model is empty, it takes the model that used the tokens.
func (m *measurement) price(s *tokenCount, model string) prices.Estimate {
	place := m.resolve(s.Place)
	request := prices.Request{Model: cmp.Or(model, place.Model), Time: place.Quarter, Usage: s.usage, Summed: !s.oneRequest}
	if request.Summed {
		request.Since = m.row.Started
	}
	return m.prices.Estimate(request)
}

func (m *measurement) canPrice(model string) (some bool) {
	m.tokens.each(func(s *tokenCount) { some = some || m.price(s, model).Known })
	return some
}

// whyUnavailable says why the source cannot show an observation. It returns "" if the source can.
func (m *measurement) whyUnavailable(d *definition) string {
	if m.attempt.Row.Qualification == contracts.Unqualified {
		return events.ReasonUnqualified
	}
	if i := slices.IndexFunc(d.needs, func(c contracts.Capability) bool { return !m.attempt.Capabilities.Shows(c) }); i >= 0 {
		return "the source does not show " + string(d.needs[i])
	}
	return ""
}

func (m *measurement) finish() []Cell {
	var resolved cellTable
	totals := map[string]contracts.Observation{}
	for _, cell := range m.table.cells {
		place := m.resolve(cell.Place)
		for name, amount := range cell.Values {
			peak := Define(name).Peak
			resolved.add(place, name, amount, peak)
			totals[name] = totals[name].Plus(amount, peak)
		}
	}
	for i := range definitions {
		d := &definitions[i]
		total, measured := totals[d.Name]
		reason := m.whyUnavailable(d)
		switch {
		case reason != "":
			total = contracts.Unknown(reason)
		case d.ifUnmeasured == "":
			total = total.Plus(contracts.Exactly(0), d.Peak)
		case !measured:
			total = contracts.Unknown(d.ifUnmeasured)
		}
		totals[d.Name] = total
	}
	for name, total := range totals {
		if total.Value == nil {
			total.Lacking = 0
		}
		totals[name] = Rounded(total)
	}
	m.attempt.Row.Observations = totals
	return resolved.cells
}

// Rounded drops the digits that only come from adding binary fractions.
func Rounded(o contracts.Observation) contracts.Observation {
	if o.Value != nil && *o.Value != math.Trunc(*o.Value) {
		o.Value = new(math.Round(*o.Value*1e9) / 1e9)
	}
	return o
}
