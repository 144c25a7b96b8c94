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
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// listedPairs is how many divergent pairs and excluded attempts are listed, unless a request says otherwise.
const listedPairs = 50

type comparePage struct {
	Filters  *filters
	Facets   []query.Facet
	Measures []string
	// Result is nil if there is nothing to compare, or a Problem with the request.
	Result  *query.Comparison
	Problem string
	visit   *visit
}

func compare(v *visit) (any, error) {
	if v.api {
		return v.compare()
	}
	p, total := &comparePage{Measures: projectors.Measures(), visit: v}, &query.Group{}
	filter, err := v.filter()
	if err != nil {
		return nil, err
	}
	if err := together(into(&p.Facets, v.facets), into(&total, func() (*query.Group, error) {
		return streams.One(v.ctx, v.conn, query.Report, query.ReportRequest{Filter: filter})
	})); err != nil {
		return nil, err
	}
	p.suggest(total)
	if p.Filters = v.filtersOf(p.Facets); !v.params.Has("left") && !v.params.Has("split") {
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
func (p *comparePage) suggest(total *query.Group) {
	params := p.visit.params
	for _, b := range total.Behaviours {
		p.Measures = append(p.Measures, "rubric:"+b.Rubric)
	}
	if !params.Has("measure") {
		if params.Set("measure", contracts.ToolCalls); total.Rates["verified"].Value != nil {
			params.Set("measure", "verified")
		}
	}
	if p.Measures = slices.Compact(p.Measures); !slices.Contains(p.Measures, params.Get("measure")) {
		p.Measures = append(p.Measures, params.Get("measure"))
	}
	if params.Has("split") {
		params.Del("left")
		params.Del("right")
	}
	for _, key := range []string{"condition", "model", "harness", "project"} {
		i := slices.IndexFunc(p.Facets, func(f query.Facet) bool { return f.Key == key && len(f.Values) > 1 })
		if i < 0 || params.Has("left") || params.Has("right") || params.Has("split") {
			continue
		}
		values := slices.Sorted(slices.Values([]string{p.Facets[i].Values[0].Value, p.Facets[i].Values[1].Value}))
		params.Set("left", key+"="+values[0])
		if params.Set("right", key+"="+values[1]); key == "condition" && slices.ContainsFunc(p.Facets, func(f query.Facet) bool { return f.Key == "task" }) {
			params.Set("match", "task")
		}
	}
}

func (v *visit) comparisonRequest() (r query.CompareRequest, err error) {
	r = query.CompareRequest{Measure: v.Get("measure"), Evaluator: v.Get("evaluator"), Proposed: v.params.Has("proposed"), Attempts: query.AttemptPolicy(v.Get("attempts"))}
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

func (v *visit) compare() (*query.Comparison, error) {
	request, err := v.comparisonRequest()
	if err != nil {
		return nil, err
	}
	return streams.One(v.ctx, v.conn, query.Compare, request)
}

// Offers reports whether a side is among those that the form lists.
func (p *comparePage) Offers(side string) bool {
	return slices.ContainsFunc(p.Facets, func(f query.Facet) bool {
		return slices.ContainsFunc(f.Values, func(v query.FacetValue) bool { return f.Key+"="+v.Value == side })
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
func (p *comparePage) Read(pair query.Pair) string {
	const trials = 20
	params := maps.Clone(p.visit.params)
	params["a"], params["b"] = pair.Left.Attempts[:min(len(pair.Left.Attempts), trials)], pair.Right.Attempts[:min(len(pair.Right.Attempts), trials)]
	return address("/compare/pair", params)
}

// Side returns the address of a side's attempts, matched or not.
func (p *comparePage) Side(name string) string {
	v, params := p.visit, p.visit.cohort()
	params["where"] = slices.Concat(params["where"], v.params[name])
	if at, _ := v.time("split"); at != 0 {
		params.Set(map[string]string{"left": "until", "right": "since"}[name], at.UTC().Format("2006-01-02T15:04:05Z"))
	}
	return address("/attempts", params)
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
