package main

import (
	"context"
	"errors"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/reviewing"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/streams"
)

func reviewCommand(a *app) *cobra.Command {
	var (
		scope    query.SampleScope
		reviewer string
	)
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Check findings and proposals, and measure how far to trust them",
		Long: "Go through the sample, evidence first. Each decision is stored at once, so you can leave and resume.\n" +
			"With --json, list the sample's items instead: all, or those that --reviewer has yet to decide.",
		Example: "  ebo review sample --size 60\n  ebo review --reviewer ana\n  ebo review calibration",
		Args:    cobra.NoArgs,
		RunE: a.withReviewClient(func(ctx context.Context, client review.Client, _ []string) error {
			queue, err := streams.All(ctx, client.Conn, query.ReviewQueue, scope)
			switch {
			case err != nil:
				return err
			case a.json:
				return emitEach(a, rowsOf(review.Pending(queue, reviewer)), nil, "")
			case len(queue) == 0:
				return errors.New("there is nothing to review; 'ebo review sample' draws a sample")
			}
			loop := reviewing.Loop{Client: client, In: os.Stdin, Printer: a.print, Flush: a.out.Flush}
			return loop.Run(ctx, queue, reviewer)
		}),
	}
	cmd.Flags().StringVar(&reviewer, "reviewer", "", "your `name`, which is asked for if left out")
	scopeFlags(cmd, &scope)
	limitFlag(cmd, &a.limit, "with --json, list only the first so `many`")
	cmd.AddCommand(sampleCommand(a), decisionCommand(a, false), decisionCommand(a, true), reviewExportCommand(a), reviewImportCommand(a), calibrationCommand(a))
	return cmd
}

// withReviewClient runs an action that records decisions.
func (a *app) withReviewClient(act func(context.Context, review.Client, []string) error) func(*cobra.Command, []string) error {
	return a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
		log, err := streams.Open(ctx, conn)
		if err != nil {
			return err
		}
		return act(ctx, review.Client{Conn: conn, Log: log}, args)
	})
}

func decisionCommand(a *app, adjudication bool) *cobra.Command {
	d := contracts.Decision{Adjudication: adjudication}
	var omitted review.Omitted
	cmd := &cobra.Command{
		Use:     "add ASSERTION",
		Short:   "Record one decision; it replaces the same reviewer's earlier one",
		Example: "  ebo review add 5K2M9XQ7TB --decision rejected --reviewer ana --note 'the user asked for it'",
		Args:    oneArg("the id of a finding or a proposal, which 'ebo findings' lists"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			omitted = review.Omitted{Note: !cmd.Flags().Changed("note"), Assessment: !cmd.Flags().Changed("assessment")}
			if d.Decision == "" || d.Reviewer == "" {
				return contracts.Usagef("give both --decision confirmed|rejected|insufficient-evidence and --reviewer NAME")
			}
			return nil
		},
		RunE: a.withReviewClient(func(ctx context.Context, client review.Client, args []string) error {
			d.Assertion = args[0]
			decided, err := client.Decide(ctx, d, omitted)
			if err != nil {
				return err
			}
			return emit(a, decided, a.print.Decision)
		}),
	}
	if adjudication {
		cmd.Use, cmd.Short = "adjudicate ASSERTION", "Settle an assertion on which reviewers disagree"
		cmd.Example = "  ebo assertions --review disputed\n  ebo review adjudicate 5K2M9XQ7TB --decision confirmed --reviewer lead"
	}
	choiceFlag(cmd, &d.Decision, "decision", "the `decision`: confirmed, rejected or insufficient-evidence", contracts.Decisions())
	cmd.Flags().StringVar(&d.Reviewer, "reviewer", "", "the `name` of who decides")
	cmd.Flags().StringVar(&d.Note, "note", "", "a `reason`, for later readers; '' clears an earlier one")
	choiceFlag(cmd, &d.Assessment, "assessment", "when rejecting a judge's proposal, the `assessment` that is right", contracts.Assessments())
	return cmd
}

func reviewExportCommand(a *app) *cobra.Command {
	var (
		scope    query.SampleScope
		reviewer string
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write decisions, and the sample's open items, as CSV",
		Long: "Write every decision, oldest first, and a row to fill in for each item of the sample that has none.\n" +
			"With --reviewer, write that person's worksheet: the whole sample, and nobody else's decisions.",
		Example: "  ebo review export --reviewer ana > ana.csv",
		Args:    cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			queue, err := streams.All(ctx, conn, query.ReviewQueue, scope)
			if err != nil {
				return err
			}
			rows, err := review.Client{Conn: conn}.Export(ctx, queue, reviewer, scope.Names)
			if err != nil || a.json {
				return errors.Join(err, emitEach(a, rowsOf(rows), nil, ""))
			}
			return review.WriteSheet(a.out, rows)
		}),
	}
	cmd.Flags().StringVar(&reviewer, "reviewer", "", "the `name` of who will fill it in")
	scopeFlags(cmd, &scope)
	return cmd
}

func reviewImportCommand(a *app) *cobra.Command {
	var reviewer string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Record the decisions in a CSV file: all of them, or none if a row is at fault",
		Args:  oneArg("a FILE like what 'ebo review export' prints, or - for standard input"),
		RunE: a.withReviewClient(func(ctx context.Context, client review.Client, args []string) (err error) {
			file := os.Stdin
			if args[0] != "-" {
				if file, err = os.Open(args[0]); err != nil {
					return err
				}
				defer func() { _ = file.Close() }()
			}
			counts, err := client.Import(ctx, args[0], file, reviewer)
			if err != nil {
				return err
			}
			return emit(a, counts, a.print.ReviewImport)
		}),
	}
	cmd.Flags().StringVar(&reviewer, "reviewer", "", "the `name` for rows that have none")
	return cmd
}
