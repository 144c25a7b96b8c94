package prices

import "github.com/ebo/ebo/contracts"

// Bucket is one of the four disjoint kinds of token, each of which has its own rate.
type Bucket int

// The buckets.
const (
	Input Bucket = iota
	CacheRead
	CacheWrite
	Output
)

// Buckets lists every bucket.
var Buckets = [...]Bucket{Input, CacheRead, CacheWrite, Output}

func (b Bucket) String() string {
	return [...]string{"uncached input", "cache read", "cache write", "output"}[b]
}

// Tokens names the observation of the bucket's tokens.
func (b Bucket) Tokens() string {
	return [...]string{contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens}[b]
}

// Cost names the observation of the bucket's estimated cost.
func (b Bucket) Cost() string {
	return [...]string{contracts.InputCost, contracts.CacheReadCost, contracts.CacheWriteCost, contracts.OutputCost}[b]
}

// bucketsWithTokens lists the buckets that a doubt about rates concerns.
func bucketsWithTokens(u contracts.Usage) (used []Bucket) {
	for b, count := range [...]contracts.Count{u.Input, u.CacheRead, u.CacheWrite, u.Output} {
		if count.N > 0 {
			used = append(used, Bucket(b))
		}
	}
	return used
}

func (p *Parts) of(b Bucket) float64 {
	return [...]float64{p.Input, p.CacheRead, p.CacheWrite, p.Output}[b]
}

// gap says why a cost is a lower bound, or unknown. It is empty if the cost is exact.
type gap struct {
	reason  string
	unknown bool
}

// Total returns the estimate as an observation.
func (e *Estimate) Total() contracts.Observation {
	return e.observation(e.USD, gap{reason: e.Reason})
}

// Of returns one bucket's part of the estimate. It is unknown, or a lower bound, only for a reason that concerns that bucket.
func (e *Estimate) Of(b Bucket) contracts.Observation {
	return e.observation(e.Parts.of(b), e.gaps[b])
}

func (e *Estimate) observation(usd float64, g gap) contracts.Observation {
	switch {
	case !e.Known:
		return contracts.Unknown(e.Reason)
	case g.unknown:
		return contracts.Unknown(g.reason)
	case g.reason != "":
		return contracts.Observation{Value: &usd, Reason: g.reason, Lacking: 1, RateDate: e.RateDate}
	}
	return contracts.Observation{Value: &usd, RateDate: e.RateDate}
}
