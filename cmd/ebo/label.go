package main

import (
	"context"
	"errors"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/labelling"
	"github.com/ebo/ebo/producers/label"
	"github.com/ebo/ebo/streams"
)

func labelCommand(a *app) *cobra.Command {
	var request labelling.Request
	cmd := &cobra.Command{
		Use:   "label [ATTEMPT…] [KEY=VALUE…]",
		Short: "Give attempts a task, trial, condition, verdict or any other label",
		Long: "Label the attempts that are named, those that pass the filters, or those that a file's rows name.\n" +
			"task, condition, trial, model and verified fill those fields, and KEY= removes a label.\n\n" +
			"The file is a CSV or JSON table with a column attempt, session or task, or a SWE-bench report.",
		Example: "  ebo label 4HZ1 task=parser trial=1 verified=true\n  ebo label --since 2026-03-01 --where project=shop condition=new-prompt\n" +
			"  ebo label --from results.csv\n  ebo label --from report.json --where model=some-model",
		PreRunE: func(_ *cobra.Command, args []string) error {
			request.On = trimAll(request.On)
			return request.Parse(args, os.Stdin)
		},
		RunE: a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			plan, err := request.Apply(ctx, conn)
			if err != nil {
				return err
			}
			return a.emitLabelPlan(plan, request.DryRun)
		}),
	}
	cmd.Flags().StringVar(&request.From, "from", "", "read labels from this `file`, or from standard input (-)")
	cmd.Flags().StringSliceVar(&request.On, "on", nil,
		"the `columns` that say which attempt a row is about (default: its id or session, else task, condition and trial)")
	cmd.Flags().BoolVar(&request.All, "all", false, "label every attempt")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "say what would change, and change nothing")
	filterFlags(cmd, &request.Filter)
	return cmd
}

func (a *app) emitLabelPlan(plan *label.Plan, dryRun bool) error {
	a.warn.LabelWarnings(plan)
	if err := emit(a, plan, func(plan *label.Plan) { a.print.LabelResult(plan, dryRun) }); err != nil {
		return err
	}
	if plan.Attempts == 0 {
		return errors.New("no attempt was labelled; 'ebo attempts' lists them")
	}
	return nil
}
