package contracts_test

import (
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestParseVersion(t *testing.T) {
	for output, want := range map[string]string{
		"2.1.358 (Claude Code)\n":                       "2.1.358",
		"WARNING: no PATH aliases\ncodex-cli 0.177.3\n": "0.177.3",
		"GitHub Copilot CLI 1.0.102.\n":                 "1.0.102",
		"0.1.0-rc.8\r\n":                                "0.1.0-rc.8",
		"2026.08.25-3e8eec8":                            "2026.08.25-3e8eec8",
		"v1.10.0\n":                                     "1.10.0",
		`{"type":"system","version":"2.1.0"}` + "\n":    "",
		"usage: stand-in FILE\n":                        "",
		"":                                              "",
	} {
		if got := contracts.ParseVersion([]byte(output)); got != want {
			t.Errorf("ParseVersion(%q) = %q, want %q", output, got, want)
		}
	}
}
