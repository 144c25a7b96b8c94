package node

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/moby/sys/atomicwriter"
)

// ScrapeTokenFile is the file, in a data folder, with the token that Prometheus needs to read the Atlas's metrics.
const ScrapeTokenFile = "metrics.token"

// ScrapeToken returns the token in [ScrapeTokenFile], and creates it if necessary. It stays the same across restarts, and grants nothing else.
func (f Folder) ScrapeToken() (string, error) { return f.loadOrCreateToken(ScrapeTokenFile) }

// AtlasSecretFile is the file, in a data folder, with the secret by which the Atlas recognises a browser.
const AtlasSecretFile = "atlas.secret"

// AtlasSecret returns the secret in [AtlasSecretFile], and creates it if necessary.
func (f Folder) AtlasSecret() (string, error) { return f.loadOrCreateToken(AtlasSecretFile) }

func (f Folder) loadOrCreateToken(file string) (string, error) {
	if _, err := f.settings(); err != nil {
		return "", err
	}
	lock := f.lock(file + ".lock")
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("lock the data folder: %w", err)
	}
	defer func() { _ = lock.Close() }()
	text, err := os.ReadFile(f.Path(file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if token := strings.TrimSpace(string(text)); token != "" {
		return token, nil
	}
	token := rand.Text()
	return token, atomicwriter.WriteFile(f.Path(file), []byte(token+"\n"), 0o600)
}
