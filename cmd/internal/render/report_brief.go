package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// A brief report fits one screen: it has at most this width, and by default this many groups.
const (
	briefWidth        = 100
	DefaultGroupLimit = 15
)

// BriefReport writes the main figures of a report, with at most limit groups.
func (p *Printer) BriefReport(r *report.Report, limit int) {
	narrow := *p
	narrow.Width = min(p.Width, briefWidth)
	narrow.briefReport(reportView{r}.withShortKeys(), limit)
}

func (p *Printer) briefReport(all reportView, limit int) {
	r, leftOut := all.ranked(limit)
	p.reportHeadline(r)
	p.table(r.briefTotals())
	p.groupsLeftOut(leftOut)
	if !r.OfCalls() {
		for _, g := range []*grid{r.success(noEscape), r.behaviours(noEscape)} {
			if g != nil {
				p.Say("")
				p.table(g)
			}
		}
		p.briefFindings(r.Total)
	}
	p.Say("")
	for _, note := range slices.Concat(r.mainGapNote(), r.scopeNotes()) {
		p.note(0, note, text.Faint)
	}
	p.Say("Add %s for every figure and gap, or %s (repository, model, week, tool, …) to regroup.", p.bold("--full"), p.bold("--by KEY"))
}

// reportHeadline says what the report covers and what it cost, or how many of its calls failed.
func (p *Printer) reportHeadline(r reportView) {
	total := r.Total
	subject := Count(total.Attempts, "attempt") + dateRange(total.First, total.Last, cmp.Or(r.Zone, time.Local))
	switch {
	case r.OfCalls():
		p.note(0, fmt.Sprintf("%s. Calls: %s. Failed: %s.", subject, callsColumn.of(total), failedColumn.of(total)), text.Bold)
	case total.Observations[contracts.EstimatedCost].Value == nil:
		p.note(0, subject+". The cost is unknown.", text.Bold)
	default:
		p.note(0, subject+" cost an estimated "+estimateColumn.of(total)+".", text.Bold)
		p.note(0, r.costShares())
	}
	p.Say("")
}

func dateRange(first, last contracts.Time, zone *time.Location) string {
	from, to := first.UTC().In(zone).Format(time.DateOnly), last.UTC().In(zone).Format(time.DateOnly)
	switch {
	case first == 0:
		return ""
	case from == to:
		return " on " + from
	}
	return " from " + from + " to " + to
}

func (r reportView) briefTotals() *grid {
	headers := []string{"attempts", callsColumn.header, failedColumn.header, failureRateColumn.header}
	common := func(g *query.Group) []string {
		return []string{humanize.Comma(int64(g.Attempts)), callsColumn.of(g), failedColumn.of(g), failureRateColumn.of(g)}
	}
	if r.OfCalls() {
		return r.byGroup("", noEscape, headers, common)
	}
	// Where nothing has a price, the tokens are the best measure of size.
	sizeHeader, size := "median cost", func(g *query.Group) string { return formatMedian(g.Observations[contracts.EstimatedCost]) }
	if !r.hasBucketCosts() {
		sizeHeader, size = "tokens", func(g *query.Group) string { return formatAmount(AllTokens(g), "tokens") }
	}
	return r.byGroup("", noEscape, append(headers, "✗ findings", sizeHeader, estimateColumn.header), func(g *query.Group) []string {
		return append(common(g), formatAmount(adverseTurns(g), ""), size(g), estimateColumn.of(g))
	})
}

// AllTokens adds up a group's four kinds of tokens.
func AllTokens(g *query.Group) (sum contracts.Observation) {
	for _, bucket := range prices.Buckets {
		sum = sum.Plus(g.Observations[bucket.Tokens()].Observation, false)
	}
	return sum
}

// adverseTurns counts the adverse findings of all rules.
func adverseTurns(g *query.Group) (sum contracts.Observation) {
	for _, rule := range projectors.Rules() {
		if rule.Assessment != contracts.Adverse {
			continue
		}
		found := g.Findings[rule.ID]
		if !isUnknown(&found.Rate) {
			sum = sum.Plus(contracts.Exactly(found.Numerator), false)
		}
		if len(found.Exclusions) > 0 {
			sum = sum.Plus(contracts.Unknown(""), false)
		}
	}
	return sum
}

// briefFindings says what each rule has found in all groups together. The rules that have found nothing share a line.
func (p *Printer) briefFindings(total *query.Group) {
	var (
		found                    []contracts.Rule
		absent, cannotTell       []string
		nameWidth, fractionWidth int
	)
	for _, rule := range projectors.Rules() {
		switch rate := &total.Findings[rule.ID].Rate; {
		case isUnknown(rate):
			cannotTell = append(cannotTell, rule.ID)
		case rate.Numerator == 0:
			absent = append(absent, rule.ID)
		default:
			found = append(found, rule)
			nameWidth, fractionWidth = max(nameWidth, len(rule.ID)), max(fractionWidth, len(formatFraction(rate)))
		}
	}
	if len(found) == 0 {
		p.Say("")
	} else {
		p.Say("\n%s, out of the turns in which each could happen (✗ adverse, ✓ constructive)", p.bold("Findings"))
	}
	for _, rule := range found {
		mark, colour := assessmentMark(rule.Assessment)
		lead := fmt.Sprintf("%s %-*s  %*s  ", p.colourise(mark, colour), nameWidth, rule.ID, fractionWidth, formatFraction(&total.Findings[rule.ID].Rate))
		p.hanging(lead, rule.Definition, text.Faint)
	}
	if len(absent) > 0 {
		p.note(0, "Not found: "+strings.Join(absent, ", ")+".")
	}
	if len(cannotTell) > 0 {
		p.note(0, "The records do not show enough to look for: "+strings.Join(cannotTell, ", ")+".")
	}
	if len(found) > 0 {
		p.Say("The evidence: %s", p.Command("findings"))
	}
}
