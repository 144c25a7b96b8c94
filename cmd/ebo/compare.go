package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

func compareCommand(a *app) *cobra.Command {
	var (
		request = query.CompareRequest{Left: map[string][]string{}, Right: map[string][]string{}}
		format  *string
	)
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "How two models, versions, prompts or periods differ",
		Long: "Compare two sides in the usual measures, as rates for each turn or call, or in one --measure.\n" +
			"With --match-by, only attempts that have a counterpart count, and distinct trials of a task are averaged.\n" +
			"Without it, all attempts of one side are compared with all of the other.\n\n" +
			"A measure is verified, completed, infrastructure_failure, an observation such as tool_calls,\n" +
			"a finding such as unverified-claim, or rubric:ID for the share that a judge found adverse.",
		Example: "  ebo compare --left 'version<2.1' --right 'version>=2.1' --where harness=claude\n" +
			"  ebo compare --left model=a --right model=b --match-by task --measure verified\n" +
			"  ebo compare --split-at 2026-03-01 --measure unverified-claim --where repository=shop",
		Args: cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			const textLimit = 10
			request.MatchBy = trimAll(request.MatchBy)
			if request.Measure == "" {
				return a.compareRates(ctx, conn, request, *format)
			}
			if !a.json && request.Limit == 0 {
				request.Limit = textLimit
			}
			result, err := streams.One(ctx, conn, query.Compare, request)
			if err != nil {
				return err
			}
			if *format == "markdown" {
				return emit(a, result, a.print.ComparisonMarkdown)
			}
			return emit(a, result, a.print.Comparison)
		}),
	}
	for name, side := range map[string]map[string][]string{"left": request.Left, "right": request.Right} {
		conditionFlag(cmd, &request.Filter, side, name, "the "+name+" side has this `KEY=VALUE`, or any other condition of --where (repeatable)")
	}
	flags := cmd.Flags()
	timeFlag(cmd, &request.SplitAt, "split-at", "put what started before this `time` on the left, and the rest on the right")
	flags.StringSliceVar(&request.MatchBy, "match-by", nil, "the `keys` that a pair shares, such as task or task,trial")
	completeFlag(cmd, "match-by", projectors.Fields())
	measureFlags(cmd, &request.Measure, &request.Evaluator, &request.Proposed)
	attemptPolicyFlag(cmd, &request.Attempts)
	flags.IntVar(&request.Recurrence, "recurrence", query.DefaultRecurrence, "with fewer differing `pairs` than this, the claim in JSON is case-study")
	flags.Uint64Var(&request.Seed, "seed", 0, "the `number` that seeds the random draws behind an interval")
	limitFlag(cmd, &request.Limit, "list at most this `many` pairs that differ, and attempts that were left out (default: 10, and all with --json)")
	format = a.formatFlag(cmd, "table", "json", "markdown")
	filterFlags(cmd, &request.Filter)
	return cmd
}

func (a *app) compareRates(ctx context.Context, conn *nats.Conn, request query.CompareRequest, format string) error {
	result, err := streams.One(ctx, conn, query.CompareRates, request)
	if err != nil {
		return err
	}
	if format == "markdown" {
		return emit(a, result, a.print.RateComparisonMarkdown)
	}
	return emit(a, result, a.print.RateComparison)
}

func measureFlags(cmd *cobra.Command, measure, evaluator *string, proposed *bool) {
	cmd.Flags().StringVar(measure, "measure", "", "the `measure` to compare")
	completeFlag(cmd, "measure", projectors.Measures())
	cmd.Flags().StringVar(evaluator, "evaluator", "", "for a rubric with several, a part of the evaluator's `id` or the rubric's version")
	cmd.Flags().BoolVar(proposed, "proposed", false, "for a rubric, also count proposals that nobody has reviewed")
}
