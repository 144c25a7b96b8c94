package runner

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

const exampleFile = "study.yaml"

//go:embed example example_lab
var example embed.FS

// WriteExample writes an example study that is ready to run, and returns the paths of its files,
// the study's first. If one of them exists, it writes none.
func WriteExample(dir string, harnesses []string) (paths []string, err error) {
	return writeExample("example", exampleFile, dir, map[string][]byte{filepath.Join(dir, "study.schema.json"): studyfile.JSONSchema(harnesses)})
}

// ExampleLab is the path of the manifest that [WriteExampleLab] writes, within its folder.
const ExampleLab = "humanish/labs/sign-up.yaml"

// WriteExampleLab is like [WriteExample], for a lab with its app.
func WriteExampleLab(dir string) (paths []string, err error) {
	return writeExample("example_lab", ExampleLab, dir, map[string][]byte{})
}

// writeExample writes an embedded folder, and some further files.
func writeExample(folder, mainFile, dir string, files map[string][]byte) (paths []string, err error) {
	if err := fs.WalkDir(example, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[filepath.Join(dir, strings.TrimPrefix(name, folder+"/"))], err = example.ReadFile(name)
		}
		return err
	}); err != nil {
		return nil, err
	}
	first := filepath.Join(dir, mainFile)
	paths = append([]string{first}, slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool { return path == first })...)
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists, so nothing was written; name another folder: ebo init FOLDER", path)
		}
	}
	for _, path := range paths {
		mode := fs.FileMode(0o666)
		if filepath.Ext(path) == ".sh" {
			mode = 0o777
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, files[path], mode)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
