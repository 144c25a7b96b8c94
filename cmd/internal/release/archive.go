package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"time"
)

// epoch is the modification time of every file, so that an archive depends only on its content.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// contents returns the files of an archive: the program, the manual, and the licences of the program's dependencies.
func (c clone) contents(env []string, program string) (fs.FS, error) {
	listed, err := run(c.dir, nil, "git", "ls-files", "README.md", "CHANGELOG.md", "LICENSE", "docs")
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	add := func(name, from string, mode fs.FileMode) {
		data, readErr := os.ReadFile(from)
		files[name] = &fstest.MapFile{Data: data, Mode: mode, ModTime: epoch}
		err = errors.Join(err, readErr)
		if dir := filepath.ToSlash(filepath.Dir(name)); dir != "." {
			files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: epoch}
		}
	}
	add(filepath.Base(program), program, 0o755)
	for name := range strings.SplitSeq(listed, "\n") {
		add(name, filepath.Join(c.dir, name), 0o644)
	}
	notices, noticesErr := c.notices(env)
	files["NOTICES.txt"] = &fstest.MapFile{Data: notices, Mode: 0o644, ModTime: epoch}
	return files, errors.Join(err, noticesErr)
}

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|notice|copying)`)

func (c clone) notices(env []string) ([]byte, error) {
	listed, err := run(c.dir, env, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/ebo")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(listed, "\n"))) {
		module, dir, _ := strings.Cut(line, " ")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if licenceFile.MatchString(entry.Name()) && !entry.IsDir() {
				data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
				if err != nil {
					return nil, err
				}
				fmt.Fprintf(&text, "==== %s: %s\n\n%s\n", module, entry.Name(), data)
			}
		}
	}
	return text.Bytes(), nil
}

func packTar(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	err := errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
	return packed.Bytes(), err
}

func packZip(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(archive.AddFS(files), archive.Close())
	return packed.Bytes(), err
}
