package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
)

// blobPath is where a blob is kept after it is packed and until it is stored. The digest may have come from the log and is
// not trusted, so the file's name is a hash of it.
func (r *Runner) blobPath(digest string) string {
	return filepath.Join(r.scratch.dir, "blob-"+contracts.DeriveID(digest))
}

// storeBlob moves a blob into the log. From then on it is read from the log and checked against its digest, and no verifier
// is left on disk while an agent works.
func (r *Runner) storeBlob(ctx context.Context, digest string) error {
	err := r.putBlob(ctx, digest, r.blobPath(digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it was stored for another task
	}
	return err
}

// putBlob moves a file into the log.
func (r *Runner) putBlob(ctx context.Context, digest, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = r.node.Retry(ctx, func(log *streams.Log) error { return log.PutBlob(ctx, digest, file) })
	return errors.Join(err, file.Close(), os.Remove(path))
}

// fetchText returns a blob that is small enough for memory.
func (r *Runner) fetchText(ctx context.Context, digest string) (string, error) {
	var text strings.Builder
	err := r.node.Retry(ctx, func(log *streams.Log) error {
		text.Reset()
		return log.CopyBlob(ctx, &text, digest)
	})
	return text.String(), err
}

// writeHashed writes a file, and returns its digest.
func writeHashed(path string, write func(io.Writer) error) (digest string, err error) {
	sum := sha256.New()
	err = writeFile(path, func(w io.Writer) error { return write(io.MultiWriter(w, sum)) })
	return hex.EncodeToString(sum.Sum(nil)), err
}

// fetchBlob copies a blob from the log to a file.
func (r *Runner) fetchBlob(ctx context.Context, digest, path string) error {
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return writeFile(path, func(w io.Writer) error { return log.CopyBlob(ctx, w, digest) })
	})
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// unpackBlob unpacks a blob's archive into a folder.
func (r *Runner) unpackBlob(ctx context.Context, digest, dir string) error {
	archive := r.blobPath(digest)
	if _, err := os.Stat(archive); err != nil {
		archive = dir + ".tar"
		defer func() { _ = os.Remove(archive) }()
		if err := r.fetchBlob(ctx, digest, archive); err != nil {
			return err
		}
	}
	return tree.Unpack(ctx, archive, dir)
}
