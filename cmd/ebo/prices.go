package main

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/pricefile"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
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
		RunE: a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			table, err := streams.One(ctx, conn, query.Prices, struct{}{})
			if err != nil {
				return err
			}
			return emit(a, table, a.print.Prices)
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "set FILE",
		Short: "Use the prices in a file, for all attempts: your own, genai-prices' or LiteLLM's",
		Long: "A JSON or YAML file like what 'ebo prices --json' prints replaces the table in use. A published table, that of\n" +
			"Pydantic's genai-prices or of LiteLLM, brings it up to date, and what the published one lacks is kept.",
		Example: "  curl -fsSLO https://raw.githubusercontent.com/pydantic/genai-prices/main/prices/new_data/v2/data.json\n  ebo prices set data.json",
		Args:    needs("a FILE like what 'ebo prices --json' prints, or the table of genai-prices or LiteLLM"),
		RunE: a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
			return a.setPrices(ctx, conn, args[0])
		}),
	}, &cobra.Command{
		Use:   "reset",
		Short: "Go back to the built-in table",
		Args:  cobra.NoArgs,
		RunE: a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			return a.usePrices(ctx, conn, prices.Builtin())
		}),
	})
	return cmd
}

func (a *app) setPrices(ctx context.Context, conn *nats.Conn, path string) error {
	file, err := pricefile.Load(path)
	if err != nil {
		return err
	}
	if file.Published == nil {
		return a.usePrices(ctx, conn, file.Table)
	}
	inUse, err := streams.One(ctx, conn, query.Prices, struct{}{})
	if err != nil {
		return err
	}
	today := time.Now().UTC().Format(time.DateOnly)
	table, err := inUse.Update(file.Published, today)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := a.usePrices(ctx, conn, table); err != nil || a.json {
		return err
	}
	a.print.PublishedPrices(table, file.Published, today)
	return nil
}

func (a *app) usePrices(ctx context.Context, conn *nats.Conn, table *prices.Table) error {
	stored, err := table.Fact()
	if err != nil {
		return err
	}
	if err := decide(ctx, conn, prices.FactTable, func(*streams.Message) (*prices.Fact, error) { return &stored, nil }); err != nil {
		return err
	}
	return emit(a, table, func(*prices.Table) {
		a.print.Say("Estimates now use the table of %s, with %s.", render.Line(table.Date), render.Count(len(table.Models), "model"))
	})
}

// decide appends a fact that holds for every attempt.
func decide[T any](ctx context.Context, conn *nats.Conn, kind fact.Kind[T], next func(last *streams.Message) (*T, error)) error {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return err
	}
	return streams.Decide(ctx, log, kind, contracts.GlobalKey, next)
}
