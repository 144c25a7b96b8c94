package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func searchCommand(a *app) *cobra.Command {
	var request query.EventsRequest
	cmd := &cobra.Command{
		Use:     "search TEXT",
		Short:   "Find text in messages, commands and paths",
		Long:    "List the events whose message, command or path holds the text, in any letter case.",
		Example: "  ebo search 'git push --force'\n  ebo search parser.go --since 30d",
		Args:    oneArg("the TEXT, in quotes if it has spaces"),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.Text = args[0]
			return emitEach(a, streams.Ask(ctx, conn, query.Events, request), (&render.EventList{Printer: a.print, Around: request.Text}).Add,
				"No message, command or path holds that text. Try a shorter part of it.")
		}),
	}
	filterFlags(cmd, &request.Filter)
	return cmd
}
