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

// destinationPath returns the absolute path of a bundle. It refuses a name that suggests another
// kind of file, such as .zip, as the result would be a folder of that name.
func destinationPath(out string) (string, error) {
	others := []string{".zip", ".tar", ".gz", ".xz", ".zst", ".bz2", ".7z", ".json", ".jsonl", ".html", ".csv"}
	_, packed := archiveName(out)
	if out == "-" || !packed && slices.Contains(others, strings.ToLower(filepath.Ext(out))) {
		return "", contracts.Usagef("a bundle is a folder, or a file that ends in .tar.gz, and so cannot be %q", out)
	}
	return filepath.Abs(out)
}

// checkVacant fails unless out is absent or an empty folder, apart from the writer's own
// workDir. It returns the nearest folder that exists at or above out.
func checkVacant(out, workDir string) (string, error) {
	if _, err := os.Lstat(out); err == nil {
		entries, err := os.ReadDir(out)
		_, packed := archiveName(out)
		occupied := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Join(out, e.Name()) != workDir })
		if packed || err != nil || occupied {
			return "", fmt.Errorf("%s exists; name a new place for the bundle", out)
		}
	}
	for ; ; out = filepath.Dir(out) {
		if _, err := os.Stat(out); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(out) == out {
			return out, nil
		}
	}
}

// publish moves the finished bundle to its destination.
func (w *Writer) publish() error {
	built := w.path("")
	if top, packed := archiveName(w.Out); packed {
		built = filepath.Join(w.workDir, "packed")
		if err := pack(built, top, w.Written()); err != nil {
			return err
		}
	}
	nearest, err := checkVacant(w.Out, w.workDir)
	if err != nil {
		return err
	}
	if nearest == w.Out {
		return moveContents(w.Out, built)
	}
	if err := os.MkdirAll(filepath.Dir(w.Out), 0o755); err != nil {
		return err
	}
	return os.Rename(built, w.Out)
}

// moveContents moves the entries of one folder into another. The target cannot simply be
// replaced, as it may be a mount point or a shell's working directory.
func moveContents(to, from string) error {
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
