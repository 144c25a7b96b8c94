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

// ScrapeTokenFile holds, in a data folder, the token with which Prometheus reads the Atlas's metrics.
const ScrapeTokenFile = "metrics.token"

// ScrapeToken returns that token, which it makes if there is none. It stays the same
// across restarts, and is good for nothing else.
func (f Folder) ScrapeToken() (string, error) { return f.lastingToken(ScrapeTokenFile) }

// AtlasSecretFile holds, in a data folder, the secret by which the Atlas knows a browser again.
const AtlasSecretFile = "atlas.secret"

// AtlasSecret returns that secret, which it makes if there is none.
func (f Folder) AtlasSecret() (string, error) { return f.lastingToken(AtlasSecretFile) }

func (f Folder) lastingToken(file string) (string, error) {
	if _, err := f.settings(); err != nil {
		return "", err
	}
	lock := f.lock(file + ".lock")
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("lock the data folder: %w", err)
	}
	defer func() { _ = lock.Close() }()
	text, err := os.ReadFile(f.Path(file))
	if token := strings.TrimSpace(string(text)); token != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	token := rand.Text()
	return token, atomicwriter.WriteFile(f.Path(file), []byte(token+"\n"), 0o600)
}
