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
	Filters       *filters `json:"-"`
	visit         *visit
}

func overview(v *visit) (any, error) {
	filter, err := v.filter()
	if err != nil {
		return nil, err
	}
	v.Live = "log"
	p, by := &overviewPage{visit: v}, cmp.Or(v.Get("by"), "model")
	if slices.Contains(projectors.GroupKeys(), by) && !isField(by) {
		return nil, contracts.Usagef("by is a field or a label; for %s, use 'ebo report --by %[1]s'", by)
	}
	// An attempt stays whole, so that a row's numbers are those of the attempts that it leads to.
	request := query.ReportRequest{Filter: filter, By: []string{by}, Whole: true, Zone: v.atlas.Zone}
	if err := together(into(&p.Filters, v.filters), into(&p.Summary, func() (*page.Summary, error) { return page.AskSummary(v.ctx, v.conn, request) })); err != nil {
		return nil, err
	}
	p.Link = func(pairs ...string) string { return v.Within("/attempts", pairs...) }
	return p, nil
}

// By is the key of the table's groups, and Keys are those that it could be.
func (p *overviewPage) By() string { return p.Report.By[0] }

func (p *overviewPage) Keys() (keys []string) {
	for _, m := range slices.Concat(p.Filters.Menus, p.Filters.More) {
		if slices.Contains([]string{"harness", "model", "project", "study", "task", "condition", p.By()}, m.Name) {
			keys = append(keys, m.Name)
		}
	}
	return keys
}

type groupRow struct {
	*query.Group
	Name  *string
	visit *visit
	key   string
}

// Groups gives the largest groups.
func (p *overviewPage) Groups() (rows []groupRow) {
	for _, g := range p.Report.Groups {
		rows = append(rows, groupRow{g, g.Key[p.By()], p.visit, p.By()})
	}
	slices.SortStableFunc(rows, func(x, y groupRow) int { return y.Attempts - x.Attempts })
	return rows[:min(len(rows), overviewRows)]
}

// To returns the address of the group's attempts.
func (r groupRow) To(pairs ...string) string {
	name, text := term(r.key, *cmp.Or(r.Name, new("null")))
	params := r.visit.cohort()
	if name == "where" {
		params[name] = append(slices.Clone(params[name]), text)
	} else {
		params.Set(name, text)
	}
	return address("/attempts", params, pairs...)
}
