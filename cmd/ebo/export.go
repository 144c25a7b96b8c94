package main

import (
	"cmp"
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/share"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

func exportCommand(a *app) *cobra.Command {
	var (
		options seal.Options
		filter  contracts.Filter
		class   contracts.SharingClass
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "export [ATTEMPT…] --out BUNDLE",
		Short: "Write attempts to a bundle for others, without private text by default",
		Long: "Write attempts, with their findings, judgments, reviews and studies, as a folder or a .tar.gz.\n\n" +
			"  public     structure, counts and findings, and no free text (the default)\n" +
			"  partner    also prompts, commands and output, without the secrets and names that ebo finds; read it before you send it\n" +
			"  internal   the exact records, for a machine of your own; not safe to share",
		Example: "  ebo export --where study=parser-fix --dry-run\n  ebo export --since 7d --out week\n" +
			"  ebo export 3EC8QK67Y7 --class partner --out evidence.tar.gz --policy policy.json --key-id lab-2026",
	}
	cmd.Flags().StringVar(&options.Out, "out", "", "the new `folder`, or a file that ends in .tar.gz")
	choiceFlag(cmd, &class, "class", "the sharing `class`: public (the default), partner or internal", contracts.SharingClasses())
	policy := sharingPolicyFlag(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	signer := signFlags(cmd)
	filterFlags(cmd, &filter)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Out == "" && !dryRun {
			return contracts.Usagef("export needs --out with a new folder or a .tar.gz, or else --dry-run")
		}
		if dryRun {
			options.Out = ""
		}
		if options.Policy, err = policy(class); err != nil {
			return err
		}
		if options.Signer, err = signer(); err != nil {
			return err
		}
		limitMemory(commandMemory)
		return a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, names []string) error {
			exported, err := share.Export(ctx, conn, share.ExportRequest{Folder: a.target.Folder, Names: names, Filter: filter, Options: options})
			if err != nil {
				return err
			}
			return emit(a, exported, func(*bundle.ExportResult) {
				a.print.BundleWritten(&exported.Result, render.Count(exported.Attempts, "attempt"))
			})
		})(cmd, args)
	}
	return cmd
}

// sharingPolicyFlag adds --policy. The function that it returns loads the policy, given the value of --class or an empty class.
func sharingPolicyFlag(cmd *cobra.Command) func(contracts.SharingClass) (seal.Policy, error) {
	path := cmd.Flags().String("policy", "", "a `file` with a sharing class, limits, and sensitive values to remove")
	return func(class contracts.SharingClass) (policy seal.Policy, err error) {
		policy = seal.DefaultPolicy()
		policy.Class = cmp.Or(class, policy.Class)
		if cmd.Flags().Changed("policy") {
			err = policy.Load(*path)
		}
		if err == nil && class != "" && class != policy.Class {
			err = contracts.Usagef("--class says %s, and the policy %s; leave one out", class, policy.Class)
		}
		return policy, err
	}
}
