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
	// gzipHeader says: deflated, with a comment, of no time and no system.
	gzipHeader  = "\x1f\x8b\x08\x10\x00\x00\x00\x00\x00\xff"
	commentHead = Schema + " sha256:"
	packingSize = len(gzipHeader) + len(commentHead) + 2*sha256.Size + 1
)

// packing returns the first bytes that an archive must have, given the rest.
func packing(archive io.ReaderAt) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, io.NewSectionReader(archive, int64(packingSize), math.MaxInt64))
	return gzipHeader + commentHead + hex.EncodeToString(sum.Sum(nil)) + "\x00", err
}

// ownPacking returns the first bytes of an archive, and whether ebo packed it. Either half
// of them shows that, so no one changed byte makes it pass for the work of another program.
func ownPacking(archive io.ReaderAt) (head string, own bool) {
	data := make([]byte, packingSize)
	_, _ = archive.ReadAt(data, 0) // what cannot be read is not ebo's
	head = string(data)
	return head, strings.HasPrefix(head, gzipHeader) || strings.HasPrefix(head[len(gzipHeader):], commentHead)
}

// checkPacking passes an archive that another program has packed, of which only the files can be checked.
func checkPacking(archive io.ReaderAt) error {
	head, own := ownPacking(archive)
	if !own {
		return nil
	}
	want, err := packing(archive)
	if err == nil && head != want {
		return errors.New("the archive is damaged: it has been changed or cut short since it was packed; ask for it again")
	}
	return err
}
