package seal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// place returns the path of a bundle. It refuses a name that promises another kind of file, as that would be a folder.
func place(out string) (string, error) {
	others := []string{".zip", ".tar", ".gz", ".xz", ".zst", ".bz2", ".7z", ".json", ".jsonl", ".html", ".csv"}
	if _, packed := archiveName(out); out == "-" || !packed && slices.Contains(others, strings.ToLower(filepath.Ext(out))) {
		return "", contracts.Usagef("a bundle is a folder, or a file that ends in .tar.gz, and so cannot be %q", out)
	}
	return filepath.Abs(out)
}

// vacant returns the nearest folder at or above a path that is free for a bundle. The folder own does not take up room.
func vacant(out, own string) (string, error) {
	if _, err := os.Lstat(out); err == nil {
		entries, err := os.ReadDir(out)
		if _, packed := archiveName(out); packed || err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Join(out, e.Name()) != own }) {
			return "", fmt.Errorf("%s exists; name a new place for the bundle", out)
		}
	}
	for ; ; out = filepath.Dir(out) {
		if _, err := os.Stat(out); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(out) == out {
			return out, nil
		}
	}
}

// publish gives the bundle its name.
func (w *Writer) publish() error {
	made := w.path("")
	if top, packed := archiveName(w.Out); packed {
		made = filepath.Join(w.work, "packed")
		if err := pack(made, top, w.Written()); err != nil {
			return err
		}
	}
	nearest, err := vacant(w.Out, w.work)
	if err != nil {
		return err
	}
	if nearest == w.Out {
		return fill(w.Out, made)
	}
	if err := os.MkdirAll(filepath.Dir(w.Out), 0o755); err != nil {
		return err
	}
	return os.Rename(made, w.Out)
}

// fill moves what one folder has into another. That cannot be replaced, as it may be a mount, or where a shell stands.
func fill(to, from string) error {
	entries, err := os.ReadDir(from)
	for i, entry := range entries {
		if err := os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			for _, moved := range entries[:i] {
				_ = os.RemoveAll(filepath.Join(to, moved.Name()))
			}
			return err
		}
	}
	return err
}
