package observations

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// totals holds what a harness wrote as its own totals, for one agent or for the whole attempt.
type totals struct {
	agent string
	whole bool
	// models has one total for each model that is named. That over all models has no name.
	models []*total
	// source holds the latest of them. What follows its next prompt, at the order until, is not in them.
	source string
	until  int
	// complete is set once they are known to take in all that was recorded, and exceeded if they show more.
	complete, exceeded bool
}

// total is a harness's total for a model, and the recorded counts that it is held against.
type total struct {
	point
	usage    contracts.Usage
	parts    []*spend
	recorded contracts.Usage
}

// noteTotal takes in a total, or the prompt that ends what the totals before it cover.
func (f *fold) noteTotal(e *contracts.Event) {
	if e.Kind == contracts.KindPrompt {
		for _, t := range f.totals {
			if t.agent == e.Agent && t.source == e.Cite.Source {
				t.until = min(t.until, e.Order)
			}
		}
		return
	}
	whole := e.Cumulative && e.Agent == ""
	i := slices.IndexFunc(f.totals, func(t *totals) bool { return t.agent == e.Agent && t.whole == whole })
	if i < 0 {
		i = len(f.totals)
		f.totals = append(f.totals, &totals{agent: e.Agent, whole: whole})
	}
	all := f.totals[i]
	all.source, all.until = e.Cite.Source, math.MaxInt
	t := all.of(e.Model)
	if t == nil {
		t = &total{}
		all.models = append(all.models, t)
	}
	t.point, t.usage = f.at(e), plus(t.usage, e.Usage)
	t.Model = e.Model
}

func (all *totals) of(model string) *total {
	for _, t := range all.models {
		if t.Model == model {
			return t
		}
	}
	return nil
}

// settleTotals counts what the harness's totals have beyond the recorded counts. Those of
// single agents come first, as that of the attempt includes what they add.
func (f *fold) settleTotals() {
	for _, whole := range []bool{false, true} {
		for _, all := range f.totals {
			if all.whole == whole {
				f.settle(all)
			}
		}
	}
}

func (f *fold) settle(all *totals) {
	f.assign(all)
	all.complete = true
	var extra []spend
	for _, t := range all.models {
		if !t.covers() {
			all.complete = false
			f.markExcess(t)
			continue
		}
		excess := t.excess()
		t.completeParts()
		if excess.Context().N+excess.Output.N+excess.WebSearches == 0 {
			continue
		}
		all.exceeded = true
		at := t.point
		if len(t.parts) > 0 && (at.Model == "" || f.prices.Find(at.Model) == nil) {
			at.Model = f.resolve(t.parts[0].Place).Model
		}
		extra = append(extra, spend{point: at, usage: excess})
		if excess.Context().N > 0 {
			f.lack(at, 1, requestsOnlyInTotal, contracts.ModelRequests)
		}
		if excess.Context().N > f.peak {
			f.lack(at, 1, requestsOnlyInTotal, contracts.PeakContextTokens)
		}
	}
	f.spent.excess = append(f.spent.excess, extra...)
}

// assign gives each recorded count to the total of its model. A total may spell a model's name
// otherwise than its responses do, so a model that none names goes to the total with the most left over.
func (f *fold) assign(all *totals) {
	var others []*spend
	f.spent.each(func(s *spend) {
		if s.order >= all.until || !all.whole && s.Subagent != all.agent {
			return
		}
		if t := all.of(f.resolve(s.Place).Model); t != nil {
			t.take(s)
		} else {
			others = append(others, s)
		}
	})
	sizes := map[string]int64{}
	model := func(s *spend) string { return f.resolve(s.Place).Model }
	for _, s := range others {
		sizes[model(s)] += s.usage.Context().N
	}
	slices.SortStableFunc(others, func(x, y *spend) int { return cmp.Compare(sizes[model(y)], sizes[model(x)]) })
	chosen := map[string]*total{}
	for _, s := range others {
		if chosen[model(s)] == nil {
			chosen[model(s)] = slices.MaxFunc(all.models, func(x, y *total) int { return cmp.Compare(x.promptLeft(), y.promptLeft()) })
		}
		chosen[model(s)].take(s)
	}
}

func (t *total) take(s *spend) {
	t.parts, t.recorded = append(t.parts, s), plus(t.recorded, s.usage)
}

func (t *total) promptLeft() int64 { return t.usage.Context().N - t.recorded.Context().N }

// covers reports whether the total can include all its parts. One that is lower in some bucket
// is of fewer requests, such as those since a restart.
func (t *total) covers() bool {
	recorded := buckets(&t.recorded)
	for i, count := range buckets(&t.usage) {
		if count.Known && count.N < recorded[i].N {
			return false
		}
	}
	return true
}

// excess returns what a total that covers its parts has beyond them.
func (t *total) excess() contracts.Usage {
	excess := contracts.Usage{
		WebSearches: max(t.usage.WebSearches-t.recorded.WebSearches, 0),
		Region:      cmp.Or(t.usage.Region, t.recorded.Region),
		Tier:        cmp.Or(t.usage.Tier, t.recorded.Tier),
	}
	// The harness's own requests need not be served as the agent's are.
	excess.TierUncertain = excess.Tier != ""
	stated, recorded, left := buckets(&t.usage), buckets(&t.recorded), buckets(&excess)
	for i, count := range stated {
		if count.Known {
			*left[i] = contracts.Known(count.N - recorded[i].N)
		}
	}
	// A total that does not name a cache may count its tokens as input.
	excess.Input.N = max(min(excess.Input.N, t.promptLeft()-excess.CacheRead.N-excess.CacheWrite.N), 0)
	excess.CacheWriteHour = min(max(t.usage.CacheWriteHour-t.recorded.CacheWriteHour, 0), excess.CacheWrite.N)
	// Without further requests, a bucket that the total leaves out has nothing more.
	if excess.Context().N == 0 {
		for i := range left {
			left[i].Known = left[i].Known || recorded[i].Known
		}
	}
	return excess
}

// completeParts makes the parts' counts exact, as whatever they lack is in the excess.
func (t *total) completeParts() {
	stated := buckets(&t.usage)
	for _, s := range t.parts {
		s.usage.NotFinal = s.usage.NotFinal && !t.usage.Output.Known
		for i, count := range buckets(&s.usage) {
			count.Known = count.Known || stated[i].Known
		}
	}
}

// markExcess marks what a total has more of, where it does not show how much was left out.
func (f *fold) markExcess(t *total) {
	if t.promptLeft() > 0 {
		f.lack(t.point, 1, totalIsGreater, contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.ModelRequests)
	}
	if t.usage.Output.N > t.recorded.Output.N {
		f.lack(t.point, 1, totalIsGreater, contracts.OutputTokens)
	}
	if t.promptLeft() > 0 || t.usage.Output.N > t.recorded.Output.N {
		f.lack(t.point, 1, totalIsGreater, contracts.EstimatedCost)
	}
}

// inTotal reports whether tokens that were used at an order, and have no record, are counted through a
// total. That takes one which shows more than the responses: another may leave them out as well.
func (f *fold) inTotal(order int) bool {
	return slices.ContainsFunc(f.totals, func(t *totals) bool {
		return t.whole && t.complete && order < t.until && (t.exceeded || f.spent.hiddenRequests() != nil)
	})
}

func buckets(u *contracts.Usage) [4]*contracts.Count {
	return [...]*contracts.Count{&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output}
}

func plus(x, y contracts.Usage) contracts.Usage {
	return contracts.Usage{
		Input: x.Input.Plus(y.Input), CacheRead: x.CacheRead.Plus(y.CacheRead), CacheWrite: x.CacheWrite.Plus(y.CacheWrite),
		Output: x.Output.Plus(y.Output), CacheWriteHour: x.CacheWriteHour + y.CacheWriteHour, WebSearches: x.WebSearches + y.WebSearches,
		Tier: cmp.Or(y.Tier, x.Tier), Region: cmp.Or(y.Region, x.Region),
	}
}
