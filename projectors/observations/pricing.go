package observations

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// Pricing says what the price table in use makes of an attempt's models.
type Pricing struct {
	// Listed has the table's name for the main model, as the records and a label give it, where that is another.
	Listed map[string]string
	// Unpriced names, in order, the models whose usage is not in the estimate for want of a price.
	Unpriced []string
}

func pricingOf(m *Measured, table *prices.Table, named string) (p Pricing) {
	mainModels := []string{named}
	if m.Row.Model != nil {
		mainModels = append(mainModels, *m.Row.Model)
	}
	for _, name := range mainModels {
		if model := table.Find(name); model != nil && model.Name != name {
			if p.Listed == nil {
				p.Listed = map[string]string{}
			}
			p.Listed[name] = model.Name
		}
	}
	// The estimate of an imported bundle is its sender's, whatever is set here.
	if m.Row.Derived != nil {
		return p
	}
	// The named model would have priced all tokens, so it is they that are lacking.
	if m.Row.Observations[contracts.EstimatedCost].Value == nil && table.Find(named) != nil {
		return p
	}
	for _, cell := range m.Cells {
		cost, spent := cell.Values[contracts.EstimatedCost]
		if spent && cost.Value == nil && cell.Model != "" && table.Find(cell.Model) == nil {
			p.Unpriced = append(p.Unpriced, cell.Model)
		}
	}
	slices.Sort(p.Unpriced)
	p.Unpriced = slices.Compact(p.Unpriced)
	return p
}
