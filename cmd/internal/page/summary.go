package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// Summary is what the charts of a cohort are drawn from. A chart whose groups are missing is left out.
type Summary struct {
	Report *report.Report `json:"report"`
	// These are the groups of the same cohort by day, by tool and by qualification.
	Days           []*query.Group `json:"days"`
	Tools          []*query.Group `json:"tools"`
	Qualifications []*query.Group `json:"qualifications"`
	// Link, unless nil, gives the address of the cohort's attempts that also have these names and values.
	Link func(pairs ...string) string `json:"-"`
}

// AskSummary asks a node for a report, and for the groups behind its charts.
func AskSummary(ctx context.Context, conn *nats.Conn, request query.ReportRequest) (*Summary, error) {
	s := &Summary{}
	asking, ctx := errgroup.WithContext(ctx)
	asking.Go(func() (err error) {
		s.Report, err = report.Ask(ctx, conn, request)
		return err
	})
	for key, into := range map[string]*[]*query.Group{"day": &s.Days, "tool": &s.Tools, "qualification": &s.Qualifications} {
		by := request
		// There may be years of days, and a whole group is many times the size.
		if by.By, by.Whole = []string{key}, false; key == "day" {
			by.Only = []string{
				contracts.ToolCalls, contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens, contracts.EstimatedCost,
			}
		}
		asking.Go(func() error {
			grouped, err := report.Ask(ctx, conn, by)
			if err == nil {
				*into = grouped.Groups
			}
			return err
		})
	}
	return s, asking.Wait()
}

// To returns the address of some of the cohort's attempts, or nothing in a page that has no links.
func (s *Summary) To(pairs ...string) string {
	if s.Link == nil {
		return ""
	}
	return s.Link(pairs...)
}

// rates is a list of shares, drawn on one scale from zero to Top.
type rates struct {
	Rows []rate
	Top  float64
	// More counts those left out.
	More int
}

// Percent is the top of the scale.
func (r rates) Percent() float64 { return 100 * r.Top }

type rate struct {
	*query.Rate
	Name, About, Href, Tone string
}

func ratesOf(rows []rate, more int) rates {
	highest := 0.0
	for _, row := range rows {
		if row.Interval != nil {
			highest = max(highest, row.Interval[1])
		}
	}
	steps := []float64{0.02, 0.1, 0.2, 0.5, 1}
	i, _ := slices.BinarySearch(steps, min(highest, 1))
	return rates{rows, steps[i], more}
}

// FindingRates gives the rate of each rule.
func (s *Summary) FindingRates() any {
	var rows []rate
	for _, rule := range projectors.Rules() {
		if found := s.Report.Total.Findings[rule.ID]; found != nil {
			rows = append(rows, rate{&found.Rate, rule.ID, rule.Definition + " Out of " + rule.Denominator + ".", s.To("finding", rule.ID), tone(rule.Assessment)})
		}
	}
	return ratesOf(rows, 0)
}

// JudgeRates gives the share of adverse assessments for each rubric and evaluator.
func (s *Summary) JudgeRates() any {
	var rows []rate
	for _, b := range s.Report.Total.Behaviours {
		for i, rates := range []map[contracts.Assessment]*query.Rate{b.Confirmed, b.Proposed} {
			if adverse := rates[contracts.Adverse]; adverse != nil && adverse.Value != nil {
				review, judge := []string{contracts.ReviewConfirmed, contracts.ReviewProposed}[i], b.String()
				rows = append(rows, rate{adverse, review + ": " + judge, judge, s.To("adverse", judge, "review", review), "bad"})
			}
		}
	}
	return ratesOf(rows, 0)
}

// ToolRates gives the failure rates of the tools that were called most.
func (s *Summary) ToolRates() any {
	const roomFor = 8
	calls := func(g *query.Group) float64 {
		return *cmp.Or(g.Observations[contracts.ToolCalls].Value, new(0.0))
	}
	tools := slices.SortedStableFunc(slices.Values(s.Tools), func(x, y *query.Group) int { return cmp.Compare(calls(y), calls(x)) })
	var rows []rate
	for _, g := range tools[:min(len(tools), roomFor)] {
		name, failures, key := keyOf(g, "tool"), g.Rates[contracts.ToolFailures], "tool"
		if failures.Numerator > 0 {
			key = "failed"
		}
		rows = append(rows, rate{failures, name, name, s.To(key, name), "bad"})
	}
	return ratesOf(rows, len(tools)-len(rows))
}

func keyOf(g *query.Group, key string) string { return *cmp.Or(g.Key[key], new("")) }

// segment is a part of the cohort's attempts.
type segment struct {
	Name, Means, Href string
	From, Length      float64
	Attempts          int
}

// Captured divides the attempts by their qualification, the best first.
func (s *Summary) Captured() any {
	var all []segment
	from, total := 0, 0
	for _, g := range s.Qualifications {
		total += g.Attempts
	}
	for _, q := range []struct {
		name  contracts.Qualification
		means string
	}{
		{contracts.Qualified, "every record was read"}, {contracts.QualifiedWithGaps, "usable, with named gaps"},
		{contracts.Incomplete, "the capture was cut off"}, {contracts.Unqualified, "nothing is derived"},
	} {
		for _, g := range s.Qualifications {
			if name := keyOf(g, "qualification"); name == string(q.name) {
				all = append(all, segment{name, q.means, s.To("qualification", name), float64(from) / float64(total), float64(g.Attempts) / float64(total), g.Attempts})
				from += g.Attempts
			}
		}
	}
	return all
}

// gap is some values, each of which so many attempts lack.
type gap struct {
	Values   []link
	Reason   string
	Attempts int
	Share    *float64
}

type link struct{ Name, Href string }

// Gaps lists what is unknown or partial for some attempts, the worst first.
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
	add(link{"how it ended", s.To("state", string(contracts.StateUnknown))}, "the record does not say", total.States[contracts.StateUnknown])
	for _, d := range projectors.Observations() {
		// Few harnesses write a cost down, and the estimate does not need it.
		if m := total.Observations[d.Name]; m != nil && d.Name != contracts.ReportedCost {
			reasons := append(m.Gaps().Reasons(), m.Reason)
			add(link{named(d.Name), s.To("lacking", d.Name)}, reasons[0], m.Lacking)
		}
	}
	slices.SortStableFunc(all, func(x, y gap) int { return y.Attempts - x.Attempts })
	return all
}

// Tokens adds up the four buckets.
func (s *Summary) Tokens() (sum contracts.Observation) {
	for _, bucket := range tokenBuckets {
		sum = sum.Plus(s.Report.Total.Observations[bucket.observation].Observation, false)
	}
	return sum
}
