// Package prices estimates what tokens cost at a provider's list prices.
//
// An estimate is never a charge. A model that the table does not name has no
// price, and an estimate that leaves something out says that it is a lower
// bound. docs/cost.md describes the table's format.
package prices

import (
	_ "embed" // for the built-in table
	"sync"
)

// Schema names the format of a table.
const Schema = "ebo.prices/v1"

// Table is a dated price list. It is plain data that survives a trip through
// JSON, and must not be changed or copied after its first estimate.
type Table struct {
	Schema string `json:"schema"`
	// Date is the day on which the table was put together, as YYYY-MM-DD.
	Date   string  `json:"date"`
	Models []Model `json:"models"`

	indexOnce sync.Once
	index     index
}

// Model holds the prices of one model.
type Model struct {
	Name string `json:"name"`
	// Aliases are other names that the provider bills at the same rates.
	Aliases []string `json:"aliases,omitempty"`
	// TokenRates are the latest that are known.
	TokenRates `json:",inline"`
	// Earlier holds the rates that they replaced, oldest first.
	Earlier []Period `json:"earlier,omitempty"`
	// Tiers gives, for each way of serving, the factor by which it multiplies
	// every rate.
	Tiers map[string]float64 `json:"tiers,omitempty"`
	// Regional is the factor for a request that had to be served in one region.
	Regional *float64 `json:"regional,omitempty"`
	// WebSearch is US dollars for a thousand searches.
	WebSearch *float64 `json:"webSearch,omitempty"`
	// LowerBound, if set, says why a request may cost more than these rates.
	LowerBound string `json:"lowerBound,omitempty"`
	// Date is a day on which Source gave these rates, as YYYY-MM-DD.
	Date   string `json:"date"`
	Source string `json:"source"`
}

// TokenRates are all that a model's tokens cost on one day.
type TokenRates struct {
	Rates `json:",inline"`
	// LongContext holds the rates for large prompts, smallest threshold first.
	LongContext []LongContext `json:"longContext,omitempty"`
}

// Period holds rates that have ended, or will.
type Period struct {
	// Before is the first day, in UTC, on which they no longer hold, as YYYY-MM-DD.
	Before     string `json:"before"`
	TokenRates `json:",inline"`
}

// Rates are US dollars for a million tokens. Nil is no rate, never a free one.
type Rates struct {
	Input     *float64 `json:"input"`
	CacheRead *float64 `json:"cacheRead,omitempty"`
	// CacheWrite is for the default lifetime, five minutes at Anthropic. It is
	// nil where writing costs nothing beyond Input.
	CacheWrite     *float64 `json:"cacheWrite,omitempty"`
	CacheWriteHour *float64 `json:"cacheWriteHour,omitempty"`
	Output         *float64 `json:"output"`
}

// each returns the five rates, in the order of the fields.
func (r *Rates) each() [5]**float64 {
	return [...]**float64{&r.Input, &r.CacheRead, &r.CacheWrite, &r.CacheWriteHour, &r.Output}
}

// LongContext prices the whole of a request whose prompt, cached or not, has
// more than Above tokens.
type LongContext struct {
	Above int64 `json:"above"`
	Rates `json:",inline"`
}

//go:embed builtin.yaml
var builtinFile []byte

var builtin = sync.OnceValue(func() *Table {
	table, err := Parse(builtinFile)
	if err != nil {
		panic("prices: the built-in table: " + err.Error())
	}
	return table
})

// Builtin returns the table that ships with ebo. All callers share it.
func Builtin() *Table { return builtin() }
