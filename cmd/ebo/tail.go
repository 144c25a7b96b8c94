package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

func tailCommand(a *app) *cobra.Command {
	var (
		request  query.TailRequest
		findings bool
	)
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Print events or findings as they happen",
		Long: "Print events as they reach the log. With --since, print the stored ones first. Nothing is\n" +
			"missed or repeated, also if the node restarts. To feed the log, run 'ebo import --follow'.",
		Example: "  ebo tail --family tool\n  ebo tail --findings --since 1h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if findings {
				return printTail(cmd.Context(), a, "findings", a.print.Finding, &streams.FeedReader[*contracts.Assertion]{
					Query: query.TailAssertions, Request: request, ID: func(x *contracts.Assertion) string { return x.ID },
					State: func(x *contracts.Assertion) string { return fmt.Sprint(x.Review, x.Stale) },
				})
			}
			return printTail(cmd.Context(), a, "events", (&render.EventList{Printer: a.print}).Add,
				&streams.FeedReader[*contracts.Event]{Query: query.TailEvents, Request: request, ID: func(e *contracts.Event) string { return e.ID }})
		},
	}
	choiceFlag(cmd, &request.Harness, "harness", "only this `harness`: "+strings.Join(harness.Names()[:3], ", ")+", …", harness.Names())
	familyFlag(cmd, &request.Family)
	cmd.Flags().StringVar(&request.Attempt, "attempt", "", "only the attempt with this `id`")
	timeFlag(cmd, &request.Since, "since", "start with what is stored from this `time` on: 2026-01-05T10:00, today, 10m")
	cmd.Flags().BoolVar(&findings, "findings", false, "print findings instead of events")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if findings && request.Family != "" {
			return contracts.Usagef("findings have no family; leave out --family or --findings")
		}
		return nil
	}
	return cmd
}

// printTail prints the items of a live feed until it is interrupted.
func printTail[T any](ctx context.Context, a *app, what string, printText func(T), tail *streams.FeedReader[T]) error {
	conn, err := a.target.Connect(ctx, streams.Analyst)
	if err != nil {
		return err
	}
	return a.runReconnecting(ctx, conn, streams.Analyst, func(conn *nats.Conn) error {
		return tail.Read(ctx, conn, func() { a.warn.Say("listening for %s; Ctrl-C ends it", what) },
			func(item T) error { return errors.Join(emit(a, item, printText), a.out.Flush()) })
	})
}
