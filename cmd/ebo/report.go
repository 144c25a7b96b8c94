package main

import (
	"cmp"
	"context"
	"errors"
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
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Totals, cost and findings, by any key",
		Long: "Give totals and rates for each group of attempts.\n\nGroup by a label, or by: " + strings.Join(projectors.GroupKeys(), ", ") + ".\n" +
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
			if *format == "html" {
				return share.WriteHTMLReport(ctx, conn, request, a.out)
			}
			r, err := report.Ask(ctx, conn, request)
			if err != nil {
				return err
			}
			return a.writeReport(r, *format, request.Filter)
		}),
	}
	cmd.Flags().StringSliceVar(&request.By, "by", []string{"harness"}, "the `keys` to group by, separated by commas")
	completeFlag(cmd, "by", projectors.GroupKeys())
	format = a.formatFlag(cmd, "table", "json", "csv", "markdown", "html")
	cmd.Flags().StringVar(&request.Zone, "tz", "", "the time `zone` that days, --since and --until are in, such as Europe/Paris (default: yours)")
	attemptPolicyFlag(cmd, &request.Attempts)
	filterFlags(cmd, &request.Filter)
	return cmd
}

func (a *app) writeReport(r *report.Report, format string, filter contracts.Filter) error {
	switch format {
	case "csv":
		return render.ReportCSV(a.out, r)
	case "markdown":
		render.ReportMarkdown(a.out, r)
		return nil
	}
	return emit(a, r, func(r *report.Report) {
		switch {
		case r.Total.Attempts > 0:
			a.print.Report(r)
		case r.OfCalls():
			a.print.Say("No call has a value for each of: %s. For all calls: %s", render.Line(strings.Join(r.By, ", ")), a.print.Command("report --by tool"))
		default:
			a.print.Say("%s", a.noAttemptsHint(filter))
		}
	})
}
