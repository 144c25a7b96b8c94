package observations

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// harnessTotals holds the token totals that a harness wrote itself, for one agent or for the whole attempt.
type harnessTotals struct {
	agent     string
	ofAttempt bool
	// models has a total for each model that the harness names. A total over all models has an empty model.
	models []*modelTotal
	// source is the source of the latest total. until is the order of that source's next prompt, from which on the totals cover
	// nothing.
	source string
	until  int
	// complete is set if the totals include all recorded tokens, and exceeded if they show more than those.
	complete, exceeded bool
}

// modelTotal is a harness's total for one model, with the recorded counts that it is compared with.
type modelTotal struct {
	location
	usage    contracts.Usage
	parts    []*tokenCount
	recorded contracts.Usage
}

// noteTotal records a total, or a prompt, which ends the range that the totals before it cover.
func (m *measurement) noteTotal(e *contracts.Event) {
	if e.Kind == contracts.KindPrompt {
		for _, t := range m.totals {
			if t.agent == e.Agent && t.source == e.Cite.Source {
				t.until = min(t.until, e.Order)
			}
		}
		return
	}
	ofAttempt := e.Cumulative && e.Agent == ""
	i := slices.IndexFunc(m.totals, func(t *harnessTotals) bool { return t.agent == e.Agent && t.ofAttempt == ofAttempt })
	if i < 0 {
		i = len(m.totals)
		m.totals = append(m.totals, &harnessTotals{agent: e.Agent, ofAttempt: ofAttempt})
	}
	all := m.totals[i]
	all.source, all.until = e.Cite.Source, math.MaxInt
	t := all.of(e.Model)
	if t == nil {
		t = &modelTotal{}
		all.models = append(all.models, t)
	}
	t.location = m.at(e)
	t.usage = plus(t.usage, e.Usage)
	t.Model = e.Model
}

func (all *harnessTotals) of(model string) *modelTotal {
	for _, t := range all.models {
		if t.Model == model {
			return t
		}
	}
	return nil
}

// reconcileTotals counts the tokens by which the harness's totals exceed the recorded counts. The totals of single agents come
// first, because the attempt's total includes the tokens that they add.
func (m *measurement) reconcileTotals() {
	for _, ofAttempt := range []bool{false, true} {
		for _, all := range m.totals {
			if all.ofAttempt == ofAttempt {
				m.reconcile(all)
			}
		}
	}
}

func (m *measurement) reconcile(all *harnessTotals) {
	m.assign(all)
	all.complete = true
	var extra []tokenCount
	for _, t := range all.models {
		if !t.covers() {
			all.complete = false
			m.markExcess(t)
			continue
		}
		excess := t.excess()
		t.completeParts()
		if excess.Context().N+excess.Output.N+excess.WebSearches == 0 {
			continue
		}
		all.exceeded = true
		at := t.location
		if len(t.parts) > 0 && (at.Model == "" || m.prices.Find(at.Model) == nil) {
			at.Model = m.resolve(t.parts[0].Place).Model
		}
		extra = append(extra, tokenCount{location: at, usage: excess})
		if excess.Context().N > 0 {
			m.markLowerBound(at, 1, requestsOnlyInTotal, contracts.ModelRequests)
		}
		if excess.Context().N > m.peak {
			m.markLowerBound(at, 1, requestsOnlyInTotal, contracts.PeakContextTokens)
		}
	}
	m.tokens.excess = append(m.tokens.excess, extra...)
}

// assign gives each recorded count to the total of its model. A total may spell a model's name differently from its responses,
// so a model that no total names goes to the total with the most prompt tokens left over.
func (m *measurement) assign(all *harnessTotals) {
	var others []*tokenCount
	m.tokens.each(func(s *tokenCount) {
		if s.order >= all.until || !all.ofAttempt && s.Subagent != all.agent {
			return
		}
		if t := all.of(m.resolve(s.Place).Model); t != nil {
			t.addPart(s)
		} else {
			others = append(others, s)
		}
	})
	sizes := map[string]int64{}
	model := func(s *tokenCount) string { return m.resolve(s.Place).Model }
	for _, s := range others {
		sizes[model(s)] += s.usage.Context().N
	}
	slices.SortStableFunc(others, func(x, y *tokenCount) int { return cmp.Compare(sizes[model(y)], sizes[model(x)]) })
	chosen := map[string]*modelTotal{}
	for _, s := range others {
		if chosen[model(s)] == nil {
			chosen[model(s)] = slices.MaxFunc(all.models, func(x, y *modelTotal) int { return cmp.Compare(x.promptLeft(), y.promptLeft()) })
		}
		chosen[model(s)].addPart(s)
	}
}

func (t *modelTotal) addPart(s *tokenCount) {
	t.parts = append(t.parts, s)
	t.recorded = plus(t.recorded, s.usage)
}

func (t *modelTotal) promptLeft() int64 { return t.usage.Context().N - t.recorded.Context().N }

// covers reports whether the total is large enough to include all its parts. A total that is lower in some bucket is of fewer
// requests, such as those since a restart.
func (t *modelTotal) covers() bool {
	recorded := buckets(&t.recorded)
	for i, count := range buckets(&t.usage) {
		if count.Known && count.N < recorded[i].N {
			return false
		}
	}
	return true
}

// excess returns the tokens by which a total exceeds its parts. The total must cover them.
func (t *modelTotal) excess() contracts.Usage {
	excess := contracts.Usage{
		WebSearches: max(t.usage.WebSearches-t.recorded.WebSearches, 0),
		Region:      cmp.Or(t.usage.Region, t.recorded.Region),
		Tier:        cmp.Or(t.usage.Tier, t.recorded.Tier),
	}
	// The harness's own requests may be served in another tier than the agent's.
	excess.TierUncertain = excess.Tier != ""
	reported, recorded, left := buckets(&t.usage), buckets(&t.recorded), buckets(&excess)
	for i, count := range reported {
		if count.Known {
			*left[i] = contracts.Known(count.N - recorded[i].N)
		}
	}
	// A total that does not name a cache may count its tokens as input.
	excess.Input.N = max(min(excess.Input.N, t.promptLeft()-excess.CacheRead.N-excess.CacheWrite.N), 0)
	excess.CacheWriteHour = min(max(t.usage.CacheWriteHour-t.recorded.CacheWriteHour, 0), excess.CacheWrite.N)
	// If there were no further requests, a bucket that the total leaves out has no excess either.
	if excess.Context().N == 0 {
		for i := range left {
			left[i].Known = left[i].Known || recorded[i].Known
		}
	}
	return excess
}

// completeParts marks the parts' counts as exact, because the excess has whatever they lack.
func (t *modelTotal) completeParts() {
	reported := buckets(&t.usage)
	for _, s := range t.parts {
		s.usage.NotFinal = s.usage.NotFinal && !t.usage.Output.Known
		for i, count := range buckets(&s.usage) {
			count.Known = count.Known || reported[i].Known
		}
	}
}

// markExcess marks lower bounds for the buckets in which a total is higher than its parts. It is for a total that does not
// cover them, and so does not show how much is missing.
func (m *measurement) markExcess(t *modelTotal) {
	if t.promptLeft() > 0 {
		m.markLowerBound(t.location, 1, totalIsGreater, promptObservations...)
		m.markLowerBound(t.location, 1, totalIsGreater, contracts.ModelRequests)
	}
	if t.usage.Output.N > t.recorded.Output.N {
		m.markLowerBound(t.location, 1, totalIsGreater, outputObservations...)
	}
	if t.promptLeft() > 0 || t.usage.Output.N > t.recorded.Output.N {
		m.markLowerBound(t.location, 1, totalIsGreater, contracts.EstimatedCost)
	}
}

// inTotal reports whether unrecorded tokens that were used at an event's order are counted through a total. The total must show
// more than the responses do, as otherwise it may leave those tokens out as well.
func (m *measurement) inTotal(order int) bool {
	return slices.ContainsFunc(m.totals, func(t *harnessTotals) bool {
		return t.ofAttempt && t.complete && order < t.until && (t.exceeded || m.tokens.unrecordedRequests() != nil)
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
