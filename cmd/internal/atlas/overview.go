package atlas

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// overviewRows is how many groups the overview's table has room for.
const overviewRows = 25

type overviewPage struct {
	*page.Summary `json:",inline"`
	Filters       *filterBar `json:"-"`
	Insights      []insight  `json:"-"`
	pc            *pageContext
}

func handleOverview(pc *pageContext) (any, error) {
	filter, err := pc.filter()
	if err != nil {
		return nil, err
	}
	pc.Live = "log"
	p := &overviewPage{pc: pc}
	by := cmp.Or(pc.Param("by"), "model")
	if slices.Contains(projectors.GroupKeys(), by) && !isField(by) {
		return nil, contracts.Usagef("the overview cannot be grouped by %s; use 'ebo report --by %[1]s'", by)
	}
	request := query.ReportRequest{Filter: filter, By: []string{by}, Zone: pc.atlas.Zone}
	if err := concurrently(
		storeIn(&p.Filters, pc.filterBar),
		storeIn(&p.Insights, func() ([]insight, error) { return pc.topInsights(filter) }),
		storeIn(&p.Summary, func() (*page.Summary, error) { return pc.summary(request) }),
	); err != nil {
		return nil, err
	}
	p.Link = func(pairs ...string) string { return listURL(pc.filterParams(), pairs...) }
	p.CostURL = pc.URLWithFilters("/cost")
	return p, nil
}

// summary returns a copy that the page may set its links in. JSON has more of each group than the charts need.
func (pc *pageContext) summary(request query.ReportRequest) (*page.Summary, error) {
	shared, err := cached(pc, "summary", []any{request, pc.api}, func() (*page.Summary, error) { return page.AskSummary(pc.ctx, pc.conn, request, pc.api) })
	if err != nil {
		return nil, err
	}
	return new(*shared), nil
}

// By returns the key that the table is grouped by.
func (p *overviewPage) By() string { return p.Report.By[0] }

// Keys returns the keys that the table can be grouped by.
func (p *overviewPage) Keys() (keys []string) {
	for _, m := range slices.Concat(p.Filters.Menus, p.Filters.More) {
		if slices.Contains([]string{"harness", "model", "repository", "project", "branch", "version", "study", "task", "condition", p.By()}, m.Name) {
			keys = append(keys, m.Name)
		}
	}
	return keys
}

// MostEndsKnown reports whether the share that completed says anything. People mostly leave a session without a recorded end,
// and the few ends that are recorded are then mainly interruptions.
func (p *overviewPage) MostEndsKnown() bool {
	return 2*p.Report.Total.States[contracts.StateUnknown] < p.Report.Total.Attempts
}

type groupRow struct {
	*query.Group
	Name *string
	pc   *pageContext
	key  string
}

// Groups gives the largest groups.
func (p *overviewPage) Groups() (rows []groupRow) {
	for _, group := range p.Report.Groups {
		rows = append(rows, groupRow{group, group.Key[p.By()], p.pc, p.By()})
	}
	slices.SortStableFunc(rows, func(x, y groupRow) int { return y.Attempts - x.Attempts })
	return rows[:min(len(rows), overviewRows)]
}

// URL returns the URL that lists the group's attempts, with further parameters. For a model, those are all that used it.
func (r groupRow) URL(pairs ...string) string {
	if r.key == "model" {
		return listURL(r.pc.filterParams(), append(pairs, "used", r.value())...)
	}
	return r.WholeURL(pairs...)
}

// WholeURL is like URL, for what cannot be divided, such as a state. That counts under an attempt's main model.
func (r groupRow) WholeURL(pairs ...string) string {
	params := r.pc.filterParams()
	narrow(params, r.key, r.value())
	if r.key == "model" {
		// The filter alone would also select the models that the price table lists under this name.
		params.Set("used", r.value())
	}
	return listURL(params, pairs...)
}

// UnknownEnds counts the attempts whose records do not say how they ended.
func (r groupRow) UnknownEnds() int { return r.States[contracts.StateUnknown] }

func (r groupRow) value() string { return *cmp.Or(r.Name, new("null")) }
