package process

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
)

// ProgramSHA256 returns the digest of an executable in hexadecimal digits.
func ProgramSHA256(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
