//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness"
)

// walkFiles visits the regular files under a folder, in the order of their paths.
func walkFiles(folder string, visit func(path string, size int64) error) error {
	// The trailing separator makes WalkDir follow the folder if it is a symbolic link.
	return filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(path, info.Size())
	})
}

func sizeOf(folder string) (total int64, err error) {
	err = walkFiles(folder, func(_ string, size int64) error {
		total += size
		return nil
	})
	return total, err
}

// A filter says whether a file is to be measured.
type filter func(path string, size int64) bool

// writtenBy keeps the files that a harness's adapter recognises.
func writtenBy(name string) (filter, error) {
	for _, adapter := range harness.All() {
		if adapter.Harness().Name != name {
			continue
		}
		return func(path string, _ int64) bool {
			for record := range jsonl.Sniff(headOf(path)) {
				if adapter.Recognise(filepath.ToSlash(path), record) {
					return true
				}
			}
			return false
		}, nil
	}
	return nil, fmt.Errorf("no harness is called %q; 'ebo harnesses' lists them", name)
}

// headOf returns as much of a file's start as can be read.
func headOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return head
}

// aTenth keeps files from all over a folder, which together have about a tenth of its bytes.
func aTenth() filter {
	var seen, kept int64
	return func(_ string, size int64) bool {
		seen += size
		if kept+size/2 > seen/10 {
			return false
		}
		kept += size
		return true
	}
}

// copySome copies the files that a filter keeps into another folder.
func copySome(from, to string, keep filter) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	return walkFiles(from, func(path string, size int64) error {
		relative, err := filepath.Rel(from, path)
		if err != nil || !keep(path, size) {
			return err
		}
		return linkOrCopy(path, filepath.Join(to, relative))
	})
}

func linkOrCopy(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, data, 0o600))
}
