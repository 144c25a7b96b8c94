package aggregates

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
)

// maxGroups bounds a report's memory. A report with more groups is in effect a list of attempts, which can be exported instead.
const maxGroups = 20_000

// splitKey is a group key by which the parts of one attempt may belong to several groups.
type splitKey struct {
	value func(*grouping, *attemptrow.Row, observations.Place) string
	// divides reports whether an attempt's parts may have different values. It is nil for a key that only tool calls have.
	divides func(*grouping, *attemptrow.Row) bool
}

func callKey(value func(observations.Place) string) *splitKey {
	return &splitKey{value: func(_ *grouping, _ *attemptrow.Row, p observations.Place) string { return value(p) }}
}

// periodKey returns the key of one of [attemptrow.Periods]. A label of its name outranks it.
func periodKey(name string) *splitKey {
	return &splitKey{
		func(g *grouping, row *attemptrow.Row, p observations.Place) string {
			return cmp.Or(row.Label(name), g.periods[name](p.Quarter))
		},
		func(g *grouping, row *attemptrow.Row) bool {
			return row.Label(name) == "" && g.periods[name](row.Extent.From) != g.periods[name](row.Extent.To)
		},
	}
}

var splitKeys = map[string]*splitKey{
	"day": periodKey("day"), "week": periodKey("week"), "month": periodKey("month"),
	"model": {
		func(_ *grouping, row *attemptrow.Row, p observations.Place) string {
			return cmp.Or(row.Label("model"), p.Model)
		},
		func(_ *grouping, row *attemptrow.Row) bool { return row.HasOtherModel() },
	},
	"subagent": {
		func(_ *grouping, _ *attemptrow.Row, p observations.Place) string { return cmp.Or(p.Subagent, "main") },
		func(_ *grouping, row *attemptrow.Row) bool { return row.Extent.Subagents },
	},
	"tool":   callKey(func(p observations.Place) string { return p.Tool }),
	"server": callKey(func(p observations.Place) string { return p.Server }),
	"skill":  callKey(func(p observations.Place) string { return p.Skill }),
}

// Keys lists what a report can group by, besides labels, findings and observations.
func Keys() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(attemptrow.Fields(), slices.Collect(maps.Keys(splitKeys))))))
}

// IsCallKey reports whether a key is one that only tool calls have.
func IsCallKey(key string) bool { return splitKeys[key] != nil && splitKeys[key].divides == nil }

type grouping struct {
	query.ReportRequest
	views     worker.Views
	periods   map[string]func(contracts.Time) string
	keys      attemptrow.Keys
	splitKeys []*splitKey
	byCall    bool
	scope     *scope
	// named says, for each key, whether any attempt has had it.
	named  []bool
	total  *group
	groups map[string]*group
	values []string
}

// Groups yields the total of a set of attempts, and then each group. The request's Attempt must be a full id.
func Groups(views worker.Views, set attemptrow.Set, request query.ReportRequest) (iter.Seq[*query.Group], error) {
	g, err := newGrouping(views, request)
	if err != nil {
		return nil, err
	}
	if err := g.read(set); err != nil {
		return nil, err
	}
	all := slices.SortedFunc(maps.Values(g.groups), func(x, y *group) int { return attemptrow.CompareValues(g.By, x.values, y.values) })
	all = slices.Insert(all, 0, g.total)
	return func(yield func(*query.Group) bool) {
		for _, group := range all {
			if (group == g.total || group.attempts > 0) && !yield(group.finish(g.By)) {
				return
			}
		}
	}, nil
}

func newGrouping(views worker.Views, request query.ReportRequest) (*grouping, error) {
	zone, err := attemptrow.Zone(request.Zone)
	if err != nil {
		return nil, err
	}
	request.Filter.Zone = request.Zone
	g := &grouping{
		ReportRequest: request, views: views, periods: map[string]func(contracts.Time) string{}, keys: attemptrow.KeysOf(request.By),
		byCall: slices.ContainsFunc(request.By, IsCallKey), named: make([]bool, len(request.By)),
		groups: map[string]*group{}, values: make([]string, len(request.By)),
	}
	g.total, g.scope = newGroup(nil, scopeOf(g.byCall, nil)), scopeOf(g.byCall, g.Only)
	if g.NoTotal {
		g.total.scope = &scope{sumsOnly: true}
	}
	for key := range attemptrow.Periods {
		g.periods[key] = attemptrow.PeriodNamer(key, zone)
	}
	for i, key := range request.By {
		if slices.Contains(request.By[:i], key) {
			return nil, contracts.Usagef("the key %q is given twice", key)
		}
		g.splitKeys = append(g.splitKeys, splitKeys[key])
		g.named[i] = splitKeys[key] != nil
	}
	return g, nil
}

func (g *grouping) read(set attemptrow.Set) error {
	passes, err := attemptrow.Compile(g.Filter)
	if err != nil {
		return err
	}
	counts, err := attemptrow.CountedUnder(g.Attempts, set)
	if err != nil {
		return err
	}
	for row := range set {
		if passes(row) {
			g.add(row, counts(row))
		}
		if len(g.groups) > maxGroups {
			return contracts.Usagef("there are more than %d groups; use fewer keys or a filter, or export the rows with 'ebo attempts --format parquet'", maxGroups)
		}
	}
	if i := slices.Index(g.named, false); i >= 0 && g.total.attempts > 0 {
		return attemptrow.UnknownKeyError(g.By[i], "group", Keys(), attemptrow.OtherKeys(set))
	}
	return nil
}

// add adds an attempt. Its state and findings go to the group of its start and its main model. Each of its parts goes to the
// group of the part's place.
func (g *grouping) add(row *attemptrow.Row, counts bool) {
	startGroup := g.groupOf(row, observations.Place{Quarter: row.Started, Model: row.Model})
	splits := func(d *splitKey) bool { return d != nil && d.divides(g, row) }
	whole := !g.byCall && (g.Whole || !slices.ContainsFunc(g.splitKeys, splits))
	for _, into := range []*group{g.total, startGroup} {
		switch {
		case into == nil:
		case !counts:
			into.superseded++
		case !g.byCall:
			into.addIndivisible(row)
			if whole || into == g.total {
				into.addAmounts(row, &row.Amounts)
			}
		}
	}
	if counts {
		for _, model := range row.Unpriced {
			setLazily(&g.total.unpriced, model, true)
		}
	}
	if counts && !whole {
		g.divide(row, startGroup)
	}
}

func (g *grouping) divide(row *attemptrow.Row, startGroup *group) {
	shares := map[*group][]*attemptrow.Part{}
	if startGroup != nil {
		shares[startGroup] = nil
	}
	all, _ := parts.Get(g.views[Name], row.ID)
	for i := range all {
		if into := g.groupOf(row, all[i].Place); into != nil {
			shares[into] = append(shares[into], &all[i])
			if g.byCall && !g.NoTotal {
				shares[g.total] = append(shares[g.total], &all[i])
			}
		}
	}
	for into, share := range shares {
		add := (*attemptrow.Row).Sum
		if g.byCall {
			add = sumOfCalls
		}
		sum := add(row, share)
		into.addAmounts(row, &sum)
	}
}

// sumOfCalls adds up parts that are tool calls. Unrecorded calls leave gaps in the sum, because they may be calls of any tool.
func sumOfCalls(row *attemptrow.Row, calls []*attemptrow.Part) attemptrow.Amounts {
	sum := row.Sum(calls)
	if reason := row.Gap(callsIndex); reason != "" {
		for at := range attemptrow.Standard {
			if attemptrow.Standard[at].PerTool {
				sum.Gaps = append(sum.Gaps, attemptrow.Gap{At: at, Reason: reason})
			}
		}
	}
	return sum
}

// groupOf returns the group of a place in an attempt. It returns nil if the report has no keys, or if it groups by a key of
// tool calls for which the place has no value.
func (g *grouping) groupOf(row *attemptrow.Row, place observations.Place) *group {
	outside := len(g.By) == 0
	for i, d := range g.splitKeys {
		if d != nil {
			g.values[i] = d.value(g, row, place)
			outside = outside || d.divides == nil && g.values[i] == ""
		} else if value, named := g.keys[i](row); named {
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
		found = newGroup(slices.Clone(g.values), g.scope)
		g.groups[id] = found
	}
	return found
}
