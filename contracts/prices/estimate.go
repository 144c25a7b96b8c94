package prices

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Request is what an estimate is made of.
type Request struct {
	Model string
	// Time is when it was made, and zero if that is not known.
	Time  contracts.Time
	Usage contracts.Usage
	// Summed says that Usage is a sum over several requests, which does not show
	// which of them had a long prompt.
	Summed bool
}

// Parts divides a cost in US dollars by what it pays for.
type Parts struct {
	Input      float64 `json:"input"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	Output     float64 `json:"output"`
	// Fees are for web searches.
	Fees float64 `json:"fees"`
}

// Estimate is what a request costs at list prices.
type Estimate struct {
	// USD is the sum of Parts.
	USD   float64 `json:"usd"`
	Parts Parts   `json:"parts"`
	// Known is false where there is no estimate. USD then means nothing.
	Known bool `json:"known"`
	// Partial is true where USD is only a lower bound.
	Partial bool `json:"partial,omitzero"`
	// Reason says why the estimate is unknown or partial.
	Reason string `json:"reason,omitzero"`
	// RateDate is the date of the rates that were used.
	RateDate string `json:"rateDate,omitzero"`
}

// Estimate prices a request. It is safe for concurrent use.
func (t *Table) Estimate(r Request) Estimate {
	model, u := r.Model, r.Usage
	if model == "" {
		return Estimate{Reason: "the model is not recorded"}
	}
	m := t.Find(model)
	if m == nil {
		return Estimate{Reason: fmt.Sprintf("no price for the model %.100q", model)}
	}
	for _, count := range []*contracts.Count{&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output} {
		if !count.Known || count.N < 0 {
			*count = contracts.Count{}
		}
	}
	if !u.Context().Known && !u.Output.Known {
		return Estimate{Reason: "no token counts are recorded"}
	}

	e := Estimate{Known: true, RateDate: m.Date}
	factor, ok := e.tierFactor(m, strings.ToLower(u.Tier))
	if !ok {
		return Estimate{Reason: fmt.Sprintf("no price for the tier %.100q of %s", u.Tier, m.Name)}
	}
	rates := m.Rates
	for _, long := range m.LongContext {
		switch {
		case u.Context().N <= long.Above:
		case !r.Summed:
			rates = long.Rates
		default:
			e.lowerBound("usage is summed over requests, some of which may have had long-context rates")
		}
	}
	e.Parts.Input = e.cost("uncached input", u.Input, rates.Input) * factor / 1e6
	e.Parts.Output = e.cost("output", u.Output, rates.Output) * factor / 1e6
	e.Parts.CacheRead = e.cost("cache read", u.CacheRead, rates.CacheRead) * factor / 1e6
	e.Parts.CacheWrite = e.cacheWriteCost(u, rates) * factor / 1e6
	if m.LowerBound != "" {
		e.lowerBound(m.LowerBound)
	}
	e.USD = e.Parts.Input + e.Parts.CacheRead + e.Parts.CacheWrite + e.Parts.Output + e.Parts.Fees
	return e
}

// tierFactor returns what a way of serving multiplies the rates by.
func (e *Estimate) tierFactor(m *Model, tier string) (factor float64, ok bool) {
	if factor, ok := m.Tiers[tier]; ok {
		return factor, true
	}
	switch tier {
	case "", "standard", "default", "auto":
		return 1, true
	case "fast", "priority":
		// These never cost less than standard. Any other tier might.
		e.lowerBound("no price for the tier " + tier + ", so standard rates are used")
		return 1, true
	}
	return 0, false
}

func (e *Estimate) cost(bucket string, tokens contracts.Count, rate *float64) float64 {
	switch {
	case rate == nil && tokens.N > 0:
		e.lowerBound("no price for " + bucket + " tokens")
	case rate == nil:
	case !tokens.Known && *rate > 0:
		e.lowerBound(bucket + " tokens are not recorded")
	default:
		// The conversion forbids a fused multiply-add, so that every processor gives the same sum.
		return float64(float64(tokens.N) * *rate)
	}
	return 0
}

func (e *Estimate) cacheWriteCost(u contracts.Usage, rates Rates) float64 {
	if rates.CacheWrite == nil && !u.CacheWrite.Known {
		return 0 // such a provider counts what it caches as input
	}
	hour := contracts.Known(min(max(u.CacheWriteHour, 0), u.CacheWrite.N))
	short := cmp.Or(rates.CacheWrite, rates.Input)
	cost := e.cost("cache write", u.CacheWrite.Minus(hour), short)
	cost += e.cost("cache write", hour, cmp.Or(rates.CacheWriteHour, short))
	if hour.N > 0 && rates.CacheWriteHour == nil && rates.CacheWrite != nil {
		e.lowerBound("no price for one-hour cache writes, so the shorter lifetime's is used")
	}
	return cost
}

// lowerBound marks e as partial. The first reason stands.
func (e *Estimate) lowerBound(reason string) {
	e.Partial, e.Reason = true, cmp.Or(e.Reason, reason)
}
