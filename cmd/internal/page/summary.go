package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// Summary is the data for the charts about a set of attempts. A chart whose groups are missing is left out.
type Summary struct {
	Report *report.Report `json:"report"`
	// These are the same attempts, grouped by day, by tool and by qualification.
	Days           []*query.Group `json:"days"`
	Tools          []*query.Group `json:"tools"`
	Qualifications []*query.Group `json:"qualifications"`
	// Link, unless nil, returns the URL that lists these attempts, narrowed by further parameters (names and values in turn).
	Link func(pairs ...string) string `json:"-"`
	// CostURL, unless empty, is the URL of the breakdown of these attempts' cost.
	CostURL string `json:"-"`
}

// AskSummary asks a node for a report, and for the groups behind its charts. Unless full is set, those have only what the
// charts show.
func AskSummary(ctx context.Context, conn *nats.Conn, request query.ReportRequest, full bool) (*Summary, error) {
	s := &Summary{}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.Report, err = report.Ask(ctx, conn, request)
		return err
	})
	for key, groups := range map[string]*[]*query.Group{"day": &s.Days, "tool": &s.Tools, "qualification": &s.Qualifications} {
		by := request
		by.By, by.NoTotal = []string{key}, true
		if !full {
			by.Only = []string{contracts.ToolCalls, contracts.ToolFailures}
		}
		// There may be years of days, and a group with all observations is many times larger.
		if key == "day" {
			by.Only = []string{
				contracts.ToolCalls, contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens, contracts.EstimatedCost,
			}
		}
		group.Go(func() error {
			grouped, err := report.Ask(ctx, conn, by)
			if err == nil {
				*groups = grouped.Groups
			}
			return err
		})
	}
	return s, group.Wait()
}

// URL calls Link, or returns "" for a page without links.
func (s *Summary) URL(pairs ...string) string {
	if s.Link == nil {
		return ""
	}
	return s.Link(pairs...)
}

// rateChart is a list of rates, drawn on one scale from zero to Top.
type rateChart struct {
	Rows []rateRow
	Top  float64
	// More counts the rows that are left out.
	More int
}

// Percent returns Top as a percentage.
func (r rateChart) Percent() float64 { return 100 * r.Top }

type rateRow struct {
	*query.Rate
	Name, Description, Href, Tone string
}

func newRateChart(rows []rateRow, more int) rateChart {
	highest := 0.0
	for _, row := range rows {
		if row.Interval != nil {
			highest = max(highest, row.Interval[1])
		}
	}
	steps := []float64{0.02, 0.1, 0.2, 0.5, 1}
	i, _ := slices.BinarySearch(steps, min(highest, 1))
	return rateChart{rows, steps[i], more}
}

// FindingRates gives the rate of each rule.
func (s *Summary) FindingRates() any {
	var rows []rateRow
	for _, rule := range projectors.Rules() {
		if found := s.Report.Total.Findings[rule.ID]; found != nil {
			description := rule.Definition + " Out of " + rule.Denominator + "."
			rows = append(rows, rateRow{&found.Rate, rule.ID, description, s.URL("flagged", rule.ID), tone(rule.Assessment)})
		}
	}
	return newRateChart(rows, 0)
}

// JudgeRates gives the share of adverse assessments for each rubric and evaluator.
func (s *Summary) JudgeRates() any {
	var rows []rateRow
	for _, b := range s.Report.Total.Behaviours {
		for i, rates := range []map[contracts.Assessment]*query.Rate{b.Confirmed, b.Proposed} {
			if adverse := rates[contracts.Adverse]; adverse != nil && adverse.Value != nil {
				review := []string{contracts.ReviewConfirmed, contracts.ReviewProposed}[i]
				judge := b.String()
				rows = append(rows, rateRow{adverse, []string{"confirmed", "not reviewed"}[i] + ": " + judge, judge, s.URL("adverse", judge, "review", review), "bad"})
			}
		}
	}
	return newRateChart(rows, 0)
}

// ToolRates gives the failure rates of the tools that were called most.
func (s *Summary) ToolRates() any {
	const maxTools = 8
	calls := func(g *query.Group) float64 {
		return *cmp.Or(g.Observations[contracts.ToolCalls].Value, new(0.0))
	}
	tools := slices.SortedStableFunc(slices.Values(s.Tools), func(x, y *query.Group) int { return cmp.Compare(calls(y), calls(x)) })
	var rows []rateRow
	for _, g := range tools[:min(len(tools), maxTools)] {
		name := keyOf(g, "tool")
		failures := g.Rates[contracts.ToolFailures]
		key := "tool"
		if failures.Numerator > 0 {
			key = "failed"
		}
		rows = append(rows, rateRow{failures, name, name, s.URL(key, name), "bad"})
	}
	return newRateChart(rows, len(tools)-len(rows))
}

func keyOf(g *query.Group, key string) string { return contracts.OrEmpty(g.Key[key]) }

// segment is one part of a stacked bar. From and Length are fractions of all attempts.
type segment struct {
	Name, Description, Href string
	From, Length            float64
	Attempts                int
}

// QualificationSegments divides the attempts by their qualification, the best first.
func (s *Summary) QualificationSegments() any {
	var all []segment
	from, total := 0, 0
	for _, g := range s.Qualifications {
		total += g.Attempts
	}
	for _, q := range []struct {
		name        contracts.Qualification
		description string
	}{
		{contracts.Qualified, "every record was read"}, {contracts.QualifiedWithGaps, "something is missing, such as a subagent's records"},
		{contracts.Incomplete, "the recording stopped before the agent did"}, {contracts.Unqualified, "an integrity check failed, so nothing is counted"},
	} {
		for _, g := range s.Qualifications {
			if name := keyOf(g, "qualification"); name == string(q.name) {
				all = append(all, segment{
					Name: name, Description: q.description, Href: s.URL("qualification", name), Attempts: g.Attempts,
					From: float64(from) / float64(total), Length: float64(g.Attempts) / float64(total),
				})
				from += g.Attempts
			}
		}
	}
	return all
}

// gap lists the values that the same number of attempts lack for the same reason.
type gap struct {
	Values   []link
	Reason   string
	Attempts int
	Share    *float64
}

type link struct{ Name, Href string }

// Gaps lists the values that are unknown or partial for some attempts, those that the most attempts lack first.
func (s *Summary) Gaps() any {
	var all []gap
	total := s.Report.Total
	add := func(value link, reason string, attempts int) {
		if i := slices.IndexFunc(all, func(g gap) bool { return g.Reason == reason && g.Attempts == attempts }); i >= 0 {
			all[i].Values = append(all[i].Values, value)
		} else if attempts > 0 {
			all = append(all, gap{[]link{value}, reason, attempts, new(float64(attempts) / float64(total.Attempts))})
		}
	}
	for _, d := range projectors.Observations() {
		// Of the costs, only the estimate is listed. Few harnesses report one, and the buckets lack what their tokens do.
		if m := total.Observations[d.Name]; m != nil && (d.Unit != "USD" || d.Name == contracts.EstimatedCost) {
			reasons := append(m.Gaps().Reasons(), m.Reason)
			add(link{observationLabel(d.Name), s.URL("lacking", d.Name)}, reasons[0], m.Lacking)
		}
	}
	slices.SortStableFunc(all, func(x, y gap) int { return y.Attempts - x.Attempts })
	return all
}

// Tokens adds up the four kinds of tokens.
func (s *Summary) Tokens() contracts.Observation { return render.AllTokens(s.Report.Total) }
