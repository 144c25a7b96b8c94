package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/label"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/streams"
)

type labelOptions struct {
	filter      contracts.Filter
	from        string
	on          []string
	all, dryRun bool
}

func labelCommand(a *app) *cobra.Command {
	var (
		o     labelOptions
		table *label.Table
	)
	cmd := &cobra.Command{
		Use:   "label [ATTEMPT…] [KEY=VALUE…]",
		Short: "Give attempts a task, trial, condition, verdict or any other label",
		Long: "Label the attempts that are named, those that pass the filters, or those that a file's rows name.\n" +
			"task, condition, trial, model and verified fill those fields, and KEY= removes a label.\n\n" +
			"The file is a CSV or JSON table with a column attempt, session or task, or a SWE-bench report.",
		Example: "  ebo label 4HZ1 task=parser trial=1 verified=true\n  ebo label --since 2026-03-01 --where project=shop condition=new-prompt\n" +
			"  ebo label --from results.csv\n  ebo label --from report.json --where model=some-model",
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			table, err = o.table(args)
			return err
		},
		RunE: a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			log, err := streams.Open(ctx, conn)
			if err != nil {
				return err
			}
			return a.label(ctx, label.Labeller{Log: log}, table, o)
		}),
	}
	cmd.Flags().StringVar(&o.from, "from", "", "read labels from this `file`, or from standard input (-)")
	cmd.Flags().StringSliceVar(&o.on, "on", nil, "the `columns` that say which attempt a row is about (default: its id or session, else task, condition and trial)")
	cmd.Flags().BoolVar(&o.all, "all", false, "label every attempt")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "say what would change, and change nothing")
	filterFlags(cmd, &o.filter)
	return cmd
}

// table returns the labels that the command line and its file give.
func (o *labelOptions) table(args []string) (table *label.Table, err error) {
	table = &label.Table{}
	labels := map[string]string{}
	for _, arg := range args {
		key, value, isLabel := strings.Cut(arg, "=")
		switch key = strings.TrimSpace(key); {
		case o.from == "" && isFile(arg):
			o.from = arg
		case !isLabel:
			table.Keys, table.Rows = []string{contracts.AttemptKey}, append(table.Rows, label.Row{Key: []string{arg}, Labels: labels})
		case key == "" || aggregates.Unlabelled(key):
			return nil, contracts.Usagef("%q cannot be the key of a label; choose another", key)
		default:
			if labels[key], err = label.Normalize(key, strings.TrimSpace(value)); err != nil {
				return nil, contracts.UsageError(err.Error())
			}
		}
	}
	switch {
	case o.from != "" && len(table.Rows) > 0:
		return nil, contracts.Usagef("give either attempts or a file, not both")
	case o.from != "":
		return o.read(labels)
	case len(o.on) > 0:
		return nil, contracts.Usagef("--on names columns of the file that --from gives")
	case len(labels) == 0:
		return nil, contracts.Usagef("give a label as KEY=VALUE, or a file with --from")
	case len(table.Rows) == 0 && !o.filter.Narrows() && !o.all:
		return nil, contracts.Usagef("say which attempts: by id, with a filter such as --where, or with --all")
	case len(table.Rows) == 0:
		table.Rows = []label.Row{{Labels: labels}}
	}
	return table, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir()
}

// read reads the file, and adds some labels to each of its rows.
func (o *labelOptions) read(labels map[string]string) (table *label.Table, err error) {
	file := os.Stdin
	if o.from != "-" {
		if file, err = os.Open(o.from); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	if table, err = (label.Reader{On: trimmed(o.on), Reserved: aggregates.Unlabelled}).Read(o.from, file); err != nil {
		return nil, err
	}
	given := false
	for _, row := range table.Rows {
		maps.Copy(row.Labels, labels)
		given = given || len(row.Labels) > 0
	}
	if !given {
		return nil, fmt.Errorf("%s: no row has a label beside %s, which names its attempt; add a column, or KEY=VALUE for all rows", o.from, strings.Join(table.Keys, ", "))
	}
	return table, nil
}

func (a *app) label(ctx context.Context, labeller label.Labeller, table *label.Table, o labelOptions) error {
	plan, err := labeller.Plan(ctx, table, o.filter)
	if err != nil {
		return err
	}
	if problems := plan.Problems(); o.from == "" && len(problems) > 0 {
		return fmt.Errorf("%s %s, so nothing was labelled; 'ebo attempts' lists them", problems[0].Key, problems[0].Reason)
	}
	if !o.dryRun {
		if err := labeller.Apply(ctx, plan); err != nil {
			return err
		}
	}
	a.warn.LabelWarnings(plan)
	if err := emit(a, plan, func(plan *label.Plan) { a.print.Labelled(plan, o.dryRun) }); err != nil || plan.Attempts > 0 {
		return err
	}
	return errors.New("no attempt was labelled; 'ebo attempts' lists them")
}
