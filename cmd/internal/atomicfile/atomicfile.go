// Package atomicfile writes the files that commands produce, so that a file is either complete or absent.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The modes of written files. A file that holds text from transcripts is private.
const (
	Private fs.FileMode = 0o600
	Public  fs.FileMode = 0o644
)

// ErrNotRegular is the error for a path that is a link, a device or a folder.
var ErrNotRegular = errors.New("is not an ordinary file")

// Write creates or replaces a file, and creates its folder if need be. The file gets its name only if write succeeds.
func Write(path string, mode fs.FileMode, write func(io.Writer) error) error {
	// Renaming would replace a link or a device, such as /dev/stdout, and not write to it.
	if info, err := os.Lstat(path); err == nil && info.Mode() != info.Mode().Perm() {
		return fmt.Errorf("%s %w", path, ErrNotRegular)
	}
	mkdirErr := os.MkdirAll(filepath.Dir(path), 0o777)
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(cmp.Or(mkdirErr, err)))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(write(file), file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	return nil
}

// WriteBytes is like [Write], for a public file whose content is in memory.
func WriteBytes(path string, data []byte) error {
	return Write(path, Public, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}
