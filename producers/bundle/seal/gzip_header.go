package seal

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"strings"
)

// Gzip's own checksum covers neither its header nor the spare bits of its stream. So an archive
// that ebo packs has a comment in that header, with the digest of every byte that follows.
const (
	// gzipHeader declares a deflated stream that has a comment, no time and no operating system.
	gzipHeader    = "\x1f\x8b\x08\x10\x00\x00\x00\x00\x00\xff"
	commentPrefix = Schema + " sha256:"
	headerSize    = len(gzipHeader) + len(commentPrefix) + 2*sha256.Size + 1
)

// expectedHeader returns the header that an archive must start with, given the bytes that follow the header.
func expectedHeader(archive io.ReaderAt) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, io.NewSectionReader(archive, int64(headerSize), math.MaxInt64))
	return gzipHeader + commentPrefix + hex.EncodeToString(sum.Sum(nil)) + "\x00", err
}

// readHeader returns the first bytes of an archive, and whether ebo packed it. Either the fixed header or the comment is
// enough to show that, so one changed byte cannot make the archive pass for another program's.
func readHeader(archive io.ReaderAt) (head string, own bool) {
	data := make([]byte, headerSize)
	_, _ = archive.ReadAt(data, 0) // An archive that cannot be read counts as another program's.
	head = string(data)
	return head, strings.HasPrefix(head, gzipHeader) || strings.HasPrefix(head[len(gzipHeader):], commentPrefix)
}

// checkHeader checks the digest in an archive's header. It accepts an archive that
// another program has packed, as only its files can be checked.
func checkHeader(archive io.ReaderAt) error {
	head, own := readHeader(archive)
	if !own {
		return nil
	}
	want, err := expectedHeader(archive)
	if err == nil && head != want {
		return errors.New("the archive is damaged: it has been changed or cut short since it was packed; ask for it again")
	}
	return err
}
