package atlas

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// The default and the maximum number of rows on a page.
const defaultRows, maxRows = 50, 1000

type attemptsPage struct {
	Total int `json:"total"`
	// More is set if a search stopped early because it had filled the page. Total is then a lower bound.
	More bool                 `json:"more"`
	Page int                  `json:"page"`
	Rows []*contracts.Attempt `json:"rows"`
	// Totals adds up the whole list, unless it is searched. If the request chooses a part of each attempt, it adds up those
	// parts, and Parts has them for the rows that have other parts too.
	Totals       *query.Group                                `json:"totals,omitzero"`
	Parts        map[string]map[string]contracts.Observation `json:"parts,omitempty"`
	FlaggedTurns int                                         `json:"flaggedTurns,omitzero"`
	Filters      *filterBar                                  `json:"-"`
	Pager        pager                                       `json:"-"`
	pc           *pageContext
}

func handleAttempts(pc *pageContext) (any, error) {
	request, err := pc.listRequest()
	if err != nil {
		return nil, err
	}
	pc.Live = "log"
	p := &attemptsPage{Page: request.Offset/request.Limit + 1, Parts: map[string]map[string]contracts.Observation{}, pc: pc}
	err = concurrently(storeIn(&p.Filters, pc.filterBar), func() error {
		pages, err := streams.All(pc.ctx, pc.conn, query.AttemptList, request)
		for _, page := range pages {
			p.Total = max(p.Total, page.Total)
			p.More = p.More || page.More
			p.Rows = append(p.Rows, page.Rows...)
			p.Totals = cmp.Or(p.Totals, page.Totals)
			p.FlaggedTurns += page.FlaggedTurns
			maps.Copy(p.Parts, page.Parts)
		}
		return err
	})
	p.Pager = pc.pager(p.Page, request.Limit, p.Total)
	if p.More {
		p.Pager.More, p.Pager.Last = true, ""
	}
	return p, err
}

func (pc *pageContext) sortKey() string { return cmp.Or(pc.Param("sort"), "-started") }

// variableColumn is the observation that the list is sorted by, if no other column shows it, and else the output tokens.
func (pc *pageContext) variableColumn() contracts.Definition {
	key := strings.TrimPrefix(pc.sortKey(), "-")
	isShown := slices.Contains([]string{contracts.ToolCalls, contracts.ToolFailures, contracts.EstimatedCost, contracts.Duration}, key)
	if isShown || !slices.ContainsFunc(projectors.Observations(), func(d contracts.Definition) bool { return d.Name == key }) {
		key = contracts.OutputTokens
	}
	return projectors.Observation(key)
}

func (pc *pageContext) listRequest() (r query.AttemptListRequest, err error) {
	r.Text = pc.Param("q")
	r.Having = query.Having{
		Tool: pc.Param("tool"), Failed: pc.Param("failed"), Lacking: pc.Param("lacking"), Adverse: pc.Param("adverse"), Review: pc.Param("review"),
		Used: pc.Param("used"), Flagged: pc.Param("flagged"), Attempts: query.AttemptPolicy(pc.Param("attempts")), VerifierError: pc.params.Has("verifier"),
	}
	if r.VerifierError && pc.Param("verifier") != "error" {
		return r, contracts.Usagef("verifier takes only error; for a verdict, use verified=true or verified=false")
	}
	r.Totals = []string{
		contracts.ToolCalls, contracts.ToolFailures, contracts.TestRuns, contracts.EstimatedCost, pc.variableColumn().Name,
		contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens,
	}
	r.Sort, r.Descending = strings.CutPrefix(pc.sortKey(), "-")
	if r.Filter, err = pc.filter(); err != nil {
		return r, err
	}
	if r.Active, err = pc.dateRange("active"); err != nil {
		return r, err
	}
	started, err := pc.dateRange("started")
	if err != nil {
		return r, err
	}
	if started[1] != 0 {
		r.Since = max(r.Since, started[0])
		r.Until = min(cmp.Or(r.Until, started[1]), started[1])
	}
	if r.Limit, err = pc.intParam("limit", defaultRows, maxRows); err != nil {
		return r, err
	}
	page, err := pc.intParam("page", 1, 1<<20)
	r.Offset = (page - 1) * r.Limit
	return r, err
}

// dateRange parses a parameter that is one day, or FIRST..LAST.
func (pc *pageContext) dateRange(name string) (bounds [2]contracts.Time, err error) {
	if !pc.params.Has(name) {
		return bounds, nil
	}
	first, last, _ := strings.Cut(pc.Param(name), "..")
	bounds[0], err = pc.atlas.ParseBound(first, false)
	if err == nil {
		bounds[1], err = pc.atlas.ParseBound(cmp.Or(last, first), true)
	}
	return bounds, err
}

// heading is the header of a sortable column.
type heading struct {
	Name, Class, Href string
	// Order is the value of the aria-sort attribute.
	Order string
}

// Heading returns a column's header. Its link sorts text in ascending order, and numbers and times in descending order. If
// the list is already sorted that way, the link reverses the order.
func (p *attemptsPage) Heading(name, key, class string) heading {
	first := "-" + key
	second := key
	if isField(key) {
		first, second = second, first
	}
	current := p.pc.sortKey()
	if current == first {
		first = second
	}
	return heading{name, class, p.pc.URLWith("sort", first), map[string]string{key: "ascending", "-" + key: "descending"}[current]}
}

// VariableColumn returns the observation of the column that follows the order.
func (p *attemptsPage) VariableColumn() contracts.Definition { return p.pc.variableColumn() }

// Shown returns the observations of a row, or of the part of it that the list is about.
func (p *attemptsPage) Shown(a *contracts.Attempt) map[string]contracts.Observation {
	shown := maps.Clone(a.Observations)
	maps.Copy(shown, p.Parts[a.ID])
	return shown
}

// Tokens adds up the four kinds of tokens.
func (p *attemptsPage) Tokens() contracts.Observation { return render.AllTokens(p.Totals) }

// FlaggedRules returns the rules that flagged an attempt.
func (p *attemptsPage) FlaggedRules(a *contracts.Attempt) []contracts.Rule {
	return slices.DeleteFunc(projectors.Rules(), func(rule contracts.Rule) bool { return !*cmp.Or(a.Findings[rule.ID], new(false)) })
}

// NoRuleDecided reports whether no rule could judge the attempt. The absence of findings then means nothing.
func (p *attemptsPage) NoRuleDecided(a *contracts.Attempt) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(a.Findings)), func(found *bool) bool { return found != nil })
}
