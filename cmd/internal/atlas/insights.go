package atlas

import (
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// How many insights a page lists by default, and at most.
const defaultInsights, maxInsights = 10, 1000

type insightsPage struct {
	Rows []insight `json:"rows"`
	// More says that there are further insights than the limit allows.
	More    bool       `json:"more"`
	Filters *filterBar `json:"-"`
}

type insight struct {
	*query.Insight `json:",inline"`
}

func handleInsights(pc *pageContext) (any, error) {
	filter, err := pc.filter()
	if err != nil {
		return nil, err
	}
	limit, err := pc.intParam("limit", defaultInsights, maxInsights)
	if err != nil {
		return nil, err
	}
	pc.Live = "log"
	p := &insightsPage{}
	// One row more than the limit shows whether there are more.
	request := query.InsightsRequest{Filter: filter, ID: pc.Param("insight"), Limit: limit + 1}
	err = concurrently(
		storeIn(&p.Filters, pc.filterBar),
		storeIn(&p.Rows, func() ([]insight, error) { return pc.insights(request) }),
	)
	p.More = len(p.Rows) > limit
	p.Rows = p.Rows[:min(len(p.Rows), limit)]
	return p, err
}

func (pc *pageContext) insights(request query.InsightsRequest) (all []insight, _ error) {
	for row, err := range streams.Ask(pc.ctx, pc.conn, query.Insights, request) {
		if err != nil {
			return nil, err
		}
		all = append(all, insight{row})
	}
	return all, nil
}

// topInsights returns those that the overview shows. Its JSON has none.
func (pc *pageContext) topInsights(filter contracts.Filter) ([]insight, error) {
	if pc.api {
		return nil, nil
	}
	request := query.InsightsRequest{Filter: filter, Limit: 3}
	return cached(pc, "insights", request, func() ([]insight, error) { return pc.insights(request) })
}

// HigherLimit returns the limit with which the page lists more, or zero if it cannot.
func (p *insightsPage) HigherLimit() int {
	if !p.More || len(p.Rows) == maxInsights {
		return 0
	}
	return min(3*len(p.Rows), maxInsights)
}

// Cost returns the estimate, which may be a lower bound.
func (i insight) Cost() contracts.Observation {
	return contracts.Observation{Value: i.CostUSD, Lacking: i.CostLacking}
}

// lineForAFile matches advice that says where to put a line, and then quotes it.
var lineForAFile = regexp.MustCompile(`^(For [^:"]+): "(.*)"$`)

// AdviceParts returns as the value what a reader would copy, and as the name where it belongs, if the advice says so.
func (i insight) AdviceParts() nameValue {
	if parts := lineForAFile.FindStringSubmatch(i.Advice); parts != nil {
		return nameValue{parts[1], parts[2]}
	}
	return nameValue{Value: i.Advice}
}

// CheckArguments returns the command that shows whether it has stopped, without the program's name.
func (i insight) CheckArguments() string { return strings.TrimPrefix(i.Check, "ebo ") }
