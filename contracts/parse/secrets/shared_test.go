package secrets

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// sharedFiles returns the text of the files under a folder of the shared data, by path.
func sharedFiles(t *testing.T, folder string) map[string]string {
	t.Helper()
	root := os.Getenv("EBO_TEST_SHARED")
	if root == "" {
		t.Skip("EBO_TEST_SHARED does not name the folder of shared data")
	}
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(filepath.Join(root, folder)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, folder, path))
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestPublishedSessionsHaveNoCredentials(t *testing.T) {
	for _, folder := range []string{"bench", "corpus"} {
		for path, text := range sharedFiles(t, folder) {
			if _, kinds := Mask(text); kinds != nil {
				t.Errorf("%s/%s: found %v", folder, path, kinds)
			}
		}
	}
}

func TestPlantedValuesAreMasked(t *testing.T) {
	files := sharedFiles(t, "recordings")
	planted := map[string]bool{}
	for line := range strings.Lines(files["cases.jsonl"]) {
		var c struct {
			Planted []string `json:"planted"`
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		for _, value := range c.Planted {
			planted[value] = true
		}
	}
	delete(files, "cases.jsonl")
	checked := 0
	for path, text := range files {
		masked, _ := Mask(text)
		for value := range planted {
			checked += strings.Count(text, value)
			if strings.Contains(masked, value) {
				t.Errorf("%s keeps a planted value of %d bytes", path, len(value))
			}
		}
	}
	if checked == 0 {
		t.Error("no recording holds a planted value")
	}
}
