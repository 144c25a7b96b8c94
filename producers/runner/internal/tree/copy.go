package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Copy copies a folder with its modes and modification times, which build tools use to tell what is stale.
func Copy(ctx context.Context, from, to string) error {
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	var folders []entry
	copyAttributes := func(e entry) error {
		target := filepath.Join(to, e.name)
		return errors.Join(os.Chtimes(target, e.ModTime(), e.ModTime()), os.Chmod(target, e.Mode().Perm()))
	}
	err := walk(ctx, from, nil, func(e entry) error {
		target := filepath.Join(to, e.name)
		switch {
		case e.IsDir():
			folders = append(folders, e)
			return os.Mkdir(target, 0o700)
		case e.isLink():
			link, err := os.Readlink(e.path)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		}
		return withFile(e.path, func(r io.Reader) error {
			file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			return errors.Join(writeAndClose(file, r), copyAttributes(e))
		})
	})
	for _, e := range slices.Backward(folders) {
		err = errors.Join(err, copyAttributes(e))
	}
	return err
}

// Remove deletes a folder, including read-only folders, as in Go's module cache.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
