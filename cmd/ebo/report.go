package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/app/share"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

func reportCommand(a *app) *cobra.Command {
	var (
		request query.ReportRequest
		format  *string
		full    bool
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "What it all cost and how it went, by repository, model, week or other key",
		Long: "Give the cost, the failed calls and the findings of each group of attempts, on one screen.\n\n" +
			"Group by a label, or by: " + strings.Join(projectors.GroupKeys(), ", ") + ".\n" +
			"With day, week, month, model, subagent, tool, server (MCP) or skill, one attempt may lie in several groups.",
		Example: "  ebo report --by day --since 7d\n  ebo report --by repository,month\n" +
			"  ebo report --by condition --where study=parser-fix --attempts latest\n  ebo report --by tool --where harness=codex --format csv\n" +
			"  ebo report --since 30d --format html > report.html",
		Args: func(cmd *cobra.Command, args []string) error {
			request.Zone = cmp.Or(request.Zone, localZone())
			return errors.Join(cobra.NoArgs(cmd, args), reparseTimeFlags(cmd, request.Zone))
		},
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			request.By = trimAll(request.By)
			if *format == "html" && a.limit > 0 {
				return contracts.Usagef("--format html has all groups, and takes no --limit")
			}
			if *format == "html" {
				return share.WriteHTMLReport(ctx, conn, request, a.out)
			}
			r, err := report.Ask(ctx, conn, request)
			if err != nil {
				return err
			}
			return a.writeReport(r, *format, full, request.Filter)
		}),
	}
	cmd.Flags().StringSliceVar(&request.By, "by", []string{"harness"}, "the `keys` to group by, separated by commas")
	completeFlag(cmd, "by", projectors.GroupKeys())
	format = a.formatFlag(cmd, "table", "json", "csv", "markdown", "html")
	cmd.Flags().StringVar(&request.Zone, "tz", "", "the time `zone` that days, --since and --until are in, such as Europe/Paris (default: yours)")
	cmd.Flags().BoolVar(&full, "full", false, "add the cost by kind of token, the tokens, each group's findings, intervals, and every gap")
	limitFlag(cmd, &a.limit, fmt.Sprintf("list at most `N` groups (default: %d, and all with --full or another format)", render.DefaultGroupLimit))
	attemptPolicyFlag(cmd, &request.Attempts)
	filterFlags(cmd, &request.Filter)
	return cmd
}

func (a *app) writeReport(r *report.Report, format string, full bool, filter contracts.Filter) error {
	// The terminal's tables have an order of their own, and apply the limit to that.
	if a.json || format == "csv" || format == "markdown" {
		r.Limit(a.limit)
	}
	switch format {
	case "csv":
		return render.ReportCSV(a.out, r)
	case "markdown":
		render.ReportMarkdown(a.out, r)
		return nil
	}
	return emit(a, r, func(r *report.Report) {
		switch {
		case r.Total.Attempts > 0 && full:
			a.print.Report(r, a.limit)
		case r.Total.Attempts > 0:
			a.print.BriefReport(r, cmp.Or(a.limit, render.DefaultGroupLimit))
		case r.OfCalls():
			a.print.Say("No call has a value for each of: %s. For all calls: %s", render.Line(strings.Join(r.By, ", ")), a.print.Command("report --by tool"))
		default:
			a.print.Say("%s", a.noAttemptsHint(filter))
		}
	})
}
