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

type findingsOptions struct {
	filter     contracts.Filter
	rules      bool
	review     string
	assessment contracts.Assessment
	limit      int
	table      *tableOptions
}

func findingsCommand(a *app) *cobra.Command {
	var o findingsOptions
	list := a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
		o.filter.Attempt = firstArg(args)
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
			case len(args) > 0 || o.filter.Narrows() || o.review != "" || o.assessment != "" || o.limit != 0:
				return contracts.Usagef("--rules describes all rules, and takes no attempt or filter")
			}
			return emitTable(a, rowsOf(projectors.Rules()), a.print.Rules, "")
		},
	}
	cmd.Flags().BoolVar(&o.rules, "rules", false, "describe the rules instead")
	choiceFlag(cmd, &o.review, "review", "only assertions in this `state` of review, such as proposed or disputed",
		append(contracts.Decisions(), contracts.ReviewProposed, contracts.ReviewDisputed))
	choiceFlag(cmd, &o.assessment, "assessment", "only those with this `assessment`, such as adverse or constructive", contracts.Assessments())
	cmd.Flags().IntVar(&o.limit, "limit", 0,
		fmt.Sprintf("list at most this `many` (default: the newest %d, and all of one attempt or with --json)", render.DefaultFindingLimit))
	o.table = a.tableFlags(cmd)
	filterFlags(cmd, &o.filter)
	return cmd
}

func (a *app) emitFindings(ctx context.Context, conn *nats.Conn, o findingsOptions) error {
	if o.limit < 0 {
		return contracts.Usagef("--limit cannot be negative")
	}
	none := "No findings. " + a.print.Command("report") + " shows how many turns each rule could have flagged."
	rows := listFindings(ctx, conn, o.filter)
	if o.review != "" {
		rows = filterRows(rows, func(row *contracts.Assertion) bool { return row.Review == o.review })
		none = "No assertion is " + o.review + "."
	}
	if o.assessment != "" {
		rows = filterRows(rows, func(row *contracts.Assertion) bool { return row.Assessment == o.assessment })
		none = "No " + string(o.assessment) + " finding matches."
	}
	if o.limit > 0 && (o.table.enabled() || a.json) {
		rows = limitRows(rows, o.limit)
	}
	if o.table.enabled() {
		return writeTable(a, o.table, tabular.Assertions(), rows)
	}
	narrowed := o.filter.Attempt != "" || len(o.filter.Findings) > 0 || o.review != "" || o.assessment != ""
	listing := render.FindingOptions{Limit: o.limit, Constructive: narrowed}
	if o.limit == 0 && o.filter.Attempt == "" {
		listing.Limit = render.DefaultFindingLimit
	}
	return emitTable(a, rows, func(all []*contracts.Assertion) { a.print.Findings(all, listing) }, none)
}

// listFindings asks for the assertions that pass a filter. For the node, a rule in a filter selects the attempts that
// the rule flags now, which leaves out its withdrawn findings. So if the filter names one rule, its findings are selected here.
func listFindings(ctx context.Context, conn *nats.Conn, filter contracts.Filter) iter.Seq2[*contracts.Assertion, error] {
	isOnlyRule := func(rule contracts.Rule) bool { return slices.Equal(filter.Findings, []string{rule.ID}) }
	if !slices.ContainsFunc(projectors.Rules(), isOnlyRule) {
		return streams.Ask(ctx, conn, query.Assertions, filter)
	}
	rule := filter.Findings[0]
	filter.Findings = nil
	return filterRows(streams.Ask(ctx, conn, query.Assertions, filter), func(row *contracts.Assertion) bool { return row.Rule == rule })
}
