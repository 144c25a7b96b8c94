package main

import (
	"context"
	"iter"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/cmd/internal/tabular"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func attemptsCommand(a *app) *cobra.Command {
	var (
		request query.AttemptListRequest
		table   *tableOptions
	)
	cmd := &cobra.Command{
		Use:   "attempts",
		Short: "List your sessions, each with its subagents",
		Example: "  ebo attempts --since yesterday\n  ebo attempts --where harness=claude --finding test-tampering\n" +
			"  ebo attempts --where commit=3f2a9c1\n  ebo attempts --where file=src/cart.go --where 'estimated_cost_usd>5'\n" +
			"  ebo attempts --sort -estimated_cost_usd --limit 10\n  ebo attempts --format parquet --out attempts.parquet",
		Args: cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			request.Sort, request.Descending = strings.CutPrefix(request.Sort, "-")
			request.Limit = a.limit
			if !a.json && !table.enabled() {
				request.Only = render.ListedObservations
			}
			// The first page names the columns of a table, so it is read before any row is written.
			next, stop := iter.Pull2(streams.Ask(ctx, conn, query.AttemptList, request))
			defer stop()
			first, err, _ := next()
			if err != nil {
				return err
			}
			if table.enabled() {
				return writeTable(a, table, tabular.Attempts(first.Labels, first.Extra), rowsOfPages(first, next))
			}
			list := &render.AttemptList{Printer: a.print}
			if err := emitEach(a, rowsOfPages(first, next), list.Add, a.noAttemptsHint(request.Filter)); err != nil {
				return err
			}
			list.Finish(first.Total)
			return nil
		}),
	}
	cmd.Flags().StringVar(&request.Sort, "sort", "started", "the `key` to sort by: a field, label or observation; with - before it, the greatest first")
	a.withLimit(cmd)
	table = a.tableFlags(cmd)
	filterFlags(cmd, &request.Filter)
	return cmd
}

// rowsOfPages yields the rows of a page, and then those of each page that next returns.
func rowsOfPages(page *query.AttemptPage, next func() (*query.AttemptPage, error, bool)) iter.Seq2[*contracts.Attempt, error] {
	return func(yield func(*contracts.Attempt, error) bool) {
		var err error
		for more := true; more; page, err, more = next() {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, row := range page.Rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}
