package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
)

const (
	// maxListed is how many files a source names. Its digest covers all.
	maxListed = 200
	deleted   = "gone"
)

// Snapshot is the state of a tree.
type Snapshot struct {
	verification.Source
	// Dirty lists all that git reports as changed or untracked, from the top.
	Dirty []string
}

// Snapshot hashes what differs from the commit. It leaves out what git ignores, and
// untracked files in the folders that are given. Staging a file changes nothing.
func (t Tree) Snapshot(ctx context.Context, exclude ...string) (s Snapshot, err error) {
	var (
		group  errgroup.Group
		hidden []string
	)
	group.Go(func() (err error) { s.Commit, s.Dirty, err = t.status(ctx, exclude); return err })
	group.Go(func() (err error) { hidden, err = t.uncheckedFiles(ctx); return err })
	if err := group.Wait(); err != nil {
		return s, err
	}
	digest := sha256.New()
	paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Dirty, hidden))))
	fmt.Fprintf(digest, "%s\x00", s.Commit)
	s.Files = map[string]string{}
	for _, path := range paths {
		content, err := fingerprint(ctx, filepath.Join(t.Top, path), exclude)
		if err != nil {
			return s, fmt.Errorf("%w; make it readable, or have git ignore it", err)
		}
		fmt.Fprintf(digest, "%s\x00%s\x00", path, content)
		s.Changed++
		if s.Changed <= maxListed {
			s.Files[strings.ToValidUTF8(path, "?")] = content
		}
	}
	s.Digest = fmt.Sprintf("%x", digest.Sum(nil))
	return s, nil
}

func (t Tree) status(ctx context.Context, exclude []string) (commit string, paths []string, err error) {
	out, err := git(ctx, t.Top, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return "", nil, err
	}
	// The number of fields in the entry of a changed, an unmerged and an untracked file. The path is the last field.
	fields := map[string]int{"1": 9, "u": 11, "?": 2}
	for entry := range strings.SplitSeq(out, "\x00") {
		if id, ok := strings.CutPrefix(entry, "# branch.oid "); ok && id != "(initial)" {
			commit = id
		}
		kind, _, _ := strings.Cut(entry, " ")
		if fields[kind] == 0 {
			continue
		}
		parts := strings.SplitN(entry, " ", fields[kind])
		path := strings.TrimSuffix(parts[len(parts)-1], "/")
		if kind != "?" || !slices.ContainsFunc(exclude, func(dir string) bool { return contracts.Inside(dir, filepath.Join(t.Top, path)) }) {
			paths = append(paths, path)
		}
	}
	return commit, paths, nil
}

// uncheckedFiles lists the files that git was told to assume unchanged or to skip, except those that a sparse checkout leaves out.
func (t Tree) uncheckedFiles(ctx context.Context) (paths []string, err error) {
	out, err := git(ctx, t.Top, "ls-files", "-v", "-z", "--recurse-submodules")
	for entry := range strings.SplitSeq(out, "\x00") {
		tag, path, _ := strings.Cut(entry, " ")
		switch tag {
		case "h":
			paths = append(paths, path)
		case "S", "s":
			if _, err := os.Lstat(filepath.Join(t.Top, path)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths, err
}

// fingerprint returns a text that changes whenever the content or the type of a path does.
func fingerprint(ctx context.Context, path string, exclude []string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return deleted, nil
	case err != nil:
		return "", err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return fmt.Sprintf("link %x", sha256.Sum256([]byte(target))), err
	case info.IsDir():
		if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil {
			return "folder", nil // git lists the folder's files separately
		}
		inner, err := Tree{Top: path}.Snapshot(ctx, exclude...)
		return "repository " + inner.Digest, err
	case !info.Mode().IsRegular():
		return "special", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	digest, kind := sha256.New(), ""
	if info.Mode()&0o100 != 0 {
		kind = "executable "
	}
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%s%x", kind, digest.Sum(nil)), errors.Join(err, ctx.Err())
}

// Difference says how one source differs from another, or returns "" if they are the same.
func Difference(before, now verification.Source) string {
	switch {
	case before.Digest == now.Digest:
		return ""
	case before.Commit != now.Commit:
		return fmt.Sprintf("the commit changed from %.12q to %.12q", before.Commit, now.Commit)
	}
	all := map[string]string{}
	maps.Copy(all, before.Files)
	maps.Copy(all, now.Files)
	maps.DeleteFunc(all, func(path, _ string) bool { return before.Files[path] == now.Files[path] })
	if len(all) == 0 || max(before.Changed, now.Changed) > maxListed {
		return "the source changed"
	}
	return "the source changed (" + ListPaths(slices.Sorted(maps.Keys(all))) + ")"
}

// ListPaths joins the first few paths for a message. A path with control characters is quoted.
func ListPaths(paths []string) string {
	const shown = 5
	names := slices.Clone(paths[:min(len(paths), shown)])
	for i, name := range names {
		if !strconv.CanBackquote(name) {
			names[i] = strconv.Quote(name)
		}
	}
	if len(paths) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-shown)
}
