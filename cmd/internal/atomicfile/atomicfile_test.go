package atomicfile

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
	if err := errors.Join(WriteBytes(file, []byte("first")), WriteBytes(file, []byte("second")), os.Symlink(file, link)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{link, dir} {
		if err := WriteBytes(path, []byte("third")); !errors.Is(err, ErrNotRegular) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if text, _ := os.ReadFile(link); string(text) != "second" {
		t.Errorf("the link leads to %q", text)
	}
}
