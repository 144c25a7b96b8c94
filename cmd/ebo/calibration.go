package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/streams"
)

func authorFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "only", nil, "only the rule or rubric of this `name` (repeatable)")
}

func scopeFlags(cmd *cobra.Command, scope *query.SampleScope) {
	authorFlag(cmd, &scope.Names)
	cmd.Flags().StringVar(&scope.Sample, "sample", "", "the `id` of a sample to use, in place of the latest for each rule and rubric")
}

func sampleCommand(a *app) *cobra.Command {
	var request query.DrawRequest
	cmd := &cobra.Command{
		Use:   "sample",
		Short: "Draw a random sample to review, of attempts that were flagged and that were not",
		Long: "Draw a sample and store it. It takes the place of earlier ones for its rules and rubrics.\n" +
			"Decisions carry over, and a larger sample with the same seed keeps most of a smaller one.",
		Example: "  ebo review sample --only unverified-claim --size 40",
		Args:    cobra.NoArgs,
		RunE: a.withReviewClient(func(ctx context.Context, client review.Client, _ []string) error {
			sample, err := client.Draw(ctx, request)
			if err != nil {
				return err
			}
			return emit(a, sample, a.print.Sample)
		}),
	}
	cmd.Flags().IntVar(&request.Size, "size", 60, "the `number` of cases, each what one rule or judge made of one attempt")
	cmd.Flags().Uint64Var(&request.Seed, "seed", 1, "the `number` that decides the draw")
	authorFlag(cmd, &request.Names)
	filterFlags(cmd, &request.Filter)
	return cmd
}

func calibrationCommand(a *app) *cobra.Command {
	var scope query.SampleScope
	cmd := &cobra.Command{
		Use:   "calibration",
		Short: "How often each rule and judge is right, and how much it misses",
		Args:  cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			none := "No rule or judge has assessed an attempt. " + a.print.Command("attempts") + " lists what is stored."
			return emitTable(a, streams.Ask(ctx, conn, query.Calibrations, scope), a.print.Calibration, none)
		}),
	}
	scopeFlags(cmd, &scope)
	return a.withLimit(cmd)
}
