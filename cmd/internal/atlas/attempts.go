package atlas

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// How many attempts a page has unless it says otherwise, and at most.
const usualRows, mostRows = 50, 1000

type attemptsPage struct {
	Total int `json:"total"`
	// More says that a search has found enough for the page, and that Total is a lower bound.
	More    bool                 `json:"more"`
	Page    int                  `json:"page"`
	Rows    []*contracts.Attempt `json:"rows"`
	Filters *filters             `json:"-"`
	Pager   pager                `json:"-"`
	visit   *visit
}

func attempts(v *visit) (any, error) {
	request, err := v.listRequest()
	if err != nil {
		return nil, err
	}
	v.Live = "log"
	p := &attemptsPage{Page: request.Offset/request.Limit + 1, visit: v}
	err = together(into(&p.Filters, v.filters), func() error {
		pages, err := streams.All(v.ctx, v.conn, query.AttemptList, request)
		for _, page := range pages {
			p.Total, p.More, p.Rows = max(p.Total, page.Total), p.More || page.More, append(p.Rows, page.Rows...)
		}
		return err
	})
	if p.Pager = v.pager(p.Page, request.Limit, p.Total); p.More {
		p.Pager.More, p.Pager.Last = true, ""
	}
	return p, err
}

func (v *visit) sort() string { return cmp.Or(v.Get("sort"), "-started") }

func (v *visit) listRequest() (r query.AttemptListRequest, err error) {
	r.Text, r.Having = v.Get("q"), query.Having{
		Tool: v.Get("tool"), Failed: v.Get("failed"), Lacking: v.Get("lacking"), Adverse: v.Get("adverse"), Review: v.Get("review"),
	}
	r.Sort, r.Descending = strings.CutPrefix(v.sort(), "-")
	if r.Filter, err = v.filter(); err != nil {
		return r, err
	}
	if r.Active, err = v.span("active"); err != nil {
		return r, err
	}
	started, err := v.span("started")
	if err != nil {
		return r, err
	} else if started[1] != 0 {
		r.Since, r.Until = max(r.Since, started[0]), min(cmp.Or(r.Until, started[1]), started[1])
	}
	if r.Limit, err = v.number("limit", usualRows, mostRows); err != nil {
		return r, err
	}
	page, err := v.number("page", 1, 1<<20)
	r.Offset = (page - 1) * r.Limit
	return r, err
}

// span reads a parameter that is a day, or FIRST..LAST.
func (v *visit) span(name string) (bounds [2]contracts.Time, err error) {
	if !v.params.Has(name) {
		return bounds, nil
	}
	first, last, _ := strings.Cut(v.Get(name), "..")
	if bounds[0], err = v.atlas.ParseBound(first, false); err == nil {
		bounds[1], err = v.atlas.ParseBound(cmp.Or(last, first), true)
	}
	return bounds, err
}

// heading is a column that the list can be sorted by.
type heading struct {
	Name, Class, Href string
	// Order is that of aria-sort.
	Order string
}

// Heading returns a column's. Numbers and times start with the greatest.
func (p *attemptsPage) Heading(name, key, class string) heading {
	first, second := "-"+key, key
	if isField(key) {
		first, second = second, first
	}
	now := p.visit.sort()
	if now == first {
		first = second
	}
	return heading{name, class, p.visit.With("sort", first), map[string]string{key: "ascending", "-" + key: "descending"}[now]}
}

// Raised returns the rules that flagged an attempt.
func (p *attemptsPage) Raised(a *contracts.Attempt) []contracts.Rule {
	return slices.DeleteFunc(projectors.Rules(), func(rule contracts.Rule) bool { return !*cmp.Or(a.Findings[rule.ID], new(false)) })
}

// Undecided reports whether an attempt can show no rule's behaviour, so that having no finding says nothing.
func (p *attemptsPage) Undecided(a *contracts.Attempt) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(a.Findings)), func(found *bool) bool { return found != nil })
}
