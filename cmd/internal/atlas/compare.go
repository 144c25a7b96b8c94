package atlas

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/aggregates/comparison"
)

// listedPairs is how many divergent pairs and excluded attempts are listed, unless a request says otherwise.
const listedPairs = 50

type comparePage struct {
	Filters  *filters
	Facets   []aggregates.Facet
	Measures []string
	// Result is nil if there is nothing to compare, or a Problem with the request.
	Result  *comparison.Result
	Problem string
	visit   *visit
}

func compare(v *visit) (any, error) {
	if v.api {
		return v.compare()
	}
	p, total := &comparePage{Measures: comparison.Measures(), visit: v}, &aggregates.Group{}
	filter, err := v.filter()
	if err != nil {
		return nil, err
	}
	if err := together(into(&p.Facets, v.facets), into(&total, func() (*aggregates.Group, error) {
		return aggregates.Report.One(v.ctx, v.conn, aggregates.ReportRequest{Filter: filter})
	})); err != nil {
		return nil, err
	}
	p.suggest(total)
	if p.Filters = v.filtersOf(p.Facets); !v.query.Has("left") && !v.query.Has("split") {
		v.Live = "log"
		return p, nil
	}
	p.Result, err = v.compare()
	if wrong, ok := errors.AsType[contracts.UsageError](err); ok {
		p.Problem, err = sentence(wrong.Error()), nil
	}
	return p, err
}

// suggest completes the choice of measures, and fills in a comparison for a visitor who has named none.
func (p *comparePage) suggest(total *aggregates.Group) {
	query := p.visit.query
	for _, b := range total.Behaviours {
		p.Measures = append(p.Measures, "rubric:"+b.Rubric)
	}
	if !query.Has("measure") {
		if query.Set("measure", contracts.ToolCalls); total.Rates["verified"].Value != nil {
			query.Set("measure", "verified")
		}
	}
	if p.Measures = slices.Compact(p.Measures); !slices.Contains(p.Measures, query.Get("measure")) {
		p.Measures = append(p.Measures, query.Get("measure"))
	}
	if query.Has("split") {
		query.Del("left")
		query.Del("right")
	}
	for _, key := range []string{"condition", "model", "harness", "project"} {
		i := slices.IndexFunc(p.Facets, func(f aggregates.Facet) bool { return f.Key == key && len(f.Values) > 1 })
		if i < 0 || query.Has("left") || query.Has("right") || query.Has("split") {
			continue
		}
		values := slices.Sorted(slices.Values([]string{p.Facets[i].Values[0].Value, p.Facets[i].Values[1].Value}))
		query.Set("left", key+"="+values[0])
		if query.Set("right", key+"="+values[1]); key == "condition" && slices.ContainsFunc(p.Facets, func(f aggregates.Facet) bool { return f.Key == "task" }) {
			query.Set("match", "task")
		}
	}
}

func (v *visit) comparisonRequest() (r comparison.Request, err error) {
	r = comparison.Request{Measure: v.Get("measure"), Evaluator: v.Get("evaluator"), Proposed: v.query.Has("proposed"), Attempts: aggregates.Policy(v.Get("attempts"))}
	if !v.api && !strings.HasPrefix(r.Measure, "rubric:") {
		r.Evaluator, r.Proposed = "", false // the form still had the fields of the measure before
	}
	r.MatchBy = strings.FieldsFunc(v.Get("match"), func(c rune) bool { return c == ',' || c == ' ' })
	var problems [5]error
	r.Filter, problems[0] = v.filter()
	r.Left, problems[1] = v.keyValues("left")
	r.Right, problems[2] = v.keyValues("right")
	r.SplitAt, problems[3] = v.time("split")
	r.Limit, problems[4] = v.number("limit", listedPairs, mostRows)
	return r, errors.Join(problems[:]...)
}

func (v *visit) compare() (*comparison.Result, error) {
	request, err := v.comparisonRequest()
	if err != nil {
		return nil, err
	}
	return comparison.Ask(v.ctx, v.conn, request)
}

// Offers reports whether a side is among those that the form lists.
func (p *comparePage) Offers(side string) bool {
	return slices.ContainsFunc(p.Facets, func(f aggregates.Facet) bool {
		return slices.ContainsFunc(f.Values, func(v aggregates.FacetValue) bool { return f.Key+"="+v.Value == side })
	})
}

// Measure is the one that the form has chosen.
func (p *comparePage) Measure() string { return p.visit.Get("measure") }

// Means explains the result's claim.
func (p *comparePage) Means() string {
	return map[string]string{
		"unavailable": "There is no pair, or too much is only a lower bound", "no-difference": "Every pair has the same value on both sides", "case-study": "Too few differ to speak of a pattern",
		"recurring-description": "Several pairs differ, in whichever direction", "unmatched": "The sides are cohorts, and not pairs",
	}[string(p.Result.Claim)]
}

// OfRubric reports whether the measure is a judge's.
func (p *comparePage) OfRubric() bool { return strings.HasPrefix(p.Measure(), "rubric:") }

// Matches lists what a pair could be matched by.
func (p *comparePage) Matches() []string {
	all := []string{"task", "task,trial", "project", "model", "harness"}
	if own := p.visit.Get("match"); own != "" && !slices.Contains(all, own) {
		all = append(all, own)
	}
	return all
}

// scale places values between two round numbers.
type scale struct {
	low, high float64
	Ticks     []float64
}

func scaleOf(low, high float64) scale {
	step := page.Step(high-low, 5)
	first, last := math.Floor(low/step), math.Ceil(high/step)
	s := scale{low: first * step, high: max(last, first+1) * step}
	for n := first; n <= max(last, first+1); n++ {
		s.Ticks = append(s.Ticks, n*step+0)
	}
	return s
}

// At is a value's place, from 0 to 1.
func (s scale) At(value float64) float64 { return (value - s.low) / (s.high - s.low) }

// DifferenceScale has zero in its middle.
func (p *comparePage) DifferenceScale() any {
	reach := math.Abs(*p.Result.Difference)
	if interval := p.Result.Interval; interval != nil {
		reach = max(reach, math.Abs(interval[0]), math.Abs(interval[1]))
	}
	reach = cmp.Or(reach, 1)
	return scaleOf(-reach, reach)
}

// PairScale holds the values of all pairs that are listed, and zero.
func (p *comparePage) PairScale() any {
	low, high := 0.0, 0.0
	for _, pair := range p.Result.Divergent {
		low, high = min(low, pair.Left.Value, pair.Right.Value), max(high, pair.Left.Value, pair.Right.Value)
	}
	return scaleOf(low, high)
}

// Read returns the address at which a pair is side by side.
func (p *comparePage) Read(pair comparison.Pair) string {
	const trials = 20
	query := maps.Clone(p.visit.query)
	query["a"], query["b"] = pair.Left.Attempts[:min(len(pair.Left.Attempts), trials)], pair.Right.Attempts[:min(len(pair.Right.Attempts), trials)]
	return address("/compare/pair", query)
}

// Side returns the address of a side's attempts, matched or not.
func (p *comparePage) Side(name string) string {
	v, query := p.visit, p.visit.cohort()
	query["where"] = slices.Concat(query["where"], v.query[name])
	if at, _ := v.time("split"); at != 0 {
		query.Set(map[string]string{"left": "until", "right": "since"}[name], at.UTC().Format("2006-01-02T15:04:05Z"))
	}
	return address("/attempts", query)
}

type exclusion struct {
	Reason   string
	Count    int
	Attempts []string
}

// Exclusions gives the reasons, the commonest first, each with the attempts that are listed.
func (p *comparePage) Exclusions() (all []exclusion) {
	for _, reason := range slices.Sorted(maps.Keys(p.Result.Exclusions)) {
		e := exclusion{Reason: reason, Count: p.Result.Exclusions[reason]}
		for _, excluded := range p.Result.Excluded {
			if excluded.Reason == reason {
				e.Attempts = append(e.Attempts, excluded.Attempt)
			}
		}
		all = append(all, e)
	}
	slices.SortStableFunc(all, func(x, y exclusion) int { return y.Count - x.Count })
	return all
}
