package atlas

import (
	"slices"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// costRows is how many models, repositories and attempts the cost page lists.
const costRows = 10

type costPage struct {
	Buckets []report.CostPart `json:"buckets"`
	// These are the answers of 'ebo report', with the costliest group first.
	Models       *report.Report `json:"models"`
	Repositories *report.Report `json:"repositories"`
	// Attempts are the costliest ones.
	Attempts []*contracts.Attempt `json:"attempts"`
	Filters  *filterBar           `json:"-"`
	pc       *pageContext
}

func handleCost(pc *pageContext) (any, error) {
	filter, err := pc.filter()
	if err != nil {
		return nil, err
	}
	pc.Live, pc.Title = "log", "Cost"
	p := &costPage{pc: pc}
	err = concurrently(
		storeIn(&p.Filters, pc.filterBar),
		storeIn(&p.Models, func() (*report.Report, error) { return pc.costBy("model", filter) }),
		storeIn(&p.Repositories, func() (*report.Report, error) { return pc.costBy("repository", filter) }),
		storeIn(&p.Attempts, func() ([]*contracts.Attempt, error) { return pc.costliestAttempts(filter) }),
	)
	if err != nil {
		return nil, err
	}
	p.Buckets = report.CostParts(p.Models.Total)
	return p, nil
}

func costOf(g *query.Group) contracts.Observation {
	return g.Observations[contracts.EstimatedCost].Observation
}

func (pc *pageContext) costBy(key string, filter contracts.Filter) (*report.Report, error) {
	r, err := report.Ask(pc.ctx, pc.conn, query.ReportRequest{Filter: filter, By: []string{key}, Zone: pc.atlas.Zone})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Groups, func(x, y *query.Group) int { return report.CostlierFirst(costOf(x), costOf(y)) })
	return r, nil
}

func (pc *pageContext) costliestAttempts(filter contracts.Filter) (rows []*contracts.Attempt, err error) {
	request := query.AttemptListRequest{Filter: filter, Sort: contracts.EstimatedCost, Descending: true, Limit: costRows}
	pages, err := streams.All(pc.ctx, pc.conn, query.AttemptList, request)
	for _, page := range pages {
		rows = append(rows, page.Rows...)
	}
	return rows, err
}

// costTable is the costliest groups of one key.
type costTable struct {
	Key  string
	Rows []costRow
	// Groups counts all groups, also those without a row.
	Groups int
}

type costRow struct {
	*query.Group
	Name  *string
	Share *float64
	// Href is the cost page of the group alone. A model has none, because a filter would select attempts by their main model.
	Href string
}

// Tables gives the tables by model and by repository.
func (p *costPage) Tables() (tables []costTable) {
	for _, r := range []*report.Report{p.Models, p.Repositories} {
		table := costTable{Key: r.By[0], Groups: len(r.Groups)}
		for _, g := range r.Groups[:min(len(r.Groups), costRows)] {
			row := costRow{Group: g, Name: g.Key[table.Key], Share: p.Share(costOf(g))}
			if r == p.Repositories && row.Name != nil {
				row.Href = p.pc.URLWith(table.Key, *row.Name)
			}
			table.Rows = append(table.Rows, row)
		}
		tables = append(tables, table)
	}
	return tables
}

// Share returns a cost's share of the total, or nil if there is none.
func (p *costPage) Share(cost contracts.Observation) *float64 {
	if cost.Value == nil || len(p.Buckets) == 0 {
		return nil
	}
	return new(*cost.Value / *costOf(p.Models.Total).Value)
}
