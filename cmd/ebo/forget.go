package main

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func forgetCommand(a *app) *cobra.Command {
	var confirmed bool
	var containing string
	var text *forget.Text
	cmd := &cobra.Command{
		Use:   "forget [ATTEMPT|RUN…] [--containing -]",
		Short: "Erase attempts for good, or all that holds a secret",
		Long: "Overwrite and remove attempts, or runs of the gate, with all that only they need, and rebuild the views.\n" +
			"With --containing -, read a text from standard input, and erase all that holds it. What would go is listed\n" +
			"first. The log records the erasure, but never the text, and no import brings back what was erased.\n\n" + render.ErasureLimits,
		Example: "  ebo log forget --containing -                 # asks for the text, and does not show it\n" +
			"  printenv LEAKED_KEY | ebo log forget --containing -\n  ebo log forget 4ZK2M9",
		Args: func(cmd *cobra.Command, names []string) error {
			byText := cmd.Flags().Changed("containing")
			switch {
			case byText && containing != "-":
				return contracts.Usagef("write --containing - and give the text on standard input, as other programs and your shell's history see a command line")
			case !byText && len(names) == 0:
				return contracts.Usagef("name an ATTEMPT or a gate's RUN, or give --containing - and a text on standard input")
			}
			return nil
		},
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if containing != "" {
				text, err = a.readSecretText(cmd.Context())
			}
			return err
		},
		RunE: a.withConn(streams.Operator, func(ctx context.Context, conn *nats.Conn, names []string) error {
			limitMemory(commandMemory)
			return a.forget(ctx, conn, forget.Request{Names: names, Text: text, Confirm: func(listing *forget.Listing) error {
				a.warn.ErasureListing(listing)
				if confirmed {
					return nil
				}
				return a.confirm(ctx, "Erase them for good?", text != nil)
			}})
		}),
	}
	cmd.Flags().StringVar(&containing, "containing", "", "with `-`, erase all that holds the text on standard input")
	cmd.Flags().BoolVar(&confirmed, "yes", false, "do not ask")
	return cmd
}

func (a *app) forget(ctx context.Context, conn *nats.Conn, request forget.Request) error {
	result, err := forget.Forget(ctx, conn, a.target, request)
	if err != nil {
		return err
	}
	if err := emit(a, result, a.print.ErasureResult); err != nil {
		return err
	}
	if len(result.Remaining) > 0 {
		return fmt.Errorf("the text is still in %s of the data folder, which 'log forget' does not change", render.Count(len(result.Remaining), "file"))
	}
	return nil
}
