package seal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

const (
	maxManifest = 256 << 20
	maxSeal     = 4 << 10
)

// Bundle is a bundle that is open for reading. It is a file system of the files that its manifest
// lists. A read that reaches the end of a file fails if the file has changed.
type Bundle struct {
	Manifest
	// ID is the SHA-256 of the manifest.
	ID string

	path  string
	files fs.FS
	index map[string]File
	// manifestErr is why the manifest could not be read, or nil.
	manifestErr error
	close       func()
}

// Recognise reports whether a folder or an archive claims to be a bundle, even a damaged one. Only if
// thorough is set does it look inside an archive that another program has packed.
func Recognise(at string, thorough bool) (found bool) {
	if info, err := os.Stat(at); err != nil || !info.Mode().IsRegular() {
		return slices.ContainsFunc([]string{ManifestFile, sealFile}, func(name string) bool {
			file, err := openRegular(os.DirFS(at), name)
			if err != nil {
				return false
			}
			defer func() { _ = file.Close() }()
			return startsLikeBundle(name, file)
		})
	}
	if file, err := os.Open(at); err == nil {
		_, found = readHeader(file)
		_ = file.Close()
	}
	if !found && thorough {
		_ = walkArchive(at, func(name string, content io.Reader) error {
			found = startsLikeBundle(path.Base(name), content)
			if found {
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}

// startsLikeBundle reports whether a file starts as a bundle's manifest or seal does.
func startsLikeBundle(name string, content io.Reader) bool {
	mark := map[string]string{ManifestFile: `"` + path.Dir(Schema) + "/", sealFile: `"manifestSha256"`}[name]
	head, _ := io.ReadAll(io.LimitReader(content, 256))
	return mark != "" && bytes.Contains(head, []byte(mark))
}

// Open opens a bundle's folder or archive. It fails only if there is nothing to check,
// and leaves a bundle's faults for [Bundle.Verify] to report.
func Open(at string) (*Bundle, error) {
	info, err := os.Stat(at)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; name a bundle's folder or .tar.gz", at, errors.Unwrap(err))
	}
	dir := at
	cleanUp := func() {}
	var unpackErr error
	if info.Mode().IsRegular() && filepath.Base(at) == ManifestFile {
		dir = filepath.Dir(at)
	} else if !info.IsDir() {
		if dir, err = os.MkdirTemp("", "ebo-bundle-"); err != nil {
			return nil, err
		}
		cleanUp = func() { _ = os.RemoveAll(dir) }
		unpackErr = unpack(at, dir)
	}
	inner := dir
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].IsDir() {
		inner = filepath.Join(dir, entries[0].Name())
	}
	root, err := os.OpenRoot(inner)
	if err != nil {
		cleanUp()
		return nil, err
	}
	b := Read(root.FS())
	b.path = at
	b.manifestErr = cmp.Or(unpackErr, b.manifestErr)
	b.close = func() {
		_ = root.Close()
		cleanUp()
	}
	return b, nil
}

// Read is [Open] for a bundle that is a file system.
func Read(files fs.FS) *Bundle {
	b := &Bundle{files: files, index: map[string]File{}, close: func() {}}
	data, err := readFile(files, ManifestFile, maxManifest)
	sum := sha256.Sum256(data)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		b.manifestErr = errors.New("there is no " + ManifestFile + "; name a bundle that ebo exported")
	case err != nil:
		b.manifestErr = err
	case json.Unmarshal(data, &b.Manifest) != nil || path.Dir(b.Schema) != path.Dir(Schema):
		b.manifestErr = errors.New(ManifestFile + " is damaged, or not that of a bundle which ebo exported")
	case b.Schema != Schema:
		b.manifestErr = fmt.Errorf("the bundle has the format %.40q, and this ebo reads %s; use a newer one", b.Schema, Schema)
	case !slices.Contains(contracts.SharingClasses(), b.Class):
		b.manifestErr = fmt.Errorf("the sharing class %.40q is unknown", b.Class)
	default:
		b.ID = hex.EncodeToString(sum[:])
		for _, f := range b.Files {
			b.index[f.Path] = f
		}
	}
	return b
}

// Close removes what was unpacked.
func (b *Bundle) Close() { b.close() }

// Listed returns the manifest's entry of a file.
func (b *Bundle) Listed(name string) (File, bool) {
	f, listed := b.index[name]
	return f, listed
}

// Open implements [fs.FS].
func (b *Bundle) Open(name string) (fs.File, error) {
	listed, known := b.index[name]
	if !known || checkPath(name) != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file, err := openRegular(b.files, name)
	if err != nil {
		return nil, err
	}
	return &verifyingFile{File: file, listed: listed, sum: sha256.New()}, nil
}

// verifyingFile is a file that is compared with its manifest entry as it is read.
type verifyingFile struct {
	fs.File
	listed File
	sum    hash.Hash
	n      int64
}

func (c *verifyingFile) Read(p []byte) (int, error) {
	n, err := c.File.Read(p)
	c.sum.Write(p[:n])
	c.n += int64(n)
	differsAtEnd := errors.Is(err, io.EOF) && (c.n != c.listed.Bytes || hex.EncodeToString(c.sum.Sum(nil)) != c.listed.SHA256)
	if c.n > c.listed.Bytes || differsAtEnd {
		return n, fmt.Errorf("%s has changed", c.listed.Path)
	}
	return n, err
}

// openRegular opens only a regular file. It refuses a link, and a pipe, which could make a reader wait for ever.
func openRegular(files fs.FS, name string) (fs.File, error) {
	if info, err := fs.Lstat(files, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s %w", name, errUnsafePath)
	}
	return files.Open(name)
}

func readFile(files fs.FS, name string, limit int64) ([]byte, error) {
	file, err := openRegular(files, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s has more than %d bytes", name, limit)
	}
	return data, err
}
