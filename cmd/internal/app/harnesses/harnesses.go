// Package harnesses is 'ebo harnesses': it lists the supported formats, and finds their files on this machine.
package harnesses

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
)

// Harness is a supported format, with its usual folders on this machine.
type Harness struct {
	*contracts.Harness `json:",inline"`
	Folders            []Folder `json:"folders"`
}

// Folder is a place where a harness keeps its files.
type Folder struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
	Files  int    `json:"files"`
}

// Survey lists every harness, and counts the files in its usual folders.
func Survey() (all []Harness) {
	for _, adapter := range harness.All() {
		h := Harness{Harness: adapter.Harness()}
		for _, dir := range harness.Folders(h.Harness) {
			h.Folders = append(h.Folders, countFiles(dir, h.Ignores))
		}
		all = append(all, h)
	}
	return all
}

// countFiles leaves out what an import ignores, and what cannot be read, which an import reports.
func countFiles(dir string, ignores func(path string) bool) Folder {
	folder := Folder{Path: dir}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		folder.Exists = true
		ignored := ignores != nil && ignores(filepath.ToSlash(filepath.Join(dir, name)))
		if ignored && entry.IsDir() {
			return fs.SkipDir
		}
		if !ignored && !entry.IsDir() {
			folder.Files++
		}
		return nil
	})
	return folder
}

// WithTelemetry returns the names of the harnesses that export telemetry.
func WithTelemetry() (names []string) {
	for _, adapter := range harness.All() {
		if h := adapter.Harness(); h.Telemetry != nil {
			names = append(names, h.Name)
		}
	}
	return names
}
