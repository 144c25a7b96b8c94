package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/keys"
)

// Keys lie outside the data folder, which is backed up, copied and deleted for other reasons.
func ownKeys() keys.Ring { return keys.Ring(filepath.Join(xdg.ConfigHome, "ebo", "keys")) }

func ownTrustStore() string { return filepath.Join(xdg.ConfigHome, "ebo", "trusted-keys.json") }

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
		signer, err := keys.LoadSigner(cmp.Or(*path, ownKeys().Path(*id)), *id)
		if *path == "" && errors.Is(err, fs.ErrNotExist) {
			return nil, contracts.Usagef("you have no key %q; give --private-key FILE, or make one with 'ebo keys generate'", *id)
		}
		return signer, err
	}
}

// keyring is where 'ebo keys' works.
type keyring struct {
	*app
	dir, store string
}

func keysCommand(a *app) *cobra.Command {
	k := &keyring{app: a}
	generate := &cobra.Command{
		Use: "generate ID", Aliases: []string{"new", "create"}, Short: "Make a key to sign bundles with",
		Args: needs("an ID for the key, such as lab-2026"), RunE: k.generate,
	}
	list := &cobra.Command{Use: "list", Short: "List your own keys, and those of the trust store", Args: cobra.NoArgs, RunE: k.list}
	trust := &cobra.Command{
		Use: "trust ID [PUBLIC-KEY]", Short: "Add someone's public key, or one of your own, to the trust store",
		Example: "  ebo keys trust lab-2026 lab-2026.pub", Args: cobra.RangeArgs(1, 2), RunE: k.trust,
	}
	revoke := &cobra.Command{Use: "revoke ID", Short: "Stop trusting a key, and all that it has signed", Args: needs("the ID of a trusted key"), RunE: k.revoke}
	cmd := parentCommand("keys", "Make signing keys, and trust or revoke those of others", generate, list, trust, revoke)
	cmd.PersistentFlags().StringVar(&k.dir, "dir", "", "the `folder` of your own keys (default: ebo/keys in your configuration folder)")
	cmd.PersistentFlags().StringVar(&k.store, trustFlagName, "", "the trust store `file` (or "+trustVariable+"; default: ebo/trusted-keys.json there)")
	return cmd
}

func (k *keyring) ring() keys.Ring { return cmp.Or(keys.Ring(k.dir), ownKeys()) }

// load returns the trust store, which is empty until it has been saved, and its path.
func (k *keyring) load() (*keys.Store, string, error) {
	path := cmp.Or(k.store, os.Getenv(trustVariable), ownTrustStore())
	store, err := keys.LoadStore(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return store, path, err
}

func (k *keyring) generate(_ *cobra.Command, args []string) error {
	own, err := k.ring().Generate(args[0])
	if err != nil {
		return err
	}
	return emit(k.app, own, func(own keys.OwnKey) { k.print.NewKey(own, k.dir == "") })
}

func (k *keyring) list(*cobra.Command, []string) error {
	store, path, err := k.load()
	own, unlisted := k.ring().List()
	if err = errors.Join(err, unlisted); err != nil {
		return err
	}
	var rows []render.Key
	for _, key := range own {
		rows = append(rows, render.Key{ID: key.ID, Status: "own", Fingerprint: key.Fingerprint, File: key.PrivateKey})
	}
	for _, key := range store.Keys {
		rows = append(rows, trustedRow(key, path))
	}
	return emitTable(k.app, rowsOf(rows), k.print.Keys, "There are no keys. "+k.print.Command("keys generate ID")+" makes one.")
}

func trustedRow(key keys.TrustedKey, path string) render.Key {
	return render.Key{ID: key.ID, Status: string(key.Status), Fingerprint: key.Public().Fingerprint(), File: path}
}

func (k *keyring) trust(_ *cobra.Command, args []string) error {
	public, err := keys.LoadPublic(append(args, k.ring().Path(args[0]))[1])
	if len(args) == 1 && errors.Is(err, fs.ErrNotExist) {
		return contracts.Usagef("you have no key %q of your own; name the file of the public key after the id", args[0])
	} else if err != nil {
		return err
	}
	return k.change(args[0], func(store *keys.Store) error { return store.Trust(args[0], public) })
}

func (k *keyring) revoke(_ *cobra.Command, args []string) error {
	return k.change(args[0], func(store *keys.Store) error { return store.Revoke(args[0]) })
}

func (k *keyring) change(id string, edit func(*keys.Store) error) error {
	store, path, err := k.load()
	if err == nil {
		err = edit(store)
	}
	if err == nil {
		err = store.Save(path)
	}
	for _, key := range store.Keys {
		if err == nil && key.ID == id {
			err = emit(k.app, trustedRow(key, path), k.print.TrustedKey)
		}
	}
	return err
}
