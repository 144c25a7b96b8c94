package main

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/aggregate"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/aggregation"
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
			if len(args) == 1 && request.Measure == "" || len(args) == 2 && request.Measure != "" && args[0] != "" && args[1] != "" {
				return nil
			}
			return contracts.Usagef("check takes a REQUEST file, or two attempts and --measure")
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.checkRequest(cmd, args[0])
			}
			return a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
				request.Attempts = [2]string(args)
				checked, err := streams.One(ctx, conn, query.CheckEligibility, request)
				if err != nil {
					return err
				}
				return errors.Join(emit(a, checked, func(c *query.EligibilityResult) { a.print.Eligibility(c.Status, c.Candidates, c.Reasons) }), refusal(checked.Status))
			})(cmd, args)
		},
	}
	measureFlags(check, &request.Measure, &request.Evaluator, &request.Proposed)
	cmd := parentCommand("comparison", "Check whether two things may be compared")
	cmd.AddCommand(check)
	return cmd
}

func refusal(status contracts.Eligibility) error {
	if status == contracts.Ineligible {
		return errors.New("the comparison is unsupported")
	}
	return nil
}

func (a *app) checkRequest(cmd *cobra.Command, path string) error {
	schema, err := aggregation.SchemaOf(path)
	if err != nil {
		return err
	}
	if schema != aggregation.RequestSchema {
		report, err := aggregation.Check(path)
		if err != nil {
			return err
		}
		return errors.Join(emit(a, report, func(r *aggregation.Report) { a.print.Eligibility(r.Status, r.Candidates, r.Reasons) }), refusal(report.Status))
	}
	plan, err := aggregation.Load(path)
	if err != nil {
		return err
	}
	if len(plan.Request.Comparisons) == 0 {
		return errors.New(path + " has no comparisons to check")
	}
	d, err := a.aggregate(cmd, path, plan)
	if err != nil {
		return err
	}
	var refused error
	for _, c := range d.Comparisons {
		if refused == nil {
			refused = refusal(c.Eligibility)
		}
	}
	return errors.Join(emitEach(a, rowsOf(d.Comparisons), func(c *aggregate.NamedComparison) { a.print.Gated(c) }, ""), refused)
}
