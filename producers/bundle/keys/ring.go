package keys

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Ring is a folder of the user's own keys. Each key is a file ID.pem, with its public key in ID.pub.
type Ring string

// OwnKey describes one key of a ring.
type OwnKey struct {
	ID          string `json:"keyId"`
	Fingerprint string `json:"fingerprint"`
	PrivateKey  string `json:"privateKey"`
	PublicKey   string `json:"publicKey"`
}

// Path returns where the private key with this id is.
func (r Ring) Path(id string) string { return filepath.Join(string(r), id+".pem") }

func (r Ring) describe(id string, public Public) OwnKey {
	return OwnKey{id, public.Fingerprint(), r.Path(id), filepath.Join(string(r), id+".pub")}
}

// Generate makes a key. It never replaces one.
func (r Ring) Generate(id string) (OwnKey, error) {
	if err := checkID(id); err != nil {
		return OwnKey{}, err
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return OwnKey{}, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(err, os.MkdirAll(string(r), 0o700)); err != nil {
		return OwnKey{}, err
	}
	own := r.describe(id, Public(public))
	file, err := os.OpenFile(own.PrivateKey, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return OwnKey{}, fmt.Errorf("%s exists, so no key was made; choose another id", own.PrivateKey)
	} else if err != nil {
		return OwnKey{}, err
	}
	if err := errors.Join(pem.Encode(file, &pem.Block{Type: privateBlock, Bytes: der}), file.Sync(), file.Close()); err != nil {
		return OwnKey{}, errors.Join(err, os.Remove(own.PrivateKey))
	}
	return own, os.WriteFile(own.PublicKey, []byte(Public(public).PEM()), 0o644)
}

// List returns the ring's keys in the order of their ids. It ignores other files.
func (r Ring) List() (all []OwnKey, err error) {
	entries, err := os.ReadDir(string(r))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if id, named := strings.CutSuffix(entry.Name(), ".pem"); named {
			if signer, err := LoadSigner(r.Path(id), id); err == nil {
				all = append(all, r.describe(id, signer.Public()))
			}
		}
	}
	return all, nil
}
