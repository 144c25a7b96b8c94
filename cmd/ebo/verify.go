package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/verify"
	"github.com/ebo/ebo/contracts"
)

func verifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [BUNDLE]",
		Short: "Check that the log, or an exported bundle, is intact",
		Long: "Check the whole log against its hash chains. Given an exported folder or .tar.gz, check that instead:\n" +
			"its files, its signature, its citations and totals, and its text for secrets that ebo knows. That needs no data folder.",
		Example: "  ebo verify\n  ebo verify evidence.tar.gz --trusted-key-store trusted-keys.json",
		Args:    cobra.MaximumNArgs(1),
	}
	trustStore := trustFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && cmd.Flags().Changed(trustFlagName) {
			return contracts.Usagef("a trust store is for a bundle; name its folder or file")
		}
		if len(args) == 0 {
			return a.verifyLog(cmd.Context())
		}
		trusted, err := trustStore()
		if err != nil {
			return err
		}
		limitMemory(commandMemory)
		verification, err := verify.Bundle(cmd.Context(), args[0], trusted)
		if err != nil {
			return err
		}
		return cmp.Or(emit(a, verification, a.print.BundleVerification), verification.Err())
	}
	return cmd
}

func (a *app) verifyLog(ctx context.Context) error {
	verification, err := verify.Log(ctx, a.target)
	if err != nil {
		return err
	}
	return cmp.Or(emit(a, verification, a.print.LogVerification), verify.LogError(verification))
}
