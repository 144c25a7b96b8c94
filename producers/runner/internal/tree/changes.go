package tree

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// An archive of changes is a tar archive, whose entries may have these PAX records.
const (
	recordDeleted = "EBO.deleted"
	// recordPlaceholders marks an entry that has placeholders in its name, its target or its content.
	recordPlaceholders = "EBO.placeholders"
)

// Order is the order of the files in an archive of changes. They are made again in that order.
type Order int

// The orders.
const (
	// ByName gives equal changes equal bytes, even if they were made in parallel.
	ByName Order = iota
	// ByTime keeps which of two files is the newer, by which build tools tell what is stale.
	ByTime
)

// Pack writes the changes as an archive for [Apply], with placeholders in place of their values. It returns the names of the
// placeholders that it has used.
func (c *Changes) Pack(ctx context.Context, w io.Writer, order Order, placeholders []Placeholder) (used []string, err error) {
	// Deletions and folders come before the files, and stay in the order of their names.
	place := func(c change) int64 {
		switch {
		case !c.after.exists || c.after.mode.IsDir():
			return -1
		case order == ByTime:
			return max(c.after.modified, 0)
		}
		return 0
	}
	changes := slices.Clone(c.all)
	slices.SortStableFunc(changes, func(x, y change) int { return cmp.Compare(place(x), place(y)) })
	buffered := bufio.NewWriterSize(w, 256<<10)
	archive := tar.NewWriter(buffered)
	for _, change := range changes {
		parent := path.Dir(change.name)
		if parent != "." && !c.after.entries[parent].mode.IsDir() {
			continue // it went with its folder
		}
		r := hiding(placeholders, change.after.length >= 0)
		if err := errors.Join(c.packEntry(archive, change, r), ctx.Err()); err != nil {
			return nil, err
		}
		used = append(used, r.used...)
	}
	slices.Sort(used)
	return slices.Compact(used), errors.Join(archive.Close(), buffered.Flush())
}

func (c *Changes) packEntry(archive *tar.Writer, change change, r *replacer) (err error) {
	v, file := change.after, filepath.Join(c.after.dir, change.name)
	header := &tar.Header{
		Typeflag: tar.TypeReg, Name: r.replace(change.name), Mode: int64(v.mode.Perm()), Format: tar.FormatPAX, PAXRecords: map[string]string{},
	}
	copyContent := func(w io.Writer) (size int64, err error) {
		err = withFile(file, func(content io.Reader) (err error) {
			size, err = r.copy(w, content)
			return err
		})
		return size, err
	}
	switch {
	case !v.exists:
		header.PAXRecords[recordDeleted] = "true"
	case v.mode.IsDir():
		header.Typeflag = tar.TypeDir
	case v.isLink():
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(file)
		header.Linkname = r.replace(header.Linkname)
	default:
		header.Size, err = copyContent(io.Discard)
	}
	if len(r.used) > 0 {
		header.PAXRecords[recordPlaceholders] = "true"
	}
	if err = errors.Join(err, archive.WriteHeader(header)); err == nil && header.Size > 0 {
		_, err = copyContent(archive)
	}
	return err
}

// Apply makes the changes of an archive in a folder, with the placeholders' values back in place. No entry can write outside
// that folder.
func Apply(ctx context.Context, archivePath, dir string, placeholders []Placeholder) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var folders []*tar.Header
	err = readArchive(ctx, archivePath, func(header *tar.Header, content io.Reader) error {
		r := &replacer{}
		if header.PAXRecords[recordPlaceholders] != "" {
			r = restoring(placeholders)
		}
		header.Name = filepath.FromSlash(r.replace(header.Name))
		if header.Typeflag == tar.TypeDir {
			folders = append(folders, header)
		}
		return applyEntry(root, header, content, r)
	})
	// A folder may be read-only, so it gets its mode last.
	for _, header := range slices.Backward(folders) {
		err = errors.Join(err, root.Chmod(header.Name, fs.FileMode(header.Mode).Perm()))
	}
	return err
}

func applyEntry(root *os.Root, header *tar.Header, content io.Reader, r *replacer) error {
	name := header.Name
	if info, err := root.Lstat(name); err == nil && info.IsDir() && header.Typeflag == tar.TypeDir {
		return root.Chmod(name, 0o700)
	}
	if err := root.RemoveAll(name); err != nil || header.PAXRecords[recordDeleted] != "" {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(name, 0o700)
	case tar.TypeSymlink:
		return root.Symlink(r.replace(header.Linkname), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = r.copy(file, content)
	// The file system's own clock is too coarse to keep the files' order.
	now := time.Now()
	return errors.Join(err, file.Close(), root.Chtimes(name, now, now), root.Chmod(name, fs.FileMode(header.Mode).Perm()))
}
