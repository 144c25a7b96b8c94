package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/producers/gate"
)

func (a *gateApp) exportCommand() *cobra.Command {
	var class contracts.SharingClass
	options := seal.Options{Ebo: node.Version()}
	cmd := &cobra.Command{
		Use: "export [RUN] --out DIR --key-id ID", Args: cobra.MaximumNArgs(1),
		Short: "Write a complete run as a signed bundle, which 'ebo verify' checks",
		Long: "Write a complete run as a signed folder or .tar.gz.\n\n" +
			"  public     its states, results, times and digests, and no text (the default)\n" +
			"  partner    also its contract and outputs, with the secrets and names that ebo knows removed\n" +
			"  internal   all of it exactly, screenshots too; not safe to share",
		Example: "  ebo keys generate release\n  ebo gate export --out ../evidence.tar.gz --key-id release",
	}
	cmd.Flags().StringVar(&options.Out, "out", "", "the new `folder`, or a file that ends in .tar.gz")
	choiceFlag(cmd, &class, "class", "the sharing `class`: public, partner or internal",
		[]contracts.SharingClass{contracts.SharePublic, contracts.SharePartner, contracts.ShareInternal})
	policy := sharingPolicyFlag(cmd)
	signer := signFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if options.Signer, err = signer(); err != nil {
			return err
		}
		if options.Out == "" || options.Signer == nil {
			return contracts.Usagef("export needs --out, and --key-id to sign with; 'ebo keys generate' makes a key")
		}
		options.Policy, err = policy(class)
		return err
	}
	cmd.RunE = a.withGate(func(ctx context.Context, g *gate.Gate, args []string) error {
		written, err := g.Export(ctx, firstArg(args), options)
		if err != nil {
			return err
		}
		return emit(a.app, written, func(*seal.Result) { a.print.BundleWritten(written, "the run") })
	})
	return cmd
}
