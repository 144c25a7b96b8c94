package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// percents writes the interval of a share.
func percents(interval *statistics.Interval) string {
	if interval == nil {
		return ""
	}
	return fmt.Sprintf("%.1f–%.1f%%", interval[0]*100, interval[1]*100)
}

func fraction(rate *query.Rate) string {
	if rate.Denominator == 0 && len(rate.Exclusions) > 0 {
		return unknown
	}
	return humanize.Commaf(rate.Numerator) + " / " + humanize.Commaf(rate.Denominator)
}

func quartiles(s *statistics.Spread, unit string) string {
	if s == nil {
		return unknown
	}
	return fmt.Sprintf("%s (%s–%s)", quantity(s.Median, unit), quantity(s.Q1, unit), quantity(s.Q3, unit))
}

// typical gives the quartiles of all attempts that have a value. Those with an exact one tend to be the smaller.
func typical(m *query.ObservationTotal) string {
	if m.SpreadAtLeast != nil {
		return "≥" + quartiles(m.SpreadAtLeast, m.Unit)
	}
	return quartiles(m.Spread, m.Unit)
}

// spreads is the table of what a typical attempt took.
func (r reportView) spreads(escape func(string) string) *grid {
	if !slices.ContainsFunc(r.Groups, func(g *query.Group) bool { return g.Attempts > 1 }) {
		return nil
	}
	headers := []string{"median (quartiles): calls", "output", "est. cost", "duration"}
	return r.byGroup("A typical attempt", escape, headers, func(g *query.Group) (cells []string) {
		for _, name := range []string{contracts.ToolCalls, contracts.OutputTokens, contracts.EstimatedCost, contracts.Duration} {
			cells = append(cells, typical(g.Observations[name]))
		}
		return cells
	})
}

// success is the table of verified outcomes, with pass@k and pass^k for the greatest k that most tasks have.
func (r reportView) success(escape func(string) string) *grid {
	if r.Total.Rates["verified"].Value == nil {
		return nil
	}
	headers, k := []string{"verified", "success", "95%", "completed"}, 0
	for _, pass := range r.Total.Pass {
		if pass.K > 1 && 2*pass.Any.Denominator > r.Total.Pass[0].Any.Denominator {
			k = pass.K
		}
	}
	if k > 0 {
		headers = append(headers, "pass@1", fmt.Sprint("pass@", k), fmt.Sprint("pass^", k), "of tasks")
	}
	return r.byGroup("Success", escape, headers, func(g *query.Group) []string {
		verified := g.Rates["verified"]
		cells := []string{fraction(verified), percent(verified.Value), percents(verified.Interval), fraction(g.Rates["completed"])}
		switch i := slices.IndexFunc(g.Pass, func(pass query.PassAtK) bool { return pass.K == k }); {
		case i >= 0:
			pass := g.Pass[i]
			return append(cells, percent(g.Pass[0].Any.Value), percent(pass.Any.Value), percent(pass.All.Value), humanize.Commaf(pass.Any.Denominator))
		case k > 0:
			return append(cells, percent(nil), percent(nil), percent(nil), "0")
		}
		return cells
	})
}

// behaviours is the table of judges' assessments. Those that nobody has reviewed have rows of their own.
func (r reportView) behaviours(escape func(string) string) *grid {
	g := &grid{title: "Judges", headers: []string{"rubric", "evaluator", "group", "review", ">attempts"}}
	for _, assessment := range contracts.Assessments() {
		g.headers = append(g.headers, ">"+string(assessment))
	}
	groups := r.Groups
	if len(groups) == 0 {
		groups = []*query.Group{r.Total}
	}
	for _, all := range r.Total.Behaviours {
		for _, group := range groups {
			i := slices.IndexFunc(group.Behaviours, func(b *query.Behaviour) bool { return b.Author == all.Author && b.Dimension == all.Dimension })
			if i < 0 {
				continue
			}
			b := group.Behaviours[i]
			names := []string{escape(Line(b.Rubric + " " + b.RubricVersion)), escape(Line(b.Evaluator)), strings.Join(r.keys(group, escape), " ")}
			g.add(slices.Concat(names, []string{contracts.ReviewConfirmed}, distribution(b.Confirmed))...)
			if b.Proposed[contracts.Adverse].Value != nil {
				g.add(slices.Concat(names, []string{contracts.ReviewProposed}, distribution(b.Proposed))...)
			}
		}
	}
	if len(g.rows) == 0 {
		return nil
	}
	return g
}

func distribution(rates map[contracts.Assessment]*query.Rate) []string {
	cells := []string{humanize.Commaf(rates[contracts.Adverse].Denominator)}
	for _, assessment := range contracts.Assessments() {
		cells = append(cells, percent(rates[assessment].Value))
	}
	return cells
}

// quantity writes a number in its unit, briefly.
func quantity(value float64, unit string) string {
	switch {
	case unit == "USD" || unit == "seconds":
	case value >= 100:
		value = math.Round(value)
	case value >= 1:
		value = math.Round(value*100) / 100
	}
	return amount(contracts.Exactly(value), unit)
}
