package keys

import (
	"os"
	"strings"
	"testing"
)

func TestAKeyIsReadHoweverItWasSaved(t *testing.T) {
	own, err := Ring(t.TempDir()).Generate("lab")
	if err != nil {
		t.Fatal(err)
	}
	private, _ := os.ReadFile(own.PrivateKey)
	public, _ := os.ReadFile(own.PublicKey)
	key := string(private)
	newlines := func(as string) string { return strings.ReplaceAll(key, "\n", as) }
	for text, problem := range map[string]string{
		"\ufeff" + newlines("\r\n"): "", newlines("\n    "): "", newlines(" "): "", `"` + newlines(`\n`) + `"`: "", string(public) + key: "",
		string(public): "holds a public key", "ssh-ed25519 AAAA": "not a key in PEM", key[:50] + key[58:]: "not a whole Ed25519 key",
		strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"): "encrypted", strings.ReplaceAll(key, "PRIVATE", "OPENSSH PRIVATE"): "as OpenSSL writes",
	} {
		if err := os.WriteFile(own.PrivateKey, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		signer, err := LoadSigner(own.PrivateKey, "lab")
		if (err == nil) != (problem == "") || err == nil && signer.Public().Fingerprint() != own.Fingerprint || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("%q: got %v, want %q", text, err, problem)
		}
	}
}
