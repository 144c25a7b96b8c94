package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/tabular"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/streams"
)

func findingsCommand(a *app) *cobra.Command {
	var (
		filter contracts.Filter
		rules  bool
		review string
		table  *tableOptions
	)
	list := a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
		filter.Attempt = firstOf(args)
		none := "No findings. " + a.print.Command("report") + " shows how many turns each rule could have flagged."
		rows := assertions.List.Ask(ctx, conn, filter)
		if review != "" {
			rows, none = only(rows, func(row *contracts.Assertion) bool { return row.Review == review }), "No assertion is "+review+"."
		}
		if table.wanted() {
			return writeTable(a, table, tabular.Assertions(), rows)
		}
		return emitTable(a, rows, func(all []*contracts.Assertion) {
			for _, assertion := range all {
				a.print.Finding(assertion)
			}
			a.print.AssertionTotals(all)
		}, none)
	})
	cmd := &cobra.Command{
		Use:     "findings [ATTEMPT]",
		Aliases: []string{"assertions"},
		Short:   "What agents did wrong and right, with the evidence (also: assertions)",
		Example: "  ebo findings --since 7d\n  ebo findings --finding contradicted-claim",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !rules:
				return list(cmd, args)
			case table.wanted():
				return contracts.Usagef("--rules has no --format csv or parquet; use --json")
			case len(args) > 0 || filter.Narrows() || review != "":
				return contracts.Usagef("--rules describes all rules, and takes no attempt or filter")
			}
			return emitTable(a, rowsOf(assertions.Rules()), a.print.Rules, "")
		},
	}
	cmd.Flags().BoolVar(&rules, "rules", false, "describe the rules instead")
	choiceFlag(cmd, &review, "review", "only assertions in this `state` of review, such as proposed or disputed",
		append(contracts.Decisions(), contracts.ReviewProposed, contracts.ReviewDisputed))
	table = a.tableFlags(cmd)
	filterFlags(cmd, &filter)
	return cmd
}
