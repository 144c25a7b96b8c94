// Package seal writes and checks bundles, whatever they are about: a folder of files, a
// manifest with the digest of each, and a seal with the digest and the signature of the manifest.
//
//	w, err := seal.Create(seal.Options{Out: "evidence", Kind: "gate", Policy: policy, Signer: signer})
//	defer w.Discard()
//	err = w.WriteText("checks/test.txt", output) // sanitized, written, read back and scanned
//	sealed, err := w.Finish()                    // only now does the bundle appear at Out
//
//	b, err := seal.Open("evidence")
//	defer b.Close()
//	verification := b.Verify(ctx, trustStore, nil)
package seal

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/keys"
)

// Schema names the format of a bundle.
const Schema = "ebo.bundle/v1"

// The two files that every bundle has, and that its manifest does not list.
const (
	ManifestFile = "manifest.json"
	sealFile     = "seal.json"
)

// Head is a manifest without its list of files.
type Head struct {
	Schema string `json:"schema"`
	// Kind says what the bundle is about, and so what else there is to check.
	Kind  string                 `json:"kind"`
	Class contracts.SharingClass `json:"sharingClass"`
	// ShareSafe is set for a bundle without free text.
	ShareSafe bool           `json:"shareSafe"`
	Created   contracts.Time `json:"created"`
	// Ebo is the version of the program, and Extractors holds the versions of the parts that derived the contents.
	Ebo        string            `json:"ebo"`
	Extractors map[string]string `json:"extractors"`
	Policy     PolicySummary     `json:"policy"`
	// Removed counts what was taken out or left out, by kind.
	Removed map[string]int `json:"removed"`
}

// Manifest is the file that says what a bundle holds.
type Manifest struct {
	Head  `json:",inline"`
	Files []File `json:"files"`
}

// File is one file of a bundle.
type File struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// pathPattern matches the paths that mean the same on every operating system.
var pathPattern = regexp.MustCompile(`^[\w.+@/-]+$`)

func checkPath(path string) error {
	if len(path) > 400 || !fs.ValidPath(path) || !pathPattern.MatchString(path) || path == "." || path == ManifestFile || path == sealFile {
		return fmt.Errorf("the path %.100q leaves the bundle, or is not one that a bundle may have", path)
	}
	return nil
}

// seal covers the manifest, and through it every file. Without a signature it detects only accidental changes.
type seal struct {
	Manifest  string `json:"manifestSha256"`
	KeyID     string `json:"keyId,omitzero"`
	PublicKey string `json:"publicKeyPem,omitzero"`
	Signature []byte `json:"signature,omitzero"`
}

func (s *seal) message() []byte { return fmt.Appendf(nil, "%s\n%s\n%s\n", Schema, s.KeyID, s.Manifest) }

func (s *seal) sign(signer *keys.Signer) {
	s.KeyID, s.PublicKey = signer.ID, signer.Public().PEM()
	s.Signature = ed25519.Sign(signer.Key, s.message())
}

func (s *seal) isSigned() bool { return s.KeyID != "" || s.PublicKey != "" || s.Signature != nil }

// key returns the key that made the signature.
func (s *seal) key() (keys.Public, error) {
	key, err := keys.ParsePublic(s.PublicKey)
	if err != nil || key.PEM() != s.PublicKey || !ed25519.Verify(ed25519.PublicKey(key), s.message(), s.Signature) {
		return nil, errors.New("the signature is not that of this manifest by the key that it names")
	}
	return key, nil
}

// encode returns the seal's canonical bytes. No other encoding is accepted, as no digest covers the seal itself.
func (s *seal) encode() []byte {
	data, _ := json.Marshal(s, jsontext.WithIndent("  ")) // strings and bytes always encode
	return append(data, '\n')
}
