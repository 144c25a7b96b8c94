package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/capture"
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
			if firstArg(args) == "" {
				return contracts.Usagef("capture takes the command to run, after --")
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	labels := labelFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		spool, err := importing.Spool(a.target)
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
