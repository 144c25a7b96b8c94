package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/harnesses"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

func harnessesCommand(a *app) *cobra.Command {
	var (
		coverage    bool
		telemetryOf string
	)
	cmd := &cobra.Command{
		Use:   "harnesses",
		Short: "The agents that ebo can read, what each records, and where ebo looks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if telemetryOf != "" {
				if err := a.requireLocal(cmd); err != nil {
					return err
				}
				return a.printTelemetrySettings(harness.Named(telemetryOf).Harness())
			}
			if coverage {
				return a.withConn(streams.Analyst, a.listCoverage)(cmd, args)
			}
			return emitTable(a, rowsOf(harnesses.Survey()), a.print.Harnesses, "")
		},
	}
	cmd.Flags().BoolVar(&coverage, "coverage", false, "list the stored record types that ebo does not know, by harness version")
	choiceFlag(cmd, &telemetryOf, "telemetry", "print the settings that send this `harness`'s telemetry to 'ebo serve --otlp'", harnesses.WithTelemetry())
	cmd.MarkFlagsMutuallyExclusive("coverage", "telemetry")
	return a.withLimit(cmd)
}

func (a *app) listCoverage(ctx context.Context, conn *nats.Conn, _ []string) error {
	return emitTable(a, streams.Ask(ctx, conn, query.Coverage, struct{}{}), a.print.Coverage, "No stored record is of a type that ebo does not know.")
}
