package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func searchCommand(a *app) *cobra.Command {
	var request query.SearchRequest
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find text in messages, commands, edits and tools' output",
		Long: "Find text, in any letter case, in prompts, replies, commands, paths, edits, tools' whole output, and what a person said when\n" +
			"refusing a call. A phrase that was copied from the screen is found across Markdown marks and wrapped lines.\n" +
			"Sessions are listed newest first. With --json the rows are events with an excerpt, oldest attempt first.",
		Example: "  ebo search 'connection refused'\n  ebo search parser.go --since 30d\n  ebo search --regex 'timed out after \\d+s'\n  ebo search -- --force",
		Args:    oneArg("the TEXT, in quotes if it has spaces"),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.Text, request.NewestFirst, request.Limit = args[0], !a.json, a.limit
			return runSearch(ctx, a, conn, request)
		}),
	}
	filterFlags(cmd, &request.Filter)
	cmd.Flags().BoolVar(&request.Regex, "regex", false, "TEXT is a regular expression, in Go's syntax")
	cmd.Flags().StringVar(&request.Attempt, "attempt", "", "search only this `attempt`, and list all its hits")
	return a.withLimit(cmd)
}

func runSearch(ctx context.Context, a *app, conn *nats.Conn, request query.SearchRequest) error {
	list := &render.HitList{Printer: a.print, Request: request}
	for hit, err := range streams.Ask(ctx, conn, query.Search, request) {
		if err != nil {
			return err
		}
		if !a.json && hit.Attempt != list.Attempt() {
			row, err := streams.One(ctx, conn, query.Attempts, contracts.Filter{Attempt: hit.Attempt})
			if err != nil {
				return err
			}
			list.StartAttempt(row)
		}
		if err := emit(a, hit, list.Add); err != nil {
			return err
		}
		// The next hit may be long in coming.
		if err := a.out.Flush(); err != nil {
			return err
		}
	}
	if !a.json {
		list.End()
	}
	return nil
}
