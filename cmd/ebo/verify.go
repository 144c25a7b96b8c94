package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/producers/gate"
)

// bundleContents holds, for each kind of bundle, the checks of what is in it.
var bundleContents = map[string]seal.Contents{bundle.Kind: bundle.Audit, gate.BundleKind: gate.AuditBundle}

func checkContents(ctx context.Context, b *seal.Bundle, v *seal.Verification) {
	if check := bundleContents[b.Kind]; check != nil {
		check(ctx, b, v)
		return
	}
	v.Add("content", "", fmt.Errorf("this ebo cannot check a bundle of the kind %.40q; use a newer one", b.Kind))
	v.Unsafe("it has content that was not checked")
}

func verifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [BUNDLE]",
		Short: "Check the log against its hash chains, or check a bundle",
		Long: "Check the whole log against its hash chains. Given an exported folder or .tar.gz, check that instead:\n" +
			"its files, its signature, its citations and totals, and its text for secrets that ebo knows. That needs no data folder.",
		Example: "  ebo verify\n  ebo verify evidence.tar.gz --trusted-key-store trusted-keys.json",
		Args:    cobra.MaximumNArgs(1),
	}
	trustStore := trustFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && cmd.Flags().Changed(trustFlagName) {
			return contracts.Usagef("a trust store is for a bundle; name its folder or file")
		} else if len(args) == 0 {
			return a.verifyLog(cmd)
		}
		trusted, err := trustStore()
		if err != nil {
			return err
		}
		b, err := seal.Open(args[0])
		if err != nil {
			return err
		}
		defer b.Close()
		verification := b.Verify(cmd.Context(), trusted, checkContents)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		return cmp.Or(emit(a, verification, a.print.BundleVerification), verification.Err())
	}
	return cmd
}

const (
	trustFlagName = "trusted-key-store"
	trustVariable = "EBO_TRUSTED_KEY_STORE"
)

// trustFlag adds --trusted-key-store. The function that it returns gives nil if there is no store.
func trustFlag(cmd *cobra.Command) func() (*keys.Store, error) {
	path := cmd.Flags().String(trustFlagName, "", "accept only a bundle that an active key of this trust store `file` has signed (or "+trustVariable+"; default: check any signature against the store of 'ebo keys trust')")
	return func() (*keys.Store, error) {
		// An empty value, as from a variable that is not set, must not turn the check off.
		if named := cmp.Or(*path, os.Getenv(trustVariable)); named != "" || cmd.Flags().Changed(trustFlagName) {
			return keys.LoadStore(named)
		}
		store, err := keys.LoadStore(ownTrustStore())
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		// To trust one sender's key is not to ask that every export be signed.
		store.AcceptUnsigned = true
		return store, err
	}
}
