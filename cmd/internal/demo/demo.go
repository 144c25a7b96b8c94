// Package demo holds two kinds of sample data. The recorded samples were written by real harnesses while a scripted model
// worked on a small project, well and badly. The synthetic data is generated here, deterministically, so that the charts, a
// study and a review have enough to show.
package demo

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed samples
var samples embed.FS

// Unpack replaces a folder with one that holds the recorded and the synthetic sessions.
func Unpack(dir string) error {
	files, err := fs.Sub(samples, "samples")
	if err == nil {
		err = os.RemoveAll(dir)
	}
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, "made-up"), 0o700)
	}
	sessions := history()
	for _, trial := range trials() {
		sessions = append(sessions, trial.session)
	}
	for _, s := range sessions {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "made-up", s.id+".jsonl"), s.text.Bytes(), 0o600)
		}
	}
	return err
}
