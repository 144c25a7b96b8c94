package main

import (
	"context"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/settings"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func checksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checks",
		Short: "Teach ebo your own test, build and lint commands",
		Long: "List the commands that you have added to the test, build and lint commands that ebo knows.\n" +
			"A call counts as one if it starts with the same words. A change applies to all attempts, old ones too.",
		Example: "  ebo checks add test -- ./scripts/ci unit\n  ebo checks remove -- ./scripts/ci unit",
		Args:    cobra.NoArgs,
		RunE:    a.withConn(streams.Analyst, a.listChecks),
	}
	a.withLimit(cmd)
	kinds := []string{contracts.CheckTest, contracts.CheckBuild, contracts.CheckLint}
	cmd.AddCommand(&cobra.Command{
		Use: "add test|build|lint -- COMMAND…", Short: "Add a command", ValidArgs: kinds,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || !slices.Contains(kinds, args[0]) {
				return contracts.Usagef("say what kind of check it is, and then the command: ebo checks add test -- ./scripts/ci unit")
			}
			return nil
		},
		RunE: a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
			if err := settings.AddCheck(ctx, conn, args[0], args[1:]); err != nil {
				return err
			}
			return a.listChecks(ctx, conn, nil)
		}),
	}, &cobra.Command{
		Use: "remove -- COMMAND…", Short: "Remove a command", Args: cobra.MinimumNArgs(1),
		RunE: a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
			if err := settings.RemoveCheck(ctx, conn, args); err != nil {
				return err
			}
			return a.listChecks(ctx, conn, nil)
		}),
	})
	return cmd
}

func (a *app) listChecks(ctx context.Context, conn *nats.Conn, _ []string) error {
	return emitEach(a, streams.Ask(ctx, conn, query.Checks, struct{}{}), func(check contracts.CheckCommand) {
		a.print.Say("%-5s  %s", render.Line(check.Name), render.Line(strings.Join(check.Words, " ")))
	}, "You have added no commands to those that ebo knows. To add one: "+a.print.Command("checks add test -- ./scripts/ci unit"))
}
