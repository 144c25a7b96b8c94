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
	Filters *filterBar
	// Form has the request's parameters and the suggested ones. The filters' links lack those, so that a new filter gets a new suggestion.
	Form *pageContext
	// Suggested is set if the request names no sides, and NarrowedTo holds the filters that the suggestion has added.
	Suggested  bool
	NarrowedTo []nameValue
	// Facets are the values that a side can have.
	Facets   []query.Facet
	Measures []string
	// Rates is nil without two sides. Result is the comparison in the chosen measure, or else the one that gives the pairs, if any.
	Rates  *query.RateComparison
	Result *query.Comparison
	// Problem says why the request is invalid.
	Problem string
}

func handleCompare(pc *pageContext) (any, error) {
	request, err := pc.comparisonRequest()
	switch {
	case pc.api && err != nil:
		return nil, err
	case pc.api && request.Measure == "":
		return streams.One(pc.ctx, pc.conn, query.CompareRates, request)
	case pc.api:
		return streams.One(pc.ctx, pc.conn, query.Compare, request)
	}
	p := &comparePage{Form: pc.withOwnParams()}
	if err := concurrently(storeIn(&p.Filters, pc.filterBar), storeIn(&p.Facets, pc.filteredFacets), storeIn(&p.Measures, pc.measures)); err != nil {
		return nil, err
	}
	params := p.Form.params
	if params.Has("split") {
		params.Del("left")
		params.Del("right")
	} else if !params.Has("left") && !params.Has("right") {
		if err := p.suggestSides(); err != nil {
			return nil, err
		}
	}
	params = p.Form.params
	if !params.Has("split") && (!params.Has("left") || !params.Has("right")) {
		pc.Live = "log"
		return p, nil
	}
	err = p.compare()
	if usage, ok := errors.AsType[contracts.UsageError](err); ok {
		p.Problem = inPageWords(usage.Error())
		err = nil
	}
	return p, err
}

// measures lists the measures that every attempt may have, the rubrics of the filtered attempts, and the chosen measure.
func (pc *pageContext) measures() ([]string, error) {
	filter, err := pc.filter()
	if err != nil {
		return nil, err
	}
	total, err := streams.One(pc.ctx, pc.conn, query.Report, query.ReportRequest{Filter: filter})
	if err != nil {
		return nil, err
	}
	all := projectors.Measures()
	for _, b := range total.Behaviours {
		all = append(all, "rubric:"+b.Rubric)
	}
	if chosen := pc.Param("measure"); chosen != "" && !slices.Contains(all, chosen) {
		all = append(all, chosen)
	}
	return slices.Compact(all), nil
}

// compare compares the sides in the usual measures, and in one if it is chosen or if there are pairs to list.
func (p *comparePage) compare() error {
	pc := p.Form
	request, err := pc.comparisonRequest()
	if err != nil {
		return err
	}
	usual := request
	usual.Measure, usual.Evaluator, usual.Proposed = "", "", false
	if p.Rates, err = streams.One(pc.ctx, pc.conn, query.CompareRates, usual); err != nil {
		return err
	}
	if p.Suggested && p.Rates.Matched && p.Rates.Left.Attempts == 0 {
		pc.params.Del("match") // the suggested sides share no task
		return p.compare()
	}
	if request.Measure == "" && p.Rates.Matched {
		request.Measure = contracts.ToolCalls
		if slices.ContainsFunc(p.Rates.Measures, func(m *query.ComparedRate) bool { return m.Measure == "verified" && m.Difference != nil }) {
			request.Measure = "verified"
		}
	}
	if request.Measure != "" {
		p.Result, err = streams.One(pc.ctx, pc.conn, query.Compare, request)
	}
	return err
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

// HasOption reports whether a side, as KEY=VALUE, is among the form's options.
func (p *comparePage) HasOption(side string) bool {
	return slices.ContainsFunc(p.Facets, func(f query.Facet) bool {
		return slices.ContainsFunc(f.Values, func(value query.FacetValue) bool { return f.Key+"="+value.Value == side })
	})
}

// Measure returns the chosen measure, or "" for the usual ones.
func (p *comparePage) Measure() string { return p.Form.Param("measure") }

// MeasureURL returns the URL of the same sides in one measure, or "" if they cannot be compared in that alone.
func (p *comparePage) MeasureURL(measure string) string {
	if !slices.Contains(p.Measures, measure) {
		return ""
	}
	return p.Form.URLWith("measure", measure)
}

// IsRubric reports whether the measure is a judge's rubric.
func (p *comparePage) IsRubric() bool { return strings.HasPrefix(p.Measure(), "rubric:") }

// MatchOptions lists the keys that pairs can be matched by.
func (p *comparePage) MatchOptions() []string {
	all := []string{"task", "task,trial", "repository", "project", "model", "harness"}
	if current := p.Form.Param("match"); current != "" && !slices.Contains(all, current) {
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
	if interval := p.Result.Interval; interval != nil && p.Result.Direction != query.DirectionTooFew {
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
	params := maps.Clone(p.Form.params)
	params["a"] = pair.Left.Attempts[:min(len(pair.Left.Attempts), maxTrials)]
	params["b"] = pair.Right.Attempts[:min(len(pair.Right.Attempts), maxTrials)]
	return buildURL("/compare/pair", params)
}

// SideURL returns the URL that lists a side's attempts, matched or not.
func (p *comparePage) SideURL(name string) string {
	pc := p.Form
	params := p.Form.filterParams()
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
