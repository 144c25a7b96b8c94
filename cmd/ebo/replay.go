package main

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

func replayCommand(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "replay [VIEW…]",
		Short: "Compute all figures and findings again from the log",
		Long: "Rebuild all views, or the named ones and those derived from them: events, observations,\n" +
			"assertions, aggregates. The old views answer until the new ones have caught up.",
		ValidArgs: projectors.Names(),
		Args:      cobra.OnlyValidArgs,
		RunE: a.withConn(streams.Operator, func(ctx context.Context, conn *nats.Conn, views []string) error {
			replayed, err := streams.All(ctx, conn, query.Replay, query.ReplayRequest{Views: views, Check: check})
			if err == nil {
				err = emitEach(a, rowsOf(replayed), func(r query.Replayed) { a.print.ReplayResult(r, check) }, "")
			}
			if err == nil && slices.ContainsFunc(replayed, func(r query.Replayed) bool { return r.Differences > 0 }) {
				return errors.New("the live views differ from the log; 'ebo replay' replaces them")
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "rebuild aside, and exit 1 if the live views differ")
	return cmd
}
