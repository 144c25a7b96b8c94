package main

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/aggregate"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func comparisonCommand(a *app) *cobra.Command {
	var request query.EligibilityRequest
	check := &cobra.Command{
		Use:   "check REQUEST | ATTEMPT ATTEMPT",
		Short: "Say whether a comparison is supported; exit 1 if it is not",
		Long: "Put two attempts, the candidates of a comparison request, or each comparison of an aggregation request\n" +
			"through the eligibility gate. It answers supported, qualified-with-caveats or unsupported.",
		Example: "  ebo comparison check 4HZ1 7KD2 --measure output_tokens\n  ebo comparison check pair.request.json --json > pair.report.json",
		Args: func(_ *cobra.Command, args []string) error {
			oneFile := len(args) == 1 && request.Measure == ""
			twoAttempts := len(args) == 2 && request.Measure != "" && args[0] != "" && args[1] != ""
			if oneFile || twoAttempts {
				return nil
			}
			return contracts.Usagef("check takes a REQUEST file, or two attempts and --measure")
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.checkRequest(cmd.Context(), args[0])
			}
			return a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
				request.Attempts = [2]string(args)
				checked, err := streams.One(ctx, conn, query.CheckEligibility, request)
				if err != nil {
					return err
				}
				err = emit(a, checked, func(c *query.EligibilityResult) { a.print.Eligibility(c.Status, c.Candidates, c.Reasons) })
				return errors.Join(err, errIfIneligible(checked.Status))
			})(cmd, args)
		},
	}
	measureFlags(check, &request.Measure, &request.Evaluator, &request.Proposed)
	cmd := parentCommand("comparison", "Check whether the two sides of a comparison request may be compared")
	cmd.AddCommand(check)
	return cmd
}

func errIfIneligible(status contracts.Eligibility) error {
	if status == contracts.Ineligible {
		return errors.New("the comparison is unsupported")
	}
	return nil
}

func (a *app) checkRequest(ctx context.Context, path string) error {
	schema, err := aggregate.SchemaOf(path)
	if err != nil {
		return err
	}
	if schema != query.AggregateRequestSchema {
		report, err := aggregate.CheckComparison(path)
		if err != nil {
			return err
		}
		err = emit(a, report, func(r *aggregate.ComparisonReport) { a.print.Eligibility(r.Status, r.Candidates, r.Reasons) })
		return errors.Join(err, errIfIneligible(report.Status))
	}
	plan, err := aggregate.Load(path)
	if err != nil {
		return err
	}
	if len(plan.Request.Comparisons) == 0 {
		return errors.New(path + " has no comparisons to check")
	}
	d, err := a.aggregateBuilder().Build(ctx, plan)
	if err != nil {
		return err
	}
	var refused error
	for _, c := range d.Comparisons {
		if refused == nil {
			refused = errIfIneligible(c.Eligibility)
		}
	}
	return errors.Join(emitEach(a, rowsOf(d.Comparisons), a.print.PairEligibility, ""), refused)
}
