package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/streams"
)

func showCommand(a *app) *cobra.Command {
	var format *string
	cmd := &cobra.Command{
		Use:   "show ATTEMPT",
		Short: "One attempt: its numbers, findings, timeline and sources",
		Long:  "Show one attempt. Name it by its id or its harness's session id, or by the start of either.",
		Args:  oneArg("an ATTEMPT, which 'ebo attempts' lists"),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			if *format == "atif" {
				return inspect.WriteTrajectory(ctx, conn, args[0], a.out)
			}
			overview, err := inspect.Summarize(ctx, conn, args[0])
			if err != nil {
				return err
			}
			detail, err := inspect.Expand(ctx, conn, overview)
			if err != nil {
				return err
			}
			return emit(a, detail, a.print.Attempt)
		}),
	}
	format = a.formatFlag(cmd, "table", "json", "atif")
	return cmd
}
