package contracts

import (
	"crypto/sha256"
	"fmt"
)

// EncloseUntrusted marks a transcript's text for a model that is to read it as data.
// It puts the text between marker lines that carry its digest. The text cannot contain its own digest, and so cannot
// fake the end marker.
func EncloseUntrusted(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("BEGIN UNTRUSTED DATA %x\n%s\nEND UNTRUSTED DATA %[1]x", digest[:8], text)
}
