// Package keyring finds and changes the user's signing keys and trust store.
package keyring

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/keys"
)

// TrustVariable is the environment variable that names a trust store.
const TrustVariable = "EBO_TRUSTED_KEY_STORE"

// Keys are kept outside the data folder, because that is backed up, copied and deleted for other reasons.
func defaultRing() keys.Ring { return keys.Ring(filepath.Join(xdg.ConfigHome, "ebo", "keys")) }

func defaultTrustStore() string { return filepath.Join(xdg.ConfigHome, "ebo", "trusted-keys.json") }

// LoadSigner loads the private key in a file or, if the path is empty, the user's own key with this id.
func LoadSigner(path, id string) (*keys.Signer, error) {
	signer, err := keys.LoadSigner(cmp.Or(path, defaultRing().Path(id)), id)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, contracts.Usagef("you have no key %q; give --private-key FILE, or make one with 'ebo keys generate'", id)
	}
	return signer, err
}

// LoadTrustStore loads the store that bundles are checked against: the one that the path or [TrustVariable] names,
// or else the user's own. It returns nil if there is none. If flagGiven is set, an empty path is an error:
// the value of a shell variable that is not set must not turn the check off.
func LoadTrustStore(path string, flagGiven bool) (*keys.Store, error) {
	if named := cmp.Or(path, os.Getenv(TrustVariable)); named != "" || flagGiven {
		return keys.LoadStore(named)
	}
	store, err := keys.LoadStore(defaultTrustStore())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// A user who trusts one sender's key has not asked that every bundle be signed.
	store.AcceptUnsigned = true
	return store, err
}

// Key is one of the user's own keys, or a key in a trust store.
type Key struct {
	ID string `json:"keyId"`
	// Status is own, active or revoked.
	Status      string `json:"status"`
	Fingerprint string `json:"fingerprint"`
	File        string `json:"file"`
}

func trustedKey(key keys.TrustedKey, storePath string) Key {
	return Key{ID: key.ID, Status: string(key.Status), Fingerprint: key.Public().Fingerprint(), File: storePath}
}

// Keyring is a folder of the user's own keys, and the file of a trust store. An empty path means the default.
type Keyring struct{ Dir, TrustStore string }

func (k Keyring) ring() keys.Ring { return cmp.Or(keys.Ring(k.Dir), defaultRing()) }

// loadStore returns the trust store and its path. A store that has never been saved is empty.
func (k Keyring) loadStore() (*keys.Store, string, error) {
	path := cmp.Or(k.TrustStore, os.Getenv(TrustVariable), defaultTrustStore())
	store, err := keys.LoadStore(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return store, path, err
}

// Generate makes a new key of the user's own.
func (k Keyring) Generate(id string) (keys.OwnKey, error) { return k.ring().Generate(id) }

// List returns the user's own keys, and then those of the trust store.
func (k Keyring) List() (all []Key, err error) {
	store, path, storeErr := k.loadStore()
	own, ringErr := k.ring().List()
	if err := errors.Join(storeErr, ringErr); err != nil {
		return nil, err
	}
	for _, key := range own {
		all = append(all, Key{ID: key.ID, Status: "own", Fingerprint: key.Fingerprint, File: key.PrivateKey})
	}
	for _, key := range store.Keys {
		all = append(all, trustedKey(key, path))
	}
	return all, nil
}

// Trust adds the public key in a file to the trust store. It returns the store's entries with that id.
func (k Keyring) Trust(id, publicKeyFile string) ([]Key, error) {
	public, err := keys.LoadPublic(publicKeyFile)
	if err != nil {
		return nil, err
	}
	return k.editStore(id, func(store *keys.Store) error { return store.Trust(id, public) })
}

// TrustOwn is like [Keyring.Trust], for one of the user's own keys.
func (k Keyring) TrustOwn(id string) ([]Key, error) {
	path := k.ring().Path(id)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, contracts.Usagef("you have no key %q of your own; name the file of the public key after the id", id)
	}
	return k.Trust(id, path)
}

// Revoke marks a key of the trust store as revoked. It returns the store's entries with that id.
func (k Keyring) Revoke(id string) ([]Key, error) {
	return k.editStore(id, func(store *keys.Store) error { return store.Revoke(id) })
}

func (k Keyring) editStore(id string, edit func(*keys.Store) error) (entries []Key, err error) {
	store, path, err := k.loadStore()
	if err != nil {
		return nil, err
	}
	if err := edit(store); err != nil {
		return nil, err
	}
	if err := store.Save(path); err != nil {
		return nil, err
	}
	for _, key := range store.Keys {
		if key.ID == id {
			entries = append(entries, trustedKey(key, path))
		}
	}
	return entries, nil
}
