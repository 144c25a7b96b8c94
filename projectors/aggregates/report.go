package aggregates

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
)

// maxGroups bounds a report's memory. More are a list of attempts, which can be exported.
const maxGroups = 20_000

// divider is a key by which one attempt may lie in several groups.
type divider struct {
	value func(*grouping, *attemptrow.Row, observations.Place) string
	// divides reports whether an attempt's parts may differ in it.
	divides func(*grouping, *attemptrow.Row) bool
}

func ofCall(value func(observations.Place) string) *divider {
	return &divider{value: func(_ *grouping, _ *attemptrow.Row, p observations.Place) string { return value(p) }}
}

var dividers = map[string]*divider{
	"day": {
		func(g *grouping, _ *attemptrow.Row, p observations.Place) string { return g.day(p.Quarter) },
		func(g *grouping, b *attemptrow.Row) bool { return g.day(b.Extent.From) != g.day(b.Extent.To) },
	},
	"model": {
		func(_ *grouping, b *attemptrow.Row, p observations.Place) string {
			return cmp.Or(b.Label("model"), p.Model)
		},
		func(_ *grouping, b *attemptrow.Row) bool { return b.Extent.OtherModel && b.Label("model") == "" },
	},
	"subagent": {
		func(_ *grouping, _ *attemptrow.Row, p observations.Place) string { return cmp.Or(p.Subagent, "main") },
		func(_ *grouping, b *attemptrow.Row) bool { return b.Extent.Subagents },
	},
	"tool":   ofCall(func(p observations.Place) string { return p.Tool }),
	"server": ofCall(func(p observations.Place) string { return p.Server }),
	"skill":  ofCall(func(p observations.Place) string { return p.Skill }),
}

// Keys lists what a report can group by, besides labels, findings and observations.
func Keys() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(attemptrow.Fields(), slices.Collect(maps.Keys(dividers))))))
}

// OfCalls reports whether a key is one that only tool calls have.
func OfCalls(key string) bool { return dividers[key] != nil && dividers[key].divides == nil }

type grouping struct {
	query.ReportRequest
	views    worker.Views
	zone     *time.Location
	days     map[contracts.Time]string
	keys     attemptrow.Keys
	dividers []*divider
	ofCalls  bool
	// named says which of the keys any attempt has had.
	named  []bool
	total  *group
	groups map[string]*group
	values []string
}

// Groups yields the total of a set of attempts, and then each group. The request's
// Attempt must be a whole id.
func Groups(views worker.Views, set attemptrow.Set, request query.ReportRequest) (iter.Seq[*query.Group], error) {
	g, err := newGrouping(views, request)
	if err != nil {
		return nil, err
	}
	if err := g.read(set); err != nil {
		return nil, err
	}
	all := append([]*group{g.total}, slices.SortedFunc(maps.Values(g.groups), func(x, y *group) int { return attemptrow.CompareValues(x.values, y.values) })...)
	return func(yield func(*query.Group) bool) {
		for _, group := range all {
			only := g.Only
			if group == g.total {
				only = nil
			}
			if (group == g.total || group.attempts > 0) && !yield(group.finish(g.By, g.ofCalls, only)) {
				return
			}
		}
	}, nil
}

func newGrouping(views worker.Views, request query.ReportRequest) (*grouping, error) {
	zone, err := time.LoadLocation(request.Zone)
	if err != nil {
		return nil, contracts.Usagef("%q is not a time zone; give a name such as Europe/Paris or UTC", request.Zone)
	}
	g := &grouping{
		ReportRequest: request, views: views, zone: zone, days: map[contracts.Time]string{0: ""}, keys: attemptrow.KeysOf(request.By),
		ofCalls: slices.ContainsFunc(request.By, OfCalls), named: make([]bool, len(request.By)),
		total: newGroup(nil), groups: map[string]*group{}, values: make([]string, len(request.By)),
	}
	for i, key := range request.By {
		if slices.Contains(request.By[:i], key) {
			return nil, contracts.Usagef("the key %q is given twice", key)
		}
		g.dividers, g.named[i] = append(g.dividers, dividers[key]), dividers[key] != nil
	}
	return g, nil
}

func (g *grouping) read(set attemptrow.Set) error {
	passes, err := attemptrow.Compile(g.Filter)
	if err != nil {
		return err
	}
	counts, err := attemptrow.Counts(g.Attempts, set)
	if err != nil {
		return err
	}
	for b := range set {
		if passes(b) {
			g.add(b, counts(b))
		}
		if len(g.groups) > maxGroups {
			return contracts.Usagef("there are more than %d groups; use fewer keys or a filter, or export the rows with 'ebo attempts --format parquet'", maxGroups)
		}
	}
	if i := slices.Index(g.named, false); i >= 0 && g.total.attempts > 0 {
		return contracts.Usagef("no attempt has a field or label %q; group by a label, or by %s", g.By[i], strings.Join(Keys(), ", "))
	}
	return nil
}

// add puts an attempt's state and findings where it started, with its main model, and
// each of its parts where that lies.
func (g *grouping) add(b *attemptrow.Row, counts bool) {
	home := g.groupOf(b, observations.Place{Quarter: b.Started, Model: b.Model})
	whole := !g.ofCalls && (g.Whole || !slices.ContainsFunc(g.dividers, func(d *divider) bool { return d != nil && d.divides(g, b) }))
	for _, into := range []*group{g.total, home} {
		switch {
		case into == nil:
		case !counts:
			into.superseded++
		case !g.ofCalls:
			if into.addWhole(b); whole || into == g.total {
				into.addAmounts(b, &b.Amounts, false)
			}
		}
	}
	if counts {
		for _, model := range b.Unpriced {
			setLazily(&g.total.unpriced, model, true)
		}
	}
	if counts && !whole {
		g.divide(b, home)
	}
}

func (g *grouping) divide(b *attemptrow.Row, home *group) {
	shares := map[*group][]*attemptrow.Part{}
	if home != nil {
		shares[home] = nil
	}
	all, _ := parts.Get(g.views[Name], b.ID)
	for i := range all {
		if into := g.groupOf(b, all[i].Place); into != nil {
			if shares[into] = append(shares[into], &all[i]); g.ofCalls {
				shares[g.total] = append(shares[g.total], &all[i])
			}
		}
	}
	for into, share := range shares {
		sum := b.Sum(share)
		if g.ofCalls {
			sum.Gaps = append(sum.Gaps, unrecordedCalls(b)...)
		}
		into.addAmounts(b, &sum, g.ofCalls)
	}
}

// unrecordedCalls returns the gaps that calls without a record leave in each tool's figures, as they may be any tool's.
func unrecordedCalls(b *attemptrow.Row) (gaps []attemptrow.Gap) {
	reason := b.Gap(attemptrow.StandardIndex(contracts.ToolCalls))
	for at, d := range attemptrow.Standard {
		if d.PerTool && reason != "" {
			gaps = append(gaps, attemptrow.Gap{At: at, Reason: reason})
		}
	}
	return gaps
}

// groupOf returns the group of a place in an attempt. It is nil if the report has no keys,
// or is about a kind of call that the place is none of.
func (g *grouping) groupOf(b *attemptrow.Row, place observations.Place) *group {
	outside := len(g.By) == 0
	for i, d := range g.dividers {
		if d != nil {
			g.values[i] = d.value(g, b, place)
			outside = outside || d.divides == nil && g.values[i] == ""
		} else if value, named := g.keys[i](b); named {
			g.values[i], g.named[i] = value, true
		} else {
			g.values[i] = ""
		}
	}
	if outside {
		return nil
	}
	id := strings.Join(g.values, "\x00")
	found := g.groups[id]
	if found == nil {
		found = newGroup(slices.Clone(g.values))
		g.groups[id] = found
	}
	return found
}

// day remembers by the quarter of an hour, which lies within one day in every time zone.
func (g *grouping) day(t contracts.Time) string {
	t -= t % contracts.Time((15 * time.Minute).Microseconds())
	day, known := g.days[t]
	if !known {
		day = t.UTC().In(g.zone).Format(time.DateOnly)
		g.days[t] = day
	}
	return day
}
