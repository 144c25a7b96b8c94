package main

import (
	"cmp"
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/settings"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func pricesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prices",
		Short:   "Show or replace the price table behind cost estimates",
		Example: "  ebo prices --json > prices.json\n  ebo prices set prices.json",
		Args:    cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			table, err := streams.One(ctx, conn, query.Prices, struct{}{})
			if err != nil {
				return err
			}
			total := len(table.Models)
			table.Models = table.Models[:min(cmp.Or(a.limit, total), total)]
			return emit(a, table, func(table *prices.Table) { a.print.Prices(table, total) })
		}),
	}
	limitFlag(cmd, &a.limit, "list only the first `N` models")
	cmd.AddCommand(&cobra.Command{
		Use:   "set FILE",
		Short: "Use the prices in a file, for all attempts: your own, genai-prices' or LiteLLM's",
		Long: "A JSON or YAML file like what 'ebo prices --json' prints replaces the table in use. A published table, that of\n" +
			"Pydantic's genai-prices or of LiteLLM, brings it up to date, and what the published one lacks is kept.",
		Example: "  curl -fsSLO https://raw.githubusercontent.com/pydantic/genai-prices/main/prices/new_data/v2/data.json\n  ebo prices set data.json",
		Args:    oneArg("a FILE like what 'ebo prices --json' prints, or the table of genai-prices or LiteLLM"),
		RunE: a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
			return a.emitPriceChange(settings.SetPrices(ctx, conn, args[0]))
		}),
	}, &cobra.Command{
		Use:   "reset",
		Short: "Go back to the built-in table",
		Args:  cobra.NoArgs,
		RunE: a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			return a.emitPriceChange(settings.ResetPrices(ctx, conn))
		}),
	})
	return cmd
}

// emitPriceChange prints the table that is now in use, unless the change failed.
func (a *app) emitPriceChange(change *settings.PriceChange, err error) error {
	if err != nil {
		return err
	}
	return emit(a, change.Table, func(table *prices.Table) {
		a.print.Say("Estimates now use the table of %s, with %s.", render.Line(table.Date), render.Count(len(table.Models), "model"))
		if change.Published != nil {
			a.print.PublishedPrices(table, change.Published, change.Day)
		}
	})
}
