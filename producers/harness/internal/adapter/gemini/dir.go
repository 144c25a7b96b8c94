package gemini

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/ebo/ebo/contracts"
)

func (r messageReader) setDir(dir string) {
	r.ProjectHash = ""
	r.out.Session(contracts.Session{Dir: dir})
}

// maxPathLength bounds the work that one call can cause.
const maxPathLength = 1024

// findDir looks for the project's folder in a call's path and in the path that its result reports. The sessions of
// older versions have only the SHA-256 of the folder's path.
func (r messageReader) findDir(path, result string) {
	if r.ProjectHash == "" {
		return
	}
	_, reported, _ := strings.Cut(contracts.Clip(result, maxPathLength), ": ")
	for _, candidate := range []string{contracts.Clip(path, maxPathLength) + "/", reported} {
		for i, c := range candidate {
			if c != '/' && c != '\\' {
				continue
			}
			if sum := sha256.Sum256([]byte(candidate[:i])); hex.EncodeToString(sum[:]) == r.ProjectHash {
				r.setDir(candidate[:i])
				return
			}
		}
	}
}
