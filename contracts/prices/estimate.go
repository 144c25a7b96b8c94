package prices

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
)

// NoPrice starts the reason of an estimate whose model the table does not name.
const NoPrice = "no price for the model"

// OutputNotFinal is the reason of an estimate whose output was counted before the response ended.
const OutputNotFinal = "some responses' final output counts were never recorded"

// Request is what an estimate is made of.
type Request struct {
	Model string
	// Time is when it was made, and zero if that is not known.
	Time  contracts.Time
	Usage contracts.Usage
	// Summed says that Usage is a sum over several requests, which does not show
	// which of them had a long prompt.
	Summed bool
	// Since, if set, is the earliest that any request of a sum can have been made.
	Since contracts.Time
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
	// gaps says for each bucket why its part is not exact.
	gaps [len(Buckets)]gap
}

// Estimate prices a request at the rates of its day. Where that day is not known, or a
// sum spans a change of rates, it takes the cheapest of those that may have held.
// It is safe for concurrent use.
func (t *Table) Estimate(r Request) Estimate {
	if zero := contracts.Known(0); r.Model == "" && r.Usage == (contracts.Usage{Input: zero, CacheRead: zero, CacheWrite: zero, Output: zero}) {
		return Estimate{Known: true}
	}
	if r.Model == "" {
		return Estimate{Reason: "the model is not recorded"}
	}
	m, region := t.find(r.Model)
	if m == nil {
		return Estimate{Reason: fmt.Sprintf("%s %.100q", NoPrice, r.Model)}
	}
	u := &r.Usage
	u.Region = cmp.Or(region, u.Region)
	for _, count := range []*contracts.Count{&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output} {
		if !count.Known || count.N < 0 {
			*count = contracts.Count{}
		}
	}
	if !u.Context().Known && !u.Output.Known && u.WebSearches <= 0 {
		return Estimate{Reason: "no token counts are recorded"}
	}

	first, last, doubt := 0, len(m.Earlier), "the time of a request is not recorded, and its model's rates have changed"
	if r.Time != 0 {
		first, last = m.periodAt(min(cmp.Or(r.Since, r.Time), r.Time)), m.periodAt(r.Time)
		doubt = "usage is summed over days with different rates"
	}
	latest := m.estimate(m.ratesOf(last), &r)
	cheapest, differ := latest, false
	var changed []Bucket
	for period := first; period < last; period++ {
		e := m.estimate(m.ratesOf(period), &r)
		differ = differ || e != latest
		for _, b := range Buckets {
			if e.Parts.of(b) != latest.Parts.of(b) || e.gaps[b] != latest.gaps[b] {
				changed = append(changed, b)
			}
		}
		if e.USD < cheapest.USD {
			cheapest = e
		}
	}
	if differ {
		cheapest.lowerBound(doubt, changed...)
	}
	return cheapest
}

// periodAt returns the index in Earlier of the rates at a time, or its length for the latest.
func (m *Model) periodAt(at contracts.Time) int {
	if len(m.Earlier) == 0 {
		return 0
	}
	return m.periodOn(at.UTC().Format(time.DateOnly))
}

func (m *Model) periodOn(day string) int {
	if i := slices.IndexFunc(m.Earlier, func(p Period) bool { return day < p.Before }); i >= 0 {
		return i
	}
	return len(m.Earlier)
}

func (m *Model) ratesOf(period int) *TokenRates {
	if period < len(m.Earlier) {
		return &m.Earlier[period].TokenRates
	}
	return &m.TokenRates
}

func (m *Model) estimate(all *TokenRates, r *Request) Estimate {
	e, u := Estimate{Known: true, RateDate: m.Date}, r.Usage
	factor, ok := e.tierFactor(m, u)
	if !ok {
		return Estimate{Reason: fmt.Sprintf("no price for the tier %.100q of %s", u.Tier, m.Name)}
	}
	factor *= e.regionFactor(m, u)
	rates := all.Rates
	for _, long := range all.LongContext {
		switch {
		case u.Context().N <= long.Above:
		case !r.Summed:
			rates = long.Rates
		default:
			e.lowerBound("usage is summed over requests, some of which may have had long-context rates", bucketsWithTokens(u)...)
		}
	}
	e.Parts.Input = e.cost(Input, u.Input, rates.Input) * factor / 1e6
	e.Parts.Output = e.cost(Output, u.Output, rates.Output) * factor / 1e6
	e.Parts.CacheRead = e.cost(CacheRead, u.CacheRead, rates.CacheRead) * factor / 1e6
	e.Parts.CacheWrite = e.cacheWriteCost(u, rates) * factor / 1e6
	e.Parts.Fees = e.searchFees(m, u.WebSearches)
	if m.LowerBound != "" {
		e.lowerBound(m.LowerBound, bucketsWithTokens(u)...)
	}
	if u.NotFinal {
		e.lowerBound(OutputNotFinal, Output)
	}
	e.USD = e.Parts.Input + e.Parts.CacheRead + e.Parts.CacheWrite + e.Parts.Output + e.Parts.Fees
	return e
}

// tierFactor returns what a way of serving multiplies the rates by.
func (e *Estimate) tierFactor(m *Model, u contracts.Usage) (factor float64, ok bool) {
	tier := strings.ToLower(u.Tier)
	factor, listed := m.Tiers[tier]
	// These never cost less than standard. Any other tier might.
	dearer := tier == "fast" || tier == "priority"
	switch {
	case !listed && slices.Contains([]string{"", "standard", "default", "auto"}, tier):
		return 1, true
	case !listed && !dearer:
		return 0, false
	case u.TierUncertain:
		e.lowerBound(fmt.Sprintf("the tier is uncertain: %.100q was configured, and may not have been sent", tier), bucketsWithTokens(u)...)
		return min(cmp.Or(factor, 1), 1), true
	case !listed:
		e.lowerBound("no price for the tier "+tier+", so standard rates are used", bucketsWithTokens(u)...)
		return 1, true
	}
	return factor, true
}

func (e *Estimate) regionFactor(m *Model, u contracts.Usage) float64 {
	switch {
	case u.Region == "":
		return 1
	case m.Regional == nil || u.Region == govCloud:
		e.lowerBound(fmt.Sprintf("no price for the region %.100q of %s", u.Region, m.Name), bucketsWithTokens(u)...)
		return 1
	}
	return *m.Regional
}

// searchFees are the same in every tier and region.
func (e *Estimate) searchFees(m *Model, searches int64) float64 {
	switch {
	case searches <= 0:
		return 0
	case m.WebSearch == nil:
		e.lowerBound("no price for the web searches of " + m.Name)
		return 0
	}
	return float64(searches) * *m.WebSearch / 1000
}

func (e *Estimate) cost(b Bucket, tokens contracts.Count, rate *float64) float64 {
	switch {
	case rate == nil && tokens.N > 0:
		e.leaveOut(b, "no price for "+b.String()+" tokens")
	case rate == nil:
	case !tokens.Known && *rate > 0:
		e.leaveOut(b, b.String()+" tokens are not recorded")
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
	cost := e.cost(CacheWrite, u.CacheWrite.Minus(hour), short)
	cost += e.cost(CacheWrite, hour, cmp.Or(rates.CacheWriteHour, short))
	if hour.N > 0 && rates.CacheWriteHour == nil && rates.CacheWrite != nil {
		e.lowerBound("no price for one-hour cache writes, so the shorter lifetime's is used", CacheWrite)
	}
	return cost
}

// lowerBound marks e as partial, and with it the buckets that the reason concerns. The first reason stands.
func (e *Estimate) lowerBound(reason string, concerned ...Bucket) {
	e.Partial, e.Reason = true, cmp.Or(e.Reason, reason)
	for _, b := range concerned {
		e.gaps[b].reason = cmp.Or(e.gaps[b].reason, reason)
	}
}

// leaveOut marks a bucket's part as unknown, which makes e partial.
func (e *Estimate) leaveOut(b Bucket, reason string) {
	e.lowerBound(reason)
	e.gaps[b] = gap{reason: reason, unknown: true}
}
