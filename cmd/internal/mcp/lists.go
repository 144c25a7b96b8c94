package mcp

import (
	"cmp"
	"context"
	"strings"

	"github.com/ebo/ebo/cmd/internal/app/findings"
	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const findingHint = "Give show an event's id for its whole text, or an attempt's id and a turn for the steps."

func sessions(ctx context.Context, c *call) error {
	c.page.none = c.noSessions()
	c.page.hint = "Give show a session's id for a summary."
	request := query.AttemptListRequest{Filter: c.filter}
	request.Sort, request.Descending = strings.CutPrefix(cmp.Or(c.Sort, "-started"), "-")
	for some, err := range streams.Ask(ctx, c.conn, query.AttemptList, request) {
		if err != nil {
			return err
		}
		if some.Total > 0 {
			c.page.add("total", func() { c.page.printer.Say("%s", render.Count(some.Total, "session")) })
		}
		for _, row := range some.Rows {
			if !c.page.addRow(row.ID, func() { c.page.printer.AttemptLine(row, request.Sort) }) {
				return nil
			}
		}
	}
	return nil
}

func (c *call) noSessions() string {
	if c.filter.Narrows() {
		return "No session matches. The report tool lists the values that a key has, and with the key month when there are sessions."
	}
	return "No session has been imported yet. The user can run 'ebo import'."
}

func insights(ctx context.Context, c *call) error {
	c.page.none = "Nothing recurs often enough in these sessions to be an insight. The sessions tool lists them."
	c.page.hint = "Costs are estimates at list prices, and not savings. Advice quotes sessions, so check it before you act on it. " +
		"Give insights an id for one in full, or show an event's id for its whole text."
	write := func(insight *query.Insight) { c.page.printer.BriefInsight("- ", insight) }
	if c.ID != "" {
		write = c.page.printer.Insight
	}
	// To mask an insight the node reads each session that it quotes, so no more are asked for than the page may need.
	offered := map[string]bool{}
	for limit := 10; ; limit *= 2 {
		some, err := streams.All(ctx, c.conn, query.Insights, query.InsightsRequest{Filter: c.filter, ID: c.ID, Limit: limit})
		for _, insight := range some {
			if !offered[insight.ID] && !c.page.addRow(insight.ID, func() { write(insight) }) {
				return nil
			}
			offered[insight.ID] = true
		}
		if len(some) < limit {
			return err
		}
	}
}

func listFindings(ctx context.Context, c *call) error {
	c.page.none = "No finding matches. The report tool shows how many turns each rule could have flagged."
	c.page.hint = findingHint
	request := findings.Request{Filter: c.filter, Assessment: contracts.Assessment(c.Assessment)}
	request.Filter.Attempt = c.Session
	if c.Assessment == "" && c.Session == "" && len(c.Finding) == 0 {
		request.Assessment = contracts.Adverse
		c.page.none = "No adverse finding matches. With the assessment constructive, this tool lists what went well."
	}
	var all []*contracts.Assertion
	for finding, err := range findings.List(ctx, c.conn, request) {
		if err != nil {
			return err
		}
		all = append(all, finding)
	}
	if len(all) > 0 {
		c.page.add("counts", func() { c.page.printer.FindingCounts(all) })
	}
	for _, finding := range render.SortedFindings(all) {
		c.page.addRow(finding.ID, func() { c.page.printer.Finding(finding) })
	}
	return nil
}

func totals(ctx context.Context, c *call) error {
	request := query.ReportRequest{Filter: c.filter, Zone: c.zone}
	for key := range strings.SplitSeq(cmp.Or(strings.Join(c.By, ","), "harness"), ",") {
		request.By = append(request.By, strings.TrimSpace(key))
	}
	r, err := report.Ask(ctx, c.conn, request)
	switch {
	case err != nil:
		return err
	case r.Total.Attempts > 0:
		c.page.addLines(func() { c.page.printer.Report(r, 0) })
	case r.OfCalls():
		c.page.none = "No call has a value for each of those keys. The key tool groups all calls."
	default:
		c.page.none = c.noSessions()
	}
	return nil
}
