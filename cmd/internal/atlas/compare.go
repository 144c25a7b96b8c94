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

// defaultListedPairs is how many divergent pairs and excluded attempts are listed by default.
const defaultListedPairs = 50

type comparePage struct {
	Filters  *filterBar
	Facets   []query.Facet
	Measures []string
	// Result is nil if there is nothing to compare, or if the request is invalid. Problem then says why it is invalid.
	Result  *query.Comparison
	Problem string
	pc      *pageContext
}

func handleCompare(pc *pageContext) (any, error) {
	if pc.api {
		return pc.compare()
	}
	p := &comparePage{Measures: projectors.Measures(), pc: pc}
	total := &query.Group{}
	filter, err := pc.filter()
	if err != nil {
		return nil, err
	}
	if err := concurrently(storeIn(&p.Facets, pc.facets), storeIn(&total, func() (*query.Group, error) {
		return streams.One(pc.ctx, pc.conn, query.Report, query.ReportRequest{Filter: filter})
	})); err != nil {
		return nil, err
	}
	p.setDefaults(total)
	p.Filters = pc.filterBarOf(p.Facets)
	if !pc.params.Has("left") && !pc.params.Has("split") {
		pc.Live = "log"
		return p, nil
	}
	p.Result, err = pc.compare()
	if usage, ok := errors.AsType[contracts.UsageError](err); ok {
		p.Problem = inPageWords(usage.Error())
		err = nil
	}
	return p, err
}

// setDefaults completes the list of measures, and chooses a measure and two sides if the request names none.
func (p *comparePage) setDefaults(total *query.Group) {
	params := p.pc.params
	for _, b := range total.Behaviours {
		p.Measures = append(p.Measures, "rubric:"+b.Rubric)
	}
	if !params.Has("measure") {
		params.Set("measure", contracts.ToolCalls)
		if total.Rates["verified"].Value != nil {
			params.Set("measure", "verified")
		}
	}
	p.Measures = slices.Compact(p.Measures)
	if !slices.Contains(p.Measures, params.Get("measure")) {
		p.Measures = append(p.Measures, params.Get("measure"))
	}
	if params.Has("split") {
		params.Del("left")
		params.Del("right")
	}
	for _, key := range []string{"condition", "model", "harness", "version", "repository", "project"} {
		i := slices.IndexFunc(p.Facets, func(f query.Facet) bool { return f.Key == key && len(f.Values) > 1 })
		if i < 0 || params.Has("left") || params.Has("right") || params.Has("split") {
			continue
		}
		values := slices.Sorted(slices.Values([]string{p.Facets[i].Values[0].Value, p.Facets[i].Values[1].Value}))
		params.Set("left", key+"="+values[0])
		params.Set("right", key+"="+values[1])
		hasTasks := slices.ContainsFunc(p.Facets, func(f query.Facet) bool { return f.Key == "task" })
		if key == "condition" && hasTasks {
			params.Set("match", "task")
		}
	}
}

func (pc *pageContext) comparisonRequest() (r query.CompareRequest, err error) {
	r = query.CompareRequest{
		Measure: pc.Param("measure"), Evaluator: pc.Param("evaluator"), Proposed: pc.params.Has("proposed"), Attempts: query.AttemptPolicy(pc.Param("attempts")),
	}
	if !pc.api && !strings.HasPrefix(r.Measure, "rubric:") {
		r.Evaluator, r.Proposed = "", false // the form still had these fields from the previous measure
	}
	r.MatchBy = strings.FieldsFunc(pc.Param("match"), func(c rune) bool { return c == ',' || c == ' ' })
	var errs [5]error
	r.Filter, errs[0] = pc.filter()
	r.Left, errs[1] = pc.keyValues("left")
	r.Right, errs[2] = pc.keyValues("right")
	r.SplitAt, errs[3] = pc.timeParam("split")
	r.Limit, errs[4] = pc.intParam("limit", defaultListedPairs, maxRows)
	return r, errors.Join(errs[:]...)
}

func (pc *pageContext) compare() (*query.Comparison, error) {
	request, err := pc.comparisonRequest()
	if err != nil {
		return nil, err
	}
	return streams.One(pc.ctx, pc.conn, query.Compare, request)
}

// HasOption reports whether a side, as KEY=VALUE, is among the form's options.
func (p *comparePage) HasOption(side string) bool {
	return slices.ContainsFunc(p.Facets, func(f query.Facet) bool {
		return slices.ContainsFunc(f.Values, func(value query.FacetValue) bool { return f.Key+"="+value.Value == side })
	})
}

// Measure returns the selected measure.
func (p *comparePage) Measure() string { return p.pc.Param("measure") }

// ClaimDescription explains the result's claim.
func (p *comparePage) ClaimDescription() string {
	return map[string]string{
		"unavailable":           "There is no pair, or too much is only a lower bound",
		"no-difference":         "Every pair has the same value on both sides",
		"case-study":            "Too few differ to speak of a pattern",
		"recurring-description": "Several pairs differ, in whichever direction",
		"unmatched":             "The sides are cohorts, and not pairs",
	}[string(p.Result.Claim)]
}

// IsRubric reports whether the measure is a judge's rubric.
func (p *comparePage) IsRubric() bool { return strings.HasPrefix(p.Measure(), "rubric:") }

// MatchOptions lists the keys that pairs can be matched by.
func (p *comparePage) MatchOptions() []string {
	all := []string{"task", "task,trial", "repository", "project", "model", "harness"}
	if current := p.pc.Param("match"); current != "" && !slices.Contains(all, current) {
		all = append(all, current)
	}
	return all
}

// scale is a chart axis that starts and ends at round numbers.
type scale struct {
	low, high float64
	Ticks     []float64
}

func scaleOf(low, high float64) scale {
	step := page.TickStep(high-low, 5)
	first := math.Floor(low / step)
	last := math.Ceil(high / step)
	s := scale{low: first * step, high: max(last, first+1) * step}
	for n := first; n <= max(last, first+1); n++ {
		s.Ticks = append(s.Ticks, n*step+0)
	}
	return s
}

// At returns a value's position on the axis, from 0 to 1.
func (s scale) At(value float64) float64 { return (value - s.low) / (s.high - s.low) }

// DifferenceScale returns the axis for the difference and its interval, centred on zero.
func (p *comparePage) DifferenceScale() any {
	extent := math.Abs(*p.Result.Difference)
	if interval := p.Result.Interval; interval != nil {
		extent = max(extent, math.Abs(interval[0]), math.Abs(interval[1]))
	}
	extent = cmp.Or(extent, 1)
	return scaleOf(-extent, extent)
}

// PairScale returns an axis that covers zero and the values of all listed pairs.
func (p *comparePage) PairScale() any {
	low, high := 0.0, 0.0
	for _, pair := range p.Result.Divergent {
		low = min(low, pair.Left.Value, pair.Right.Value)
		high = max(high, pair.Left.Value, pair.Right.Value)
	}
	return scaleOf(low, high)
}

// PairURL returns the URL of the page that shows a pair side by side.
func (p *comparePage) PairURL(pair query.Pair) string {
	const maxTrials = 20
	params := maps.Clone(p.pc.params)
	params["a"] = pair.Left.Attempts[:min(len(pair.Left.Attempts), maxTrials)]
	params["b"] = pair.Right.Attempts[:min(len(pair.Right.Attempts), maxTrials)]
	return buildURL("/compare/pair", params)
}

// SideURL returns the URL that lists a side's attempts, matched or not.
func (p *comparePage) SideURL(name string) string {
	pc := p.pc
	params := p.pc.filterParams()
	params["where"] = slices.Concat(params["where"], pc.params[name])
	if at, _ := pc.timeParam("split"); at != 0 {
		params.Set(map[string]string{"left": "until", "right": "since"}[name], at.UTC().Format("2006-01-02T15:04:05Z"))
	}
	return buildURL("/attempts", params)
}

type exclusion struct {
	Reason   string
	Count    int
	Attempts []string
}

// Exclusions groups the excluded attempts by reason, the most common reason first.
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
