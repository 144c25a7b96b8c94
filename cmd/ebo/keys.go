package main

import (
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/keyring"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/keys"
)

// signFlags adds --private-key and --key-id. The function that it returns gives nil if neither was given.
func signFlags(cmd *cobra.Command) func() (*keys.Signer, error) {
	path := cmd.Flags().String("private-key", "", "sign with the Ed25519 key in this PEM `file`")
	id := cmd.Flags().String("key-id", "", "the `id` that trust stores know the key by; alone, it names a key of 'ebo keys generate'")
	return func() (*keys.Signer, error) {
		switch {
		case !cmd.Flags().Changed("private-key") && !cmd.Flags().Changed("key-id"):
			return nil, nil
		case *id == "":
			return nil, contracts.Usagef("signing needs --key-id, the id that trust stores know the key by")
		}
		return keyring.LoadSigner(*path, *id)
	}
}

const trustFlagName = "trusted-key-store"

// trustFlag adds --trusted-key-store. The function that it returns gives nil if there is no store.
func trustFlag(cmd *cobra.Command) func() (*keys.Store, error) {
	path := cmd.Flags().String(trustFlagName, "", "accept only a bundle that an active key of this trust store `file` has signed (or "+
		keyring.TrustVariable+"; default: check any signature against the store of 'ebo keys trust')")
	return func() (*keys.Store, error) { return keyring.LoadTrustStore(*path, cmd.Flags().Changed(trustFlagName)) }
}

func keysCommand(a *app) *cobra.Command {
	var ring keyring.Keyring
	generate := &cobra.Command{
		Use: "generate ID", Aliases: []string{"new", "create"}, Short: "Make a key to sign bundles with",
		Args: oneArg("an ID for the key, such as lab-2026"),
		RunE: func(_ *cobra.Command, args []string) error {
			own, err := ring.Generate(args[0])
			if err != nil {
				return err
			}
			return emit(a, own, func(own keys.OwnKey) { a.print.NewKey(own, ring.Dir == "") })
		},
	}
	list := &cobra.Command{
		Use: "list", Short: "List your own keys, and those of the trust store", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			all, err := ring.List()
			if err != nil {
				return err
			}
			return emitTable(a, rowsOf(all), a.print.Keys, "There are no keys. "+a.print.Command("keys generate ID")+" makes one.")
		},
	}
	a.withLimit(list)
	trust := &cobra.Command{
		Use: "trust ID [PUBLIC-KEY]", Short: "Add someone's public key, or one of your own, to the trust store",
		Example: "  ebo keys trust lab-2026 lab-2026.pub", Args: cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.emitTrustedKeys(ring.TrustOwn(args[0]))
			}
			return a.emitTrustedKeys(ring.Trust(args[0], args[1]))
		},
	}
	revoke := &cobra.Command{
		Use: "revoke ID", Short: "Stop trusting a key, and all that it has signed", Args: oneArg("the ID of a trusted key"),
		RunE: func(_ *cobra.Command, args []string) error { return a.emitTrustedKeys(ring.Revoke(args[0])) },
	}
	cmd := parentCommand("keys", "Make signing keys, and trust or revoke those of others", generate, list, trust, revoke)
	flags := cmd.PersistentFlags()
	flags.StringVar(&ring.Dir, "dir", "", "the `folder` of your own keys (default: ebo/keys in your configuration folder)")
	flags.StringVar(&ring.TrustStore, trustFlagName, "", "the trust store `file` (or "+keyring.TrustVariable+"; default: ebo/trusted-keys.json there)")
	return cmd
}

// emitTrustedKeys prints the entries of a trust store that were changed, unless the change failed.
func (a *app) emitTrustedKeys(entries []keyring.Key, err error) error {
	if err != nil {
		return err
	}
	return emitEach(a, rowsOf(entries), a.print.TrustedKey, "")
}
