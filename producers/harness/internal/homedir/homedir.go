// Package homedir reads the paths in a harness's environment variables as the harness does.
package homedir

import (
	"os"
	"path/filepath"
	"strings"
)

// Expand replaces a leading ~ with the home folder. A shell does not do that inside quotes.
func Expand(home, path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(home, rest)
	}
	return path
}
