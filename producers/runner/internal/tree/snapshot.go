package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// maxText is the size up to which a file can count as text.
const maxText = 1 << 20

// Snapshot is the state of all that a folder held at one time.
type Snapshot struct {
	dir     string
	entries map[string]version
	// texts is a temporary file with the content of each text file, so that the content is not kept in memory. It may be nil.
	texts *os.File
}

// version is the state of a file, a folder or a link. The zero value stands for none.
type version struct {
	exists bool
	// mode has the type and the permissions.
	mode           fs.FileMode
	sum            [sha256.Size]byte
	size, modified int64
	// offset and length locate the content in Snapshot.texts. The length is -1 for a binary or very large file.
	offset, length int64
}

func (v version) isLink() bool { return v.mode&fs.ModeSymlink != 0 }

// readVersion returns an entry's version, and its content if that is text.
func readVersion(e entry) (v version, text []byte, err error) {
	v = version{exists: true, mode: e.Mode().Type() | e.Mode().Perm(), modified: e.ModTime().UnixNano(), length: -1}
	if e.IsDir() {
		return v, nil, nil
	}
	v.size = e.Size()
	if v.size > maxText {
		digest := sha256.New()
		err = withFile(e.path, func(r io.Reader) error { _, err := io.Copy(digest, r); return err })
		digest.Sum(v.sum[:0])
		return v, nil, err
	}
	text, err = readContent(e.path, v)
	v.sum = sha256.Sum256(text)
	if bytes.IndexByte(text, 0) >= 0 {
		return v, nil, err
	}
	v.length = int64(len(text))
	return v, text, err
}

// readContent returns a file's bytes, or a link's target.
func readContent(path string, v version) ([]byte, error) {
	if !v.isLink() {
		return os.ReadFile(path)
	}
	link, err := os.Readlink(path)
	return []byte(link), err
}

// TakeSnapshot reads a folder. One that an agent has deleted is empty. Only a snapshot that has a file for its texts can be
// the start of a patch, and the caller keeps that file open until then.
func TakeSnapshot(ctx context.Context, dir string, texts *os.File) (*Snapshot, error) {
	s := &Snapshot{dir: dir, entries: map[string]version{}, texts: texts}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return s, nil //nolint:nilerr // it has been deleted
	}
	offset := int64(0)
	return s, walk(ctx, dir, nil, func(e entry) error {
		v, text, err := readVersion(e)
		if texts != nil && !inGit(e.name) {
			v.offset = offset
			offset += int64(len(text))
			_, writeErr := texts.Write(text)
			err = errors.Join(err, writeErr)
		}
		s.entries[e.name] = v
		return err
	})
}

// inGit reports whether a name is that of one of git's own files.
func inGit(name string) bool { return strings.Contains("/"+name+"/", "/.git/") }

// Changes is the difference between two snapshots of a folder. It reads the new content from the folder, which must not
// change while it is in use.
type Changes struct {
	before, after *Snapshot
	// all is in the order of the names.
	all []change
}

type change struct {
	name          string
	before, after version
}

// Compare returns what has changed between two snapshots.
func Compare(before, after *Snapshot) *Changes {
	c := &Changes{before: before, after: after}
	for name, now := range after.entries {
		if old := before.entries[name]; !old.exists || old.mode != now.mode || old.sum != now.sum {
			c.all = append(c.all, change{name, old, now})
		}
	}
	for name, old := range before.entries {
		if !after.entries[name].exists {
			c.all = append(c.all, change{name: name, before: old})
		}
	}
	slices.SortFunc(c.all, func(x, y change) int { return strings.Compare(x.name, y.name) })
	return c
}

// Empty reports whether nothing has changed.
func (c *Changes) Empty() bool { return len(c.all) == 0 }

// Size is about how many bytes [Changes.Pack] writes.
func (c *Changes) Size() (size int64) {
	const headerBytes = 1024
	for _, change := range c.all {
		size += headerBytes + change.after.size
	}
	return size
}

// Written lists the names of the files and links that are new or changed, without git's own.
func (c *Changes) Written() (names []string) {
	for _, change := range c.all {
		if change.after.exists && !change.after.mode.IsDir() && !inGit(change.name) {
			names = append(names, change.name)
		}
	}
	return names
}
