package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func studiesCommand(a *app) *cobra.Command {
	var runs bool
	cmd := &cobra.Command{
		Use:     "studies [ID[@REVISION]]",
		Short:   "List the studies, or show how one stands",
		Long:    "List every revision of every study, or show one's matrix, ledger and runners.\nAn id alone means the revision that was run last.",
		Example: "  ebo studies\n  ebo studies parser-fix\n  ebo studies parser-fix --runs",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if runs && firstArg(args) == "" {
				return contracts.Usagef("--runs needs the id of a study")
			}
			return nil
		},
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			name := firstArg(args)
			switch {
			case name == "":
				return emitTable(a, streams.Ask(ctx, conn, query.Studies, ""), a.print.Studies, "No study has been run. "+a.print.Command("init")+" writes an example.")
			case runs:
				return emitTable(a, streams.Ask(ctx, conn, query.StudyResults, name), a.print.Runs, "None of its runs has been tried.")
			}
			status, err := streams.One(ctx, conn, query.Study, name)
			if err != nil {
				return err
			}
			return emit(a, status, a.print.Study)
		}),
	}
	cmd.Flags().BoolVar(&runs, "runs", false, "list each attempt and each skipped run, with its reason")
	return a.withLimit(cmd)
}
