package observations

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// Pricing says how the price table in use knows an attempt's models.
type Pricing struct {
	// Listed maps the main model's name, as the records or a label give it, to the table's name for it, if the two differ.
	Listed map[string]string
	// Unpriced is the sorted list of the models that the estimate leaves out because they have no price.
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
	// An imported attempt keeps its sender's estimate, whatever this log's table lacks.
	if m.Row.Derived != nil {
		return p
	}
	// The named model has a price that would apply to all tokens, so the estimate lacks token counts and not a price.
	if m.Row.Observations[contracts.EstimatedCost].Value == nil && table.Find(named) != nil {
		return p
	}
	for _, cell := range m.Cells {
		cost, hasTokens := cell.Values[contracts.EstimatedCost]
		if hasTokens && cost.Value == nil && cell.Model != "" && table.Find(cell.Model) == nil {
			p.Unpriced = append(p.Unpriced, cell.Model)
		}
	}
	slices.Sort(p.Unpriced)
	p.Unpriced = slices.Compact(p.Unpriced)
	return p
}
