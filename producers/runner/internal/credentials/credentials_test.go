package credentials

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ebo/ebo/producers/runner/internal/repository"
)

func TestWhichFilesMayHoldCredentials(t *testing.T) {
	const (
		harmless = "DEBUG=1\n"
		password = "DB_PASSWORD=w0mbat-in-the-attic\n"
		key      = "const api_key = \"" + "Zq8xV3mK" + "p7Lr2Tb9Wc4Yd6Nf1Hs5Jg0A\";\n"
	)
	ignored, untracked, tracked := repository.Ignored, repository.Untracked, repository.Tracked
	for _, c := range []struct {
		name, content string
		status        repository.Status
		want          bool
	}{
		{".env", harmless, ignored, true},
		{"api/.ENV.production", harmless, ignored, true},
		{"certs/server.p12", "\x00", ignored, true},
		{".aws/config", harmless, ignored, true},
		{"config/local.ini", password, ignored, true},
		{"dist/app.js", key, ignored, true},
		{"node_modules/a/.env", password, ignored, true},
		{".env", password, untracked, true},

		{".env", password, tracked, false},
		{".env", harmless, untracked, false},
		{"settings.py", password, untracked, false},
		{".env.example", harmless, ignored, false},
		{"data/rows.csv", "1,2\n", ignored, false},
		{"build/program", "\x00" + password, ignored, false},
		{"dist/secrets.js", "export const load = () => {};\n", ignored, false},
		{"node_modules/a/README.md", key, ignored, false},
		{".env/lib/site-packages/certifi/cacert.pem", harmless, ignored, false},
	} {
		root := t.TempDir()
		file := filepath.Join(root, c.name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := MayBeIn(root, c.name, c.status); got != c.want {
			t.Errorf("%s with the status %d and %q: got %v", c.name, c.status, c.content, got)
		}
	}
}
