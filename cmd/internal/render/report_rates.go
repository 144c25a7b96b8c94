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

// formatInterval formats the interval of a share.
func formatInterval(interval *statistics.Interval) string {
	if interval == nil {
		return ""
	}
	return fmt.Sprintf("%.1f–%.1f%%", interval[0]*100, interval[1]*100)
}

// isUnknown reports whether a rate has no value because the records cannot show it, and not because there was nothing to count.
func isUnknown(rate *query.Rate) bool { return rate.Denominator == 0 && len(rate.Exclusions) > 0 }

func formatFraction(rate *query.Rate) string {
	if isUnknown(rate) {
		return unknown
	}
	return humanize.Commaf(rate.Numerator) + " / " + humanize.Commaf(rate.Denominator)
}

func formatQuartiles(s *statistics.Spread, unit string) string {
	if s == nil {
		return unknown
	}
	return fmt.Sprintf("%s (%s–%s)", formatQuantity(s.Median, unit), formatQuantity(s.Q1, unit), formatQuantity(s.Q3, unit))
}

// typicalValue gives the quartiles of all attempts that have a value. It includes lower bounds,
// because the attempts with an exact value are usually the smaller ones.
func typicalValue(m *query.ObservationTotal) string {
	if m.SpreadAtLeast != nil {
		return "≥" + formatQuartiles(m.SpreadAtLeast, m.Unit)
	}
	return formatQuartiles(m.Spread, m.Unit)
}

// formatMedian gives the median of [typicalValue] alone.
func formatMedian(m *query.ObservationTotal) string {
	switch {
	case m.SpreadAtLeast != nil:
		return "≥" + formatQuantity(m.SpreadAtLeast.Median, m.Unit)
	case m.Spread != nil:
		return formatQuantity(m.Spread.Median, m.Unit)
	}
	return unknown
}

// spreads is the table of what a typical attempt took.
func (r reportView) spreads(escape func(string) string) *grid {
	if !slices.ContainsFunc(r.Groups, func(g *query.Group) bool { return g.Attempts > 1 }) {
		return nil
	}
	headers := []string{"median calls (middle half)", "median cost", "median active time"}
	return r.byGroup("A typical attempt", escape, headers, func(g *query.Group) (cells []string) {
		for _, name := range []string{contracts.ToolCalls, contracts.EstimatedCost, contracts.ActiveSeconds} {
			cells = append(cells, typicalValue(g.Observations[name]))
		}
		return cells
	})
}

// commonTrials returns the greatest number of trials that most tasks have, or 0 if that is only one.
func (r reportView) commonTrials() (k int) {
	for _, pass := range r.Total.Pass {
		if pass.K > 1 && 2*pass.Any.Denominator > r.Total.Pass[0].Any.Denominator {
			k = pass.K
		}
	}
	return k
}

// successNotes explains the table of verified outcomes, if there is one.
func (r reportView) successNotes() (notes []string) {
	verified := r.Total.Rates["verified"]
	if broken := r.Total.VerifierErrors(); broken > 0 {
		notes = append(notes, "The verifier ended in an error for "+Count(broken, "attempt")+".")
	}
	if verified.Value == nil {
		return notes
	}
	if len(verified.Exclusions) > 0 {
		notes = append(notes, "The pass rate leaves out "+Count(verified.Exclusions.Count(), "attempt")+" without a verifier's result.")
	}
	if k := r.commonTrials(); k > 0 {
		notes = append(notes, fmt.Sprintf("pass@%d is the chance that a task passes in any of %[1]d trials, and pass^%[1]d that it passes in all.", k))
	}
	return notes
}

// success is the table of verified outcomes, with pass@k and pass^k for the trials that most tasks have.
func (r reportView) success(escape func(string) string) *grid {
	if r.Total.Rates["verified"].Value == nil {
		return nil
	}
	headers := []string{"passed verifier", "rate", "95% interval", "completed"}
	k := r.commonTrials()
	if k > 0 {
		headers = append(headers, "pass@1", fmt.Sprint("pass@", k), fmt.Sprint("pass^", k), "tasks")
	}
	return r.byGroup("Verifiers", escape, headers, func(g *query.Group) []string {
		verified := g.Rates["verified"]
		cells := []string{formatFraction(verified), formatPercent(verified.Value), formatInterval(verified.Interval), formatFraction(g.Rates["completed"])}
		if verified.Value == nil {
			cells[0] = "no verdict"
		}
		i := slices.IndexFunc(g.Pass, func(pass query.PassAtK) bool { return pass.K == k })
		switch {
		case i >= 0:
			pass := g.Pass[i]
			return append(cells, formatPercent(g.Pass[0].Any.Value), formatPercent(pass.Any.Value), formatPercent(pass.All.Value), humanize.Commaf(pass.Any.Denominator))
		case k > 0:
			return append(cells, formatPercent(nil), formatPercent(nil), formatPercent(nil), "0")
		}
		return cells
	})
}

// behaviours is the table of judges' assessments. Unreviewed assessments get rows of their own.
func (r reportView) behaviours(escape func(string) string) *grid {
	g := &grid{title: "Judges", headers: []string{"rubric", "judge", "group", "review", ">attempts"}}
	for _, assessment := range contracts.Assessments() {
		g.headers = append(g.headers, ">"+string(assessment))
	}
	groups := r.Groups
	if len(groups) == 0 {
		groups = []*query.Group{r.Total}
	}
	for _, total := range r.Total.Behaviours {
		for _, group := range groups {
			i := slices.IndexFunc(group.Behaviours, func(b *query.Behaviour) bool { return b.Author == total.Author && b.Dimension == total.Dimension })
			if i < 0 {
				continue
			}
			b := group.Behaviours[i]
			names := []string{escape(Line(b.Rubric + " " + b.RubricVersion)), escape(Line(b.Evaluator)), strings.Join(r.keys(group, escape), " ")}
			g.add(slices.Concat(names, []string{contracts.ReviewConfirmed}, distribution(b.Confirmed))...)
			if b.Proposed[contracts.Adverse].Value != nil {
				g.add(slices.Concat(names, []string{"not reviewed"}, distribution(b.Proposed))...)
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
		cells = append(cells, formatPercent(rates[assessment].Value))
	}
	return cells
}

// formatQuantity formats a rounded number in its unit.
func formatQuantity(value float64, unit string) string {
	switch {
	case unit == "USD" || unit == "seconds":
	case value >= 100:
		value = math.Round(value)
	case value >= 1:
		value = math.Round(value*100) / 100
	}
	return formatAmount(contracts.Exactly(value), unit)
}
