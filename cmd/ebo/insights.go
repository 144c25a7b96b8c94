package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// defaultInsightLimit is how many insights are listed for people.
const defaultInsightLimit = 10

func insightsCommand(a *app) *cobra.Command {
	var request query.InsightsRequest
	cmd := &cobra.Command{
		Use:   "insights [ID]",
		Short: "What keeps happening, and what to change",
		Long: "List what recurs across attempts, the most important first: failures, requests for permission, places where people\n" +
			"stepped in, and where the money went. With an ID, show that insight in full, or say that the selected attempts do not have it.",
		Example: "  ebo insights --since 30d\n  ebo insights --where repository=shop --limit 20\n  ebo insights 3F9KQ2M7 --since 2026-01-05",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.ID = firstArg(args)
			return a.emitInsights(ctx, conn, request)
		}),
	}
	limitFlag(cmd, &request.Limit, fmt.Sprintf("list at most `N` (default: %d, and all with --json)", defaultInsightLimit))
	filterFlags(cmd, &request.Filter)
	return cmd
}

func (a *app) emitInsights(ctx context.Context, conn *nats.Conn, request query.InsightsRequest) error {
	if a.json || request.ID != "" {
		return emitEach(a, streams.Ask(ctx, conn, query.Insights, request), a.print.Insight, "")
	}
	limit := cmp.Or(request.Limit, defaultInsightLimit)
	request.Limit = limit + 1 // to learn whether there are more
	rows, err := streams.All(ctx, conn, query.Insights, request)
	if err != nil {
		return err
	}
	if len(rows) > 0 {
		a.print.Insights(rows[:min(len(rows), limit)], len(rows) > limit)
		return nil
	}
	page, err := streams.One(ctx, conn, query.AttemptList, query.AttemptListRequest{Filter: request.Filter, Limit: 1})
	switch {
	case err != nil:
		return err
	case page.Total == 0:
		a.print.Say("%s", a.noAttemptsHint(request.Filter))
	default:
		a.print.Say("Nothing recurs in %s. An insight needs the same thing three times, in two attempts or more (three, from 50 on).\n"+
			"Attempts from bundles do not count. %s shows what happened in single ones.", render.Count(page.Total, "attempt"), a.print.Command("findings"))
	}
	return nil
}
