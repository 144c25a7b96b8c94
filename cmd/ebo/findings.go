package main

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/findings"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/cmd/internal/tabular"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

type findingsOptions struct {
	findings.Request
	rules bool
	table *tableOptions
}

func findingsCommand(a *app) *cobra.Command {
	var o findingsOptions
	list := a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
		o.Filter.Attempt = firstArg(args)
		return a.emitFindings(ctx, conn, o)
	})
	cmd := &cobra.Command{
		Use:     "findings [ATTEMPT]",
		Aliases: []string{"assertions"},
		Short:   "What agents did wrong and right, with the evidence (also: assertions)",
		Example: "  ebo findings --since 7d\n  ebo findings --finding contradicted-claim --limit 20\n  ebo findings --assessment constructive",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !o.rules:
				return list(cmd, args)
			case o.table.enabled():
				return contracts.Usagef("--rules has no --format csv or parquet; use --json")
			case len(args) > 0 || o.Filter.Narrows() || o.Review != "" || o.Assessment != "":
				return contracts.Usagef("--rules describes all rules, and takes no attempt or filter")
			}
			return emitTable(a, rowsOf(projectors.Rules()), a.print.Rules, "")
		},
	}
	cmd.Flags().BoolVar(&o.rules, "rules", false, "describe the rules instead")
	choiceFlag(cmd, &o.Review, "review", "only findings in this `state` of review, such as proposed or disputed",
		append(contracts.Decisions(), contracts.ReviewProposed, contracts.ReviewDisputed))
	choiceFlag(cmd, &o.Assessment, "assessment", "only those with this `assessment`, such as adverse or constructive", contracts.Assessments())
	limitFlag(cmd, &a.limit,
		fmt.Sprintf("list at most `N` (default: the newest %d, and all of one attempt or with --json)", render.DefaultFindingLimit))
	o.table = a.tableFlags(cmd)
	filterFlags(cmd, &o.Filter)
	return cmd
}

func (a *app) emitFindings(ctx context.Context, conn *nats.Conn, o findingsOptions) error {
	none := "No findings. " + a.print.Command("report") + " says which rules could be applied."
	rows := findings.List(ctx, conn, o.Request)
	if o.Review != "" {
		none = "No finding is " + o.Review + "."
	}
	if o.Assessment != "" {
		none = "No " + string(o.Assessment) + " finding matches."
	}
	if o.table.enabled() {
		return writeTable(a, o.table, tabular.Assertions(), rows)
	}
	narrowed := o.Filter.Attempt != "" || len(o.Filter.Findings) > 0 || o.Review != "" || o.Assessment != ""
	listing := render.FindingOptions{Limit: a.limit, Constructive: narrowed}
	if a.limit == 0 && o.Filter.Attempt == "" {
		listing.Limit = render.DefaultFindingLimit
	}
	if !a.json {
		a.limit = 0 // The listing counts all rows, and shows the newest.
	}
	return emitTable(a, rows, func(all []*contracts.Assertion) { a.print.Findings(all, listing) }, none)
}
