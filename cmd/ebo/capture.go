package main

import (
	"context"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/capture"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

func captureCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture [flags] -- COMMAND…",
		Short: "Run a harness, and record its output as it passes through",
		Long: "Run a command, record its output, its errors and the way it ends, and exit with its code.\n" +
			"If the node is away, the command still runs, and its output waits for the next import.",
		Example: "  ebo capture -- codex exec --json 'Fix the failing test.'\n" +
			"  ebo capture --label task=parser -- claude -p 'Fix it.' --output-format stream-json --verbose",
		Args: func(_ *cobra.Command, args []string) error {
			if firstOf(args) == "" {
				return contracts.Usagef("capture takes the command to run, after --")
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	labels := labelFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		spool, err := a.spool()
		if err != nil {
			return err
		}
		result, err := capture.Run(cmd.Context(), spool, command, labels)
		if err != nil {
			fmt.Fprintln(os.Stderr, "ebo:", render.Safe(err.Error()))
		} else if isTerminal(os.Stderr) {
			a.warn.Say("recorded: %s", a.warn.Command("show %s", result.Attempt))
		}
		return exitCode(result.Code)
	}
	return cmd
}

// spool returns the place where the output of the programs that ebo runs waits for the log.
func (a *app) spool() (*capture.Spool, error) {
	// A connection that was handed out ends with the node or with this process.
	opener := func(connect func(context.Context, streams.Role) (*nats.Conn, error)) func(context.Context) (*streams.Log, error) {
		return func(ctx context.Context) (*streams.Log, error) {
			conn, err := connect(ctx, streams.Publisher)
			if err != nil {
				return nil, err
			}
			log, err := streams.Open(ctx, conn)
			if err != nil {
				conn.Close()
				return nil, err
			}
			return log, nil
		}
	}
	origin, err := a.target.Folder.Origin()
	return &capture.Spool{
		Dir: a.target.Folder.Path(node.PendingDir), Origin: origin, Adapters: harness.All(), Await: opener(a.target.Await),
		Open: opener(func(ctx context.Context, role streams.Role) (*nats.Conn, error) {
			// A node that is being started is not left half way, however short the command.
			return a.target.Connect(context.WithoutCancel(ctx), role)
		}),
	}, err
}
