package insights

import (
	"fmt"
	"slices"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
)

// The thresholds of the insights about money.
const (
	// Pause is the shortest time for which providers keep a prompt in their cache.
	Pause = 5 * time.Minute
	// LongContext is in tokens.
	LongContext = 200_000
	// A result is large from LargeResult tokens, and counts if ManyRequests requests carried it.
	LargeResult  = 10_000
	ManyRequests = 20
)

// contextState follows the context of one agent from request to request.
type contextState struct {
	// These describe the latest request. size is zero if there is none to compare the next one with.
	time         contracts.Time
	model        string
	size, output int64
	// usesCache says that some request has read from the cache or written to it.
	usesCache bool
	// results are those that have come since the latest request.
	results []result
	carried []*carriedResult
}

type result struct {
	call  *call
	event contracts.Event
}

// carriedResult is a large result that is still in the context.
type carriedResult struct {
	*occurrence
	result   result
	tokens   int64
	requests int
	// sum has the cost of its tokens in those requests.
	sum prices.Estimate
}

func (s *contextState) addResult(c *call, e *contracts.Event) {
	if len(s.results) < maxWaiting {
		s.results = append(s.results, result{c, contracts.Event{ID: e.ID, Time: e.Time, Cite: e.Cite, Truncated: e.Truncated}})
	}
}

func (d *Detector) addResponse(s *contextState, e *contracts.Event, cost prices.Estimate) {
	d.summary.CostUSD += cost.USD
	size := e.Usage.Context().N
	if size <= 0 {
		return
	}
	if size < s.size*3/4 {
		d.dropContext(s) // it was cut without a record of a compaction
	}
	rebuiltUSD := d.checkCache(s, e, cost)
	if size > LongContext {
		o := newOccurrence(Topic{Kind: query.InsightLongContext}, e)
		o.setCost(cost.USD, cost)
		o.Rank = float64(size)
		o.cite(evidenceOf(e, "request", fmt.Sprintf("%s of context%s", thousands(size), priceOf(o))))
		d.count(o)
	}
	// A harness may record a response only after its calls have ended. Their results belong to the next request.
	var later []result
	if i := slices.IndexFunc(s.results, func(r result) bool { return e.Time != 0 && r.event.Time > e.Time }); i >= 0 {
		s.results, later = s.results[:i], s.results[i:]
	}
	s.findLargeResults(size)
	s.chargeCarried(size, cost, rebuiltUSD)
	s.time, s.model, s.size, s.output, s.results = e.Time, e.Model, size, e.Usage.Output.N, append(s.results[:0], later...)
	s.usesCache = s.usesCache || e.Usage.CacheRead.N+e.Usage.CacheWrite.N > 0
}

// checkCache counts a request that followed a pause, and found less than half of the earlier context in the cache. It
// returns what that cost.
func (d *Detector) checkCache(s *contextState, e *contracts.Event, cost prices.Estimate) (usd float64) {
	pause := time.Duration(e.Time-s.time) * time.Microsecond
	size, cached := e.Usage.Context().N, e.Usage.CacheRead
	isComparable := s.usesCache && s.time != 0 && s.model == e.Model && cached.Known
	if !isComparable || pause < Pause || cached.N >= min(s.size, size)/2 {
		return 0
	}
	o := newOccurrence(Topic{Kind: query.InsightCacheRebuilt, Name: "pauses of up to an hour"}, e)
	if pause > time.Hour {
		o.Name = "pauses of over an hour"
	}
	o.setCost(cost.Parts.Input+cost.Parts.CacheWrite, ofPrompt(cost))
	if size > LongContext {
		o.LongContextUSD = o.CostUSD
	}
	o.Rank = float64(size - cached.N)
	o.cite(evidenceOf(e, "request", fmt.Sprintf("%s uncached after a pause of %s%s", thousands(size-cached.N), length(pause), priceOf(o))))
	d.count(o)
	return o.CostUSD
}

// findLargeResults divides the growth of the context among the results that came since the latest request, by the sizes of
// their records. A result's own tokens are recorded nowhere.
func (s *contextState) findLargeResults(size int64) {
	growth := size - s.size - s.output
	if s.size == 0 || growth < LargeResult {
		return
	}
	var bytes int64
	for _, r := range s.results {
		bytes += r.event.Cite.Length
	}
	for _, r := range s.results {
		// No text has fewer than two bytes to a token. The context may also have grown by something that has no event.
		tokens := min(growth*r.event.Cite.Length/max(bytes, 1), r.event.Cite.Length/2)
		isOutput := r.event.Truncated && r.call.Action != contracts.ActionEdit
		if tokens < LargeResult || !isOutput || len(s.carried) == maxWaiting {
			continue
		}
		topic := Topic{Kind: query.InsightLargeResult, Name: r.call.activity()}
		if r.call.Action == contracts.ActionRead && r.call.Path != "" {
			topic.Name = "`" + r.call.Path + "`"
		}
		s.carried = append(s.carried, &carriedResult{occurrence: newOccurrence(topic, &r.event), result: r, tokens: tokens})
	}
}

// chargeCarried gives each carried result its share of what a request's prompt cost.
func (s *contextState) chargeCarried(size int64, cost prices.Estimate, rebuiltUSD float64) {
	if len(s.carried) == 0 {
		return
	}
	cost = ofPrompt(cost)
	perToken := (cost.Parts.Input + cost.Parts.CacheRead + cost.Parts.CacheWrite) / float64(size)
	for _, c := range s.carried {
		usd := float64(perToken * float64(c.tokens)) // the conversion forbids a fused multiply-add, which some processors lack
		c.requests++
		c.RebuiltUSD += rebuiltUSD * float64(c.tokens) / float64(size)
		c.sum.USD += usd
		c.sum.Known = c.sum.Known || cost.Known
		c.sum.Partial = c.sum.Partial || cost.Partial || !cost.Known
		if size > LongContext {
			c.LongContextUSD += usd
		}
	}
}

// dropContext counts the results that were carried, as the context has ended or been replaced by a summary.
func (d *Detector) dropContext(s *contextState) {
	for _, c := range s.carried {
		if c.requests < ManyRequests {
			continue
		}
		c.setCost(c.sum.USD, c.sum)
		c.Rank = float64(c.tokens) * float64(c.requests)
		c.cite(c.result.call.cited("call"))
		c.cite(evidenceOf(&c.result.event, "result", fmt.Sprintf("about %s, in %d requests%s", thousands(c.tokens), c.requests, priceOf(c.occurrence))))
		d.count(c.occurrence)
	}
	s.size, s.carried, s.results = 0, nil, nil
}

// ofPrompt returns an estimate that is partial only if its part for the prompt is.
func ofPrompt(cost prices.Estimate) prices.Estimate {
	cost.Partial = slices.ContainsFunc([]prices.Bucket{prices.Input, prices.CacheRead, prices.CacheWrite}, func(b prices.Bucket) bool {
		return cost.Of(b).Reason != ""
	})
	return cost
}

func thousands(tokens int64) string { return fmt.Sprintf("%dk tokens", (tokens+500)/1000) }

func length(pause time.Duration) string {
	if pause < 2*time.Hour {
		return fmt.Sprintf("%.0f minutes", pause.Minutes())
	}
	return fmt.Sprintf("%.0f hours", pause.Hours())
}

// priceOf returns an occurrence's cost, for the end of an excerpt.
func priceOf(o *occurrence) string {
	switch {
	case o.Priced == 0:
		return ""
	case o.Exact == 0:
		return fmt.Sprintf(": ≥$%.2f", o.CostUSD)
	}
	return fmt.Sprintf(": $%.2f", o.CostUSD)
}
