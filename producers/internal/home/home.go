// Package home prepares the HOME of a harness that ebo starts.
package home

import (
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
)

// WriteFiles writes a launch's files and links into a folder, replacing any that exist.
func WriteFiles(dir string, files []contracts.HomeFile) error {
	for _, file := range files {
		path := filepath.Join(dir, file.Path)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		_ = os.Remove(path)
		if err == nil && file.Link != "" {
			err = os.Symlink(file.Link, path)
		} else if err == nil {
			err = os.WriteFile(path, file.Content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
