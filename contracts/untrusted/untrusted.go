// Package untrusted marks text from a transcript for a model that is to read it as data.
package untrusted

import (
	"crypto/sha256"
	"fmt"
)

// Enclose puts text between marker lines that carry its digest. The text cannot contain its own digest, and so cannot
// fake the end marker.
func Enclose(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("BEGIN UNTRUSTED DATA %x\n%s\nEND UNTRUSTED DATA %[1]x", digest[:8], text)
}
