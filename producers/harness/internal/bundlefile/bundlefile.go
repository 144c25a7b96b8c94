// Package bundlefile reads the files that identify a folder as a bundle.
package bundlefile

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Name returns a file's name without the suffix that it gets when someone gzips the folder's files.
func Name(file string) string { return strings.TrimSuffix(file, ".gz") }

// Head returns up to limit bytes from the start of the named file, which may be gzipped. The names are the folder's
// entries. Head returns nil if there is no such file.
func Head(dir fs.FS, names []string, name string, limit int64) ([]byte, error) {
	i := slices.IndexFunc(names, func(file string) bool { return Name(file) == name })
	if i < 0 {
		return nil, nil
	}
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(dir, names[i]); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // the importer reports the error when it reaches the file
	}
	file, err := dir.Open(names[i])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", names[i], err)
	}
	defer func() { _ = file.Close() }()
	if names[i] == name {
		return io.ReadAll(io.LimitReader(file, limit))
	}
	var head []byte
	if unzipped, err := gzip.NewReader(file); err == nil {
		head, _ = io.ReadAll(io.LimitReader(unzipped, limit)) // if the file is damaged, the bytes before the damage are enough
	}
	return head, nil
}
