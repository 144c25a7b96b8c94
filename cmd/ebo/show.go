package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

func showCommand(a *app) *cobra.Command {
	var format *string
	cmd := &cobra.Command{
		Use:   "show ATTEMPT",
		Short: "One attempt: its numbers, findings, timeline and sources",
		Long:  "Show one attempt. Name it by its id or its harness's session id, or by the start of either.",
		Args:  needs("an ATTEMPT, which 'ebo attempts' lists"),
		RunE: a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			if *format == "atif" {
				return a.showTrajectory(ctx, conn, args[0])
			}
			detail, err := askDetail(ctx, conn, args[0])
			if err != nil {
				return err
			}
			return emit(a, detail, a.print.Show)
		}),
	}
	format = a.formatFlag(cmd, "table", "json", "atif")
	return cmd
}

func (a *app) showTrajectory(ctx context.Context, conn *nats.Conn, attempt string) error {
	shown, err := streams.One(ctx, conn, query.Attempt, attempt)
	if err != nil {
		return err
	}
	writer := harness.Named("atif").(contracts.Writer)
	return writer.Write(a.out, &shown.Attempt, streams.Ask(ctx, conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: shown.ID}}))
}

func askDetail(ctx context.Context, conn *nats.Conn, attempt string) (d *render.Detail, err error) {
	d = &render.Detail{}
	if d.AttemptDetail, err = streams.One(ctx, conn, query.Attempt, attempt); err != nil {
		return nil, err
	}
	d.Telemetry = arrived(d.Harness, d.Channels)
	for explained, err := range streams.Ask(ctx, conn, query.Observations, d.ID) {
		if err != nil {
			return nil, err
		}
		d.Explain(explained)
	}
	for launched, err := range streams.Ask(ctx, conn, query.StudyResult, d.ID) {
		if err != nil {
			return nil, err
		}
		d.Run = &launched.Attempt
	}
	only := contracts.Filter{Attempt: d.ID}
	if d.Assertions, err = streams.All(ctx, conn, query.Assertions, only); err != nil {
		return nil, err
	}
	if d.Sources, err = streams.All(ctx, conn, query.Sources, query.SourcesRequest{Attempt: d.ID}); err != nil {
		return nil, err
	}
	d.Timeline, err = streams.All(ctx, conn, query.Events, query.EventsRequest{Filter: only})
	return d, err
}
