package contracts

import (
	"path/filepath"
)

// Inside reports whether a path is a folder or lies below it. It follows no links.
func Inside(dir, path string) bool {
	dir, _ = filepath.Abs(dir)
	path, _ = filepath.Abs(path)
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
