package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func sourcesCommand(a *app) *cobra.Command {
	var request query.SourcesRequest
	cmd := &cobra.Command{
		Use:   "sources [ATTEMPT]",
		Short: "List the files and streams that were imported",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.Attempt = firstArg(args)
			return emitTable(a, streams.Ask(ctx, conn, query.Sources, request), a.print.Sources, a.nothingStoredHint())
		}),
	}
	cmd.Flags().BoolVar(&request.Replaced, "replaced", false, "also the generations of a rewritten file that later ones have replaced")
	return a.withLimit(cmd)
}
