package query

import (
	"crypto/sha256"
	"fmt"

	"github.com/ebo/ebo/contracts/verification"
)

// Digest returns the SHA-256 of some bytes in the form that aggregates and baselines use, sha256:HEX.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// DigestOf returns the [Digest] of a value's JSON. It panics if the value cannot be encoded.
func DigestOf(value any) string { return "sha256:" + verification.Digest(value) }
