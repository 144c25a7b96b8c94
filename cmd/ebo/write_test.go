package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnOrdinaryFileIsReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file, link := filepath.Join(dir, "new", "file"), filepath.Join(dir, "link")
	check(t, errors.Join(writeFile(file, []byte("first")), writeFile(file, []byte("second")), os.Symlink(file, link)))
	for _, path := range []string{link, dir} {
		if err := writeFile(path, []byte("third")); !errors.Is(err, errNotOrdinary) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if text, _ := os.ReadFile(link); string(text) != "second" {
		t.Errorf("the link leads to %q", text)
	}
}
