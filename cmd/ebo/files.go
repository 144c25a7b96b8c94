package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A file that holds transcripts' text is private.
const private, public fs.FileMode = 0o600, 0o644

var errNotOrdinary = errors.New("is not an ordinary file")

// writeWhole makes a file, and its folder if need be. The file takes its name only if write succeeds.
func writeWhole(path string, mode fs.FileMode, write func(io.Writer) error) error {
	// Renaming would replace a link or a device, such as /dev/stdout, and not write to it.
	if info, err := os.Lstat(path); err == nil && info.Mode() != info.Mode().Perm() {
		return fmt.Errorf("%s %w", path, errNotOrdinary)
	}
	unmade := os.MkdirAll(filepath.Dir(path), 0o777)
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(cmp.Or(unmade, err)))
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

func writeFile(path string, data []byte) error {
	return writeWhole(path, public, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}
