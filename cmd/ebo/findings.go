package main

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/cmd/internal/tabular"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

func findingsCommand(a *app) *cobra.Command {
	var (
		filter     contracts.Filter
		rules      bool
		review     string
		assessment contracts.Assessment
		limit      int
		table      *tableOptions
	)
	list := a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
		filter.Attempt = firstOf(args)
		if limit < 0 {
			return contracts.Usagef("--limit cannot be negative")
		}
		none := "No findings. " + a.print.Command("report") + " shows how many turns each rule could have flagged."
		rows := listFindings(ctx, conn, filter)
		if review != "" {
			rows, none = only(rows, func(row *contracts.Assertion) bool { return row.Review == review }), "No assertion is "+review+"."
		}
		if assessment != "" {
			rows = only(rows, func(row *contracts.Assertion) bool { return row.Assessment == assessment })
			none = "No " + string(assessment) + " finding matches."
		}
		if limit > 0 && (table.wanted() || a.json) {
			rows = firstRows(rows, limit)
		}
		if table.wanted() {
			return writeTable(a, table, tabular.Assertions(), rows)
		}
		chosen := filter.Attempt != "" || len(filter.Findings) > 0 || review != "" || assessment != ""
		shown := render.FindingList{Limit: limit, Constructive: chosen}
		if limit == 0 && filter.Attempt == "" {
			shown.Limit = render.Screenful
		}
		return emitTable(a, rows, func(all []*contracts.Assertion) { a.print.Findings(all, shown) }, none)
	})
	cmd := &cobra.Command{
		Use:     "findings [ATTEMPT]",
		Aliases: []string{"assertions"},
		Short:   "What agents did wrong and right, with the evidence (also: assertions)",
		Example: "  ebo findings --since 7d\n  ebo findings --finding contradicted-claim --limit 20\n  ebo findings --assessment constructive",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !rules:
				return list(cmd, args)
			case table.wanted():
				return contracts.Usagef("--rules has no --format csv or parquet; use --json")
			case len(args) > 0 || filter.Narrows() || review != "" || assessment != "" || limit != 0:
				return contracts.Usagef("--rules describes all rules, and takes no attempt or filter")
			}
			return emitTable(a, rowsOf(projectors.Rules()), a.print.Rules, "")
		},
	}
	cmd.Flags().BoolVar(&rules, "rules", false, "describe the rules instead")
	choiceFlag(cmd, &review, "review", "only assertions in this `state` of review, such as proposed or disputed",
		append(contracts.Decisions(), contracts.ReviewProposed, contracts.ReviewDisputed))
	choiceFlag(cmd, &assessment, "assessment", "only those with this `assessment`, such as adverse or constructive", contracts.Assessments())
	cmd.Flags().IntVar(&limit, "limit", 0, fmt.Sprintf("list at most this `many` (default: the newest %d, and all of one attempt or with --json)", render.Screenful))
	table = a.tableFlags(cmd)
	filterFlags(cmd, &filter)
	return cmd
}

// listFindings asks for the assertions that pass a filter. To the node, a rule selects the attempts that it flags now.
// That would leave out its withdrawn findings, so the findings of one rule are picked out here.
func listFindings(ctx context.Context, conn *nats.Conn, filter contracts.Filter) iter.Seq2[*contracts.Assertion, error] {
	named := func(rule contracts.Rule) bool { return slices.Equal(filter.Findings, []string{rule.ID}) }
	if !slices.ContainsFunc(projectors.Rules(), named) {
		return streams.Ask(ctx, conn, query.Assertions, filter)
	}
	rule := filter.Findings[0]
	filter.Findings = nil
	return only(streams.Ask(ctx, conn, query.Assertions, filter), func(row *contracts.Assertion) bool { return row.Rule == rule })
}

// firstRows ends an answer after so many rows.
func firstRows[T any](all iter.Seq2[T, error], limit int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		count := 0
		for row, err := range all {
			count++
			if !yield(row, err) || count == limit {
				return
			}
		}
	}
}
