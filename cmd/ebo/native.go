package main

import (
	"context"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func nativeCommand(a *app) *cobra.Command {
	var request query.NativeRequest
	cmd := &cobra.Command{
		Use:   "native ID",
		Short: "Print an imported file, or the record behind an event, exactly as it was",
		Long: "Print the exact bytes of a source (decompressed), or of the record that an event cites.\n" +
			"On a terminal, control characters are replaced; redirect the output to get them.\n" +
			"With an analyst's --server, credentials are masked with asterisks, at the same length.",
		Args: oneArg("the ID of a source or an event"),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.ID = args[0]
			terminal := isTerminal(os.Stdout)
			if streams.GetsMasked(conn) {
				a.warn.Say("For an analyst, whatever may be a credential is masked with asterisks, at the same length. A publisher gets the exact bytes.")
			}
			for piece, err := range streams.Ask(ctx, conn, query.Native, request) {
				if terminal {
					piece = []byte(render.Safe(string(piece)))
				}
				if err == nil {
					_, err = a.out.Write(piece)
				}
				if err != nil {
					return err
				}
			}
			if terminal {
				a.print.Say("")
			}
			return nil
		}),
	}
	cmd.Flags().IntVar(&request.Generation, "generation", 0, "an earlier `generation` of the source")
	cmd.Flags().Int64Var(&request.Offset, "offset", 0, "start at this `byte` of the source")
	cmd.Flags().Int64Var(&request.Length, "length", 0, "print this many `bytes`")
	return cmd
}
