// Package tree packs, unpacks, copies and compares the folders of a study.
//
// It keeps folders, regular files and symbolic links, follows no link, and skips
// anything else, such as a socket that an agent left.
package tree

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// entry is a file, folder or link in a tree. Its name is slash-separated, and relative to the root.
type entry struct {
	name, path string
	fs.FileInfo
}

func (e entry) isLink() bool { return e.Mode()&fs.ModeSymlink != 0 }

// Skip says which paths to leave out, with all that is in them.
type Skip func(path string) bool

// SkipGit leaves out git's own files.
func SkipGit(path string) bool { return filepath.Base(path) == ".git" }

// walk visits entries in the order of their names. If the root is a file, that is the only one.
func walk(ctx context.Context, root string, skip Skip, visit func(entry) error) error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		err = errors.Join(err, ctx.Err())
		if err != nil || path == root && d.IsDir() {
			return err
		}
		if path != root && skip != nil && skip(path) {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		e := entry{name: d.Name(), path: path}
		if path != root {
			e.name = filepath.ToSlash(path[len(filepath.Join(root, "x"))-1:])
		}
		if e.FileInfo, err = d.Info(); err != nil {
			return err
		}
		if !e.IsDir() && !e.isLink() && !e.Mode().IsRegular() {
			return nil
		}
		return visit(e)
	})
}

// The limits of a tree that is frozen.
const (
	maxBytes = 4 << 30
	maxFiles = 1_000_000
)

// CheckSize refuses a tree that is too large to freeze, without reading its files.
func CheckSize(ctx context.Context, root string, skip Skip) error {
	_, _, err := Size(ctx, root, skip)
	return err
}

// Size counts a tree's files and their bytes. It fails as [CheckSize] does.
func Size(ctx context.Context, root string, skip Skip) (files, size int64, err error) {
	var entries int64
	err = walk(ctx, root, skip, func(e entry) error {
		entries++
		if !e.IsDir() {
			files++
			size += e.Size()
		}
		if entries > maxFiles || size > maxBytes {
			return fmt.Errorf("it has more than %d files or %d GiB; have the task's setup fetch or build what is large", maxFiles, maxBytes>>30)
		}
		return nil
	})
	return files, size, err
}

// Pack writes a tree as a tar archive. The bytes depend only on names, contents, the
// targets of links and which files are executable, and not on times, owners or the umask.
func Pack(ctx context.Context, w io.Writer, root string, skip Skip) error {
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(buffered)
	err := walk(ctx, root, skip, func(e entry) (err error) {
		header := &tar.Header{Name: e.name, Mode: int64(normalizedMode(e.Mode())), Format: tar.FormatGNU}
		switch {
		case e.IsDir():
			header.Typeflag = tar.TypeDir
			return archive.WriteHeader(header)
		case e.isLink():
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = os.Readlink(e.path)
			return errors.Join(err, archive.WriteHeader(header))
		}
		header.Typeflag = tar.TypeReg
		header.Size = e.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		return withFile(e.path, func(r io.Reader) error {
			if _, err := io.CopyN(archive, r, e.Size()); err != nil {
				return fmt.Errorf("read %s: %w", e.path, err)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), buffered.Flush())
}

func normalizedMode(mode fs.FileMode) fs.FileMode {
	if mode.IsRegular() && mode&0o100 == 0 {
		return 0o644
	}
	return 0o755
}

func withFile(path string, use func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return use(file)
}

func writeAndClose(file *os.File, content io.Reader) error {
	_, err := io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Unpack unpacks an archive into a folder. No entry of the archive can write outside that folder.
func Unpack(ctx context.Context, archivePath, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return readArchive(ctx, archivePath, func(header *tar.Header, content io.Reader) error { return create(root, header, content) })
}

// readArchive visits the entries of a tar archive.
func readArchive(ctx context.Context, path string, visit func(*tar.Header, io.Reader) error) error {
	return withFile(path, func(r io.Reader) error {
		for archive := tar.NewReader(bufio.NewReaderSize(r, 256<<10)); ctx.Err() == nil; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = visit(header, archive)
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func create(root *os.Root, header *tar.Header, content io.Reader) error {
	name := filepath.FromSlash(header.Name)
	mode := normalizedMode(header.FileInfo().Mode())
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(name, mode)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return writeAndClose(file, content)
}

// Put copies a file to a name in a folder, in place of the file or link that has that name. It cannot write outside the folder.
func Put(dir, name, from string, executable bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(filepath.FromSlash(name)), 0o755); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return errors.New("the workspace has a folder of that name")
	}
	_ = root.Remove(name) // if this fails for a file that exists, so does the next step
	header := &tar.Header{Name: name, Mode: 0o644}
	if executable {
		header.Mode = 0o755
	}
	return withFile(from, func(r io.Reader) error { return create(root, header, r) })
}
