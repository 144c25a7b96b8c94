package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// Prices writes a price table, whose models are the first of total.
func (p *Printer) Prices(table *prices.Table, total int) {
	p.Say("US dollars for a million tokens, for %s, as of %s.\n", Count(total, "model"), Line(table.Date))
	g := grid{headers: []string{"model", ">input", ">cache read", ">cache write", ">1-hour write", ">output", "as of", "source"}}
	row := func(name string, r prices.Rates, date, source string) {
		cells := []string{name}
		for _, rate := range []*float64{r.Input, r.CacheRead, r.CacheWrite, r.CacheWriteHour, r.Output} {
			cell := "-"
			if rate != nil {
				cell = strconv.FormatFloat(*rate, 'f', -1, 64)
			}
			cells = append(cells, cell)
		}
		g.add(append(cells, Line(date), strings.TrimPrefix(source, "https://"))...)
	}
	longContext := func(indent string, r prices.TokenRates) {
		for _, long := range r.LongContext {
			row(indent+"above "+Count(long.Above, "token"), long.Rates, "", "")
		}
	}
	for _, model := range table.Models {
		row(Line(model.Name), model.Rates, model.Date, model.Source)
		longContext("  ", model.TokenRates)
		for _, period := range model.Earlier {
			row("  before "+Line(period.Before), period.Rates, "", "")
			longContext("    ", period.TokenRates)
		}
	}
	p.truncateLastColumn(&g)
	p.table(&g)
	if len(table.Models) < total {
		p.Say("These are the first %d of %d.", len(table.Models), total)
	}
	p.Say("\nA dash means that the table has no such rate. --json adds other names, tiers, regions and fees.")
	p.Say("To use your own, or a newer published one: %s", p.Command("prices set FILE"))
}

// PublishedPrices says how many models of a table were taken from a published table on the given day.
func (p *Printer) PublishedPrices(table *prices.Table, from *prices.Published, day string) {
	taken := 0
	for _, model := range table.Models {
		if model.Source == from.Source && model.Date == day {
			taken++
		}
	}
	p.Say("From %s: %s. Kept from the table that was in use: %s.", from.Name, Count(taken, "model"), Count(len(table.Models)-taken, "model"))
}

// unpricedNote names the models that a cost leaves out, and says how to price them.
func unpricedNote(models []string) string {
	const maxNamed = 20
	var names []string
	for _, model := range models[:min(len(models), maxNamed)] {
		names = append(names, Line(contracts.Clip(model, 100)))
	}
	if rest := len(models) - len(names); rest > 0 {
		names = append(names, fmt.Sprintf("and %d more, which --json lists", rest))
	}
	return "Left out of the cost, with no price: " + strings.Join(names, ", ") +
		". 'ebo prices set FILE' takes your own table, or that of genai-prices or LiteLLM."
}
