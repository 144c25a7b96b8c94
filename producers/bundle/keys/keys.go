// Package keys holds the Ed25519 keys that bundles are signed with, as the PEM files
// that OpenSSL writes, and the trust stores that say whose signatures count.
package keys

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ebo/ebo/contracts"
)

const (
	privateBlock = "PRIVATE KEY"
	publicBlock  = "PUBLIC KEY"
	maxKeyFile   = 64 << 10
)

// idPattern is strict because an id is also a file's name.
var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+@-]*$`)

// checkID says what is wrong with a key's id, if anything.
func checkID(id string) error {
	if len(id) > 100 || !idPattern.MatchString(id) {
		return contracts.Usagef("a key's id has up to 100 letters, digits and . _ + @ -, and starts with a letter or digit")
	}
	return nil
}

// Signer is a private key, with the id that trust stores know it by.
type Signer struct {
	ID  string
	Key ed25519.PrivateKey
}

// LoadSigner reads a private key from a PEM file.
func LoadSigner(path, id string) (*Signer, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	private, _, err := load(path)
	if err == nil && private == nil {
		err = fmt.Errorf("%s holds a public key, and signing takes the private one", path)
	}
	if err != nil {
		return nil, err
	}
	return &Signer{id, private}, nil
}

// Public returns the signer's public key.
func (s *Signer) Public() Public { return Public(s.Key.Public().(ed25519.PublicKey)) }

// Public is a public key.
type Public ed25519.PublicKey

// LoadPublic reads a public key from a PEM file, which may also hold the private one.
func LoadPublic(path string) (Public, error) {
	_, public, err := load(path)
	return public, err
}

// ParsePublic reads a public key in PEM.
func ParsePublic(text string) (Public, error) {
	private, public, err := parse([]byte(text))
	if private != nil {
		return nil, errors.New("it is a private key; give the public one, and keep this secret")
	}
	return public, err
}

// PEM returns the key as 'openssl pkey -pubout' does.
func (p Public) PEM() string {
	der, _ := x509.MarshalPKIXPublicKey(ed25519.PublicKey(p)) // It fails only for other types of key.
	return string(pem.EncodeToMemory(&pem.Block{Type: publicBlock, Bytes: der}))
}

// Fingerprint is the start of the key's SHA-256, for people to compare.
func (p Public) Fingerprint() string {
	sum := sha256.Sum256(p)
	return hex.EncodeToString(sum[:16])
}

func load(path string) (ed25519.PrivateKey, Public, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(io.LimitReader(file, maxKeyFile), unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(decoded)
	if err != nil {
		return nil, nil, err
	}
	private, public, err := parse(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return private, public, nil
}

// pemBlock matches a PEM block, also one that was indented, or pasted into a single line.
var pemBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-----BEGIN ([A-Z ]+)-----([^-]*)-----END`) })

// parse reads a key in PEM. The private key is nil if the text has only a public one.
func parse(data []byte) (ed25519.PrivateKey, Public, error) {
	const remedy = "; 'ebo keys generate' or 'openssl genpkey -algorithm ed25519' makes one"
	blocks := map[string][]byte{}
	for _, match := range slices.Backward(pemBlock().FindAllStringSubmatch(string(data), -1)) {
		body := strings.Fields(strings.NewReplacer(`\n`, "", `\r`, "").Replace(match[2]))
		blocks[match[1]], _ = base64.StdEncoding.DecodeString(strings.Join(body, "")) // A partly decoded key fails to parse below.
	}
	var key any
	switch {
	case len(blocks) == 0:
		return nil, nil, errors.New("it is not a key in PEM" + remedy)
	case blocks[privateBlock] != nil:
		key, _ = x509.ParsePKCS8PrivateKey(blocks[privateBlock])
	case blocks["ENCRYPTED "+privateBlock] != nil:
		return nil, nil, errors.New("the key is encrypted; 'openssl pkey -in FILE' prints it without the passphrase")
	default:
		key, _ = x509.ParsePKIXPublicKey(blocks[publicBlock])
	}
	switch key := key.(type) {
	case ed25519.PrivateKey:
		return key, Public(key.Public().(ed25519.PublicKey)), nil
	case ed25519.PublicKey:
		return nil, Public(key), nil
	}
	return nil, nil, errors.New("it is not a whole Ed25519 key as OpenSSL writes them" + remedy)
}
