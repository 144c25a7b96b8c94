package observations

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/events"
)

// fold is one pass over an attempt's events.
type fold struct {
	locator
	attempt *events.Attempt
	prices  *prices.Table
	// priceAs, if set, is the model whose rates hold for all tokens.
	priceAs string
	cite    func(observation, event string)
	sheet   sheet

	spent  ledger
	totals []*totals
	costs  costs
	// peak is the largest prompt of any response.
	peak         int64
	subagents    subagents
	sideRequests []spend
}

// note takes in what an event says of tokens and of subagents.
func (f *fold) note(e *contracts.Event) {
	switch e.Kind {
	case contracts.KindResponse:
		f.peak, f.costs.response = max(f.peak, e.Usage.Context().N), e.Cite
		f.spent.add(e, f.at(e))
	case contracts.KindUsage:
		f.spent.add(e, f.at(e))
	case contracts.KindCost:
		f.costs.note(e, f.at(e))
	case contracts.KindTotal, contracts.KindPrompt:
		f.noteTotal(e)
	}
	if e.SideRequest {
		f.sideRequests = append(f.sideRequests, spend{point: f.at(e), order: e.Order})
	}
	f.noteSubagent(e)
}

// gauge is where a meter puts what it measures.
type gauge struct {
	*fold
	name string
	peak bool
}

func (g gauge) add(at point, amount contracts.Observation) {
	g.sheet.add(at.Place, g.name, amount, g.peak)
	if g.cite != nil && at.event != "" && amount.Value != nil {
		g.cite(g.name, at.event)
	}
}

// sheet keeps cells in the order in which they were first used, so that sums of
// fractions come out the same each time.
type sheet struct {
	cells   []Cell
	numbers map[Place]int
}

func (s *sheet) add(place Place, name string, amount contracts.Observation, peak bool) {
	n, known := s.numbers[place]
	if !known {
		if s.numbers == nil {
			s.numbers = map[Place]int{}
		}
		n, s.numbers[place] = len(s.cells), len(s.cells)
		s.cells = append(s.cells, Cell{Place: place, Values: map[string]contracts.Observation{}})
	}
	s.cells[n].Values[name] = s.cells[n].Values[name].Plus(amount, peak)
}

// measure reads the attempt's events, fills in its row's observations, and returns
// their parts. The named model stands in where the records have none, or none with a
// price. It tells cite, unless that is nil, which events each rests on.
func measure(a *events.Attempt, table *prices.Table, named string, cite func(observation, event string)) []Cell {
	if a.Row.Model == nil && named != "" {
		a.Row.Model = &named
	}
	if a.Imported != nil {
		return takeDerived(a, cite)
	}
	f := &fold{attempt: a, prices: table, cite: cite}
	f.locator = locator{row: &a.Row, first: map[string]string{}, latest: map[string]string{}, types: map[string]string{}}
	f.subagents = subagents{byID: map[string]*subagent{}, byCall: map[string]*subagent{}}
	meters := []meter{measures(f)}
	for i := range definitions {
		if d := &definitions[i]; f.unshown(d) == "" {
			meters = append(meters, d.meter(gauge{f, d.Name, d.Peak}))
		}
	}
	for e := range a.Events() {
		f.learn(e)
		f.note(e)
		for _, m := range meters {
			if m.event != nil {
				m.event(e)
			}
		}
	}
	f.settleTotals()
	if named != "" && !f.canPrice("") && f.canPrice(named) {
		f.priceAs = named
	}
	for _, m := range meters {
		if m.spent != nil {
			f.spent.each(m.spent)
		}
		if m.end != nil {
			m.end()
		}
	}
	f.markAbsent()
	return f.finish()
}

// price estimates some tokens at a model's rates, by default those of the one that used them.
func (f *fold) price(s *spend, model string) prices.Estimate {
	place := f.resolve(s.Place)
	request := prices.Request{Model: cmp.Or(model, place.Model), Time: place.Quarter, Usage: s.usage, Summed: !s.oneRequest}
	if request.Summed {
		request.Since = f.row.Started
	}
	return f.prices.Estimate(request)
}

func (f *fold) canPrice(model string) (some bool) {
	f.spent.each(func(s *spend) { some = some || f.price(s, model).Known })
	return some
}

// unshown says why the source cannot show an observation, if it cannot.
func (f *fold) unshown(d *definition) string {
	if f.attempt.Row.Qualification == contracts.Unqualified {
		return events.ReasonUnqualified
	}
	if i := slices.IndexFunc(d.needs, func(c contracts.Capability) bool { return !f.attempt.Capabilities.Shows(c) }); i >= 0 {
		return "the source does not show " + string(d.needs[i])
	}
	return ""
}

func (f *fold) finish() []Cell {
	var resolved sheet
	totals := map[string]contracts.Observation{}
	for _, cell := range f.sheet.cells {
		place := f.resolve(cell.Place)
		for name, amount := range cell.Values {
			peak := Define(name).Peak
			resolved.add(place, name, amount, peak)
			totals[name] = totals[name].Plus(amount, peak)
		}
	}
	for i := range definitions {
		d := &definitions[i]
		total, measured := totals[d.Name]
		switch reason := f.unshown(d); {
		case reason != "":
			total = contracts.Unknown(reason)
		case d.absent == "":
			total = total.Plus(contracts.Exactly(0), d.Peak)
		case !measured:
			total = contracts.Unknown(d.absent)
		}
		totals[d.Name] = total
	}
	for name, total := range totals {
		if total.Value == nil {
			total.Lacking = 0
		}
		totals[name] = Rounded(total)
	}
	f.attempt.Row.Observations = totals
	return resolved.cells
}

// Rounded drops the digits that only come from adding binary fractions.
func Rounded(o contracts.Observation) contracts.Observation {
	if o.Value != nil && *o.Value != math.Trunc(*o.Value) {
		o.Value = new(math.Round(*o.Value*1e9) / 1e9)
	}
	return o
}
