package importer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/producers/internal/sqlite"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// file is a file to import.
type file struct {
	// path is stored with the source, and location is where its bytes can be read.
	path, location string
	// identity determines the source's id. It is the path, or the content's hash for input that has no path.
	identity string
	size     int64
	// stat is empty for input whose changes cannot be detected without reading it, such as a pipe.
	stat      string
	modified  time.Time
	isSymlink bool
	// The remaining fields are set for a file in an attempt's folder.
	binding contracts.Binding
	role    contracts.FileRole
	// harness is the harness that reads a file of the role FileOwn.
	harness string
}

// attemptFolder is a folder that holds one attempt, as an adapter's [contracts.Bundler] has recognised from a manifest.
type attemptFolder struct {
	contracts.Bundle
	dir, harness string
}

// folder is a folder that a walker has listed.
type folder struct {
	// realPath is the path with symbolic links resolved.
	path, realPath string
	info           fs.FileInfo
	entries        int
	// attempt is the attempt's folder that this folder is, or lies in. unreadable is set while its listing or manifest cannot be read.
	attempt    *attemptFolder
	unreadable bool
}

// walker lists the files under some paths.
type walker struct {
	adapters []contracts.Adapter
	exclude  fs.FileInfo
	// skipDir, unless nil, reports whether to leave out a folder.
	skipDir func(dir, realPath string, attempt *attemptFolder) bool

	files   []*file
	folders []*folder
	result  Result
	// seen holds the paths of files and the real paths of folders, so that neither a
	// repeated argument nor a loop of links lists anything twice.
	seen    map[string]bool
	spooled []string
	// argument is the path that the user gave.
	argument string
}

func (im *Importer) newWalker() *walker {
	exclude, _ := os.Stat(im.Exclude)
	return &walker{adapters: im.Adapters, exclude: exclude, seen: map[string]bool{}}
}

func (w *walker) visitArgument(ctx context.Context, path string) {
	if path == Stdin {
		w.result.addError(path, w.spool(path, os.Stdin))
		return
	}
	path, err := filepath.Abs(path)
	if err != nil {
		w.result.addError(path, err)
		return
	}
	w.argument = path
	// A pipe is read only if it is named, as with <(command).
	if info, err := os.Stat(path); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		w.result.addError(path, w.visit(ctx, path, nil))
		return
	}
	pipe, err := os.Open(path)
	if err == nil {
		err = errors.Join(w.spool(path, pipe), pipe.Close())
	}
	w.result.addError(path, err)
}

func (w *walker) visit(ctx context.Context, path string, attempt *attemptFolder) error {
	if database := sqlite.Owner(path); database != "" && attempt == nil && existsAsDatabase(database) {
		// A change to a database's write-ahead log is a change to the database.
		path = database
	}
	if w.ignores(path) {
		return errIgnored
	}
	info, err := os.Lstat(path)
	linked := err == nil && !info.IsDir() && !info.Mode().IsRegular()
	if linked {
		info, err = os.Stat(path)
	}
	switch {
	case err != nil:
		return err
	case attempt == nil && w.isExport(path, info):
		if w.firstVisit(path) {
			w.result.Exports = append(w.result.Exports, path)
		}
		return nil
	case info.IsDir():
		return w.enter(ctx, path, info, attempt)
	case !info.Mode().IsRegular():
		return skipError("not a regular file")
	case !w.firstVisit(path):
		return nil
	}
	f := &file{
		path: filepath.ToSlash(path), location: path, identity: path, role: contracts.FileNative,
		size: info.Size(), stat: statWithWAL(path, info), modified: info.ModTime(), isSymlink: linked,
	}
	if attempt != nil {
		name, _ := filepath.Rel(attempt.dir, path)
		f.binding = contracts.Binding{Harness: attempt.harness, Session: attempt.Session}
		f.role = attempt.Role(filepath.ToSlash(name))
		f.harness = attempt.harness
	}
	if f.role == contracts.FileIgnored {
		return skipError("no part of the bundle's evidence")
	}
	w.files = append(w.files, f)
	return nil
}

const errIgnored skipError = "a harness's credentials or working files, which ebo never opens"

func (w *walker) ignores(path string) bool {
	path = filepath.ToSlash(path)
	return slices.ContainsFunc(w.adapters, func(adapter contracts.Adapter) bool {
		ignores := adapter.Harness().Ignores
		return ignores != nil && ignores(path)
	})
}

func existsAsDatabase(path string) bool {
	info, err := os.Stat(path)
	return err == nil && sqlite.MayBeDatabase(info)
}

func (w *walker) isExport(path string, info fs.FileInfo) bool {
	return (info.IsDir() || strings.HasSuffix(strings.ToLower(path), "gz")) && seal.Recognise(path, path == w.argument)
}

func (w *walker) firstVisit(key string) bool {
	seen := w.seen[key]
	w.seen[key] = true
	return !seen
}

func (w *walker) enter(ctx context.Context, dir string, info fs.FileInfo, attempt *attemptFolder) error {
	realPath, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	excluded := os.SameFile(info, w.exclude) || w.skipDir != nil && w.skipDir(dir, realPath, attempt)
	if excluded || !w.firstVisit(realPath) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	if err == nil && attempt == nil {
		attempt, err = w.attemptFolderAt(dir, names)
	}
	w.folders = append(w.folders, &folder{path: dir, realPath: realPath, info: info, entries: len(names), attempt: attempt, unreadable: err != nil})
	for i := 0; i < len(names) && err == nil && ctx.Err() == nil; i++ {
		w.visitChild(ctx, filepath.Join(dir, names[i]), attempt)
	}
	return err
}

const errGone skipError = "a broken link, or just deleted"

// visitChild visits an entry of a folder. Unlike a path that the user has named, it may be skipped because of its name.
func (w *walker) visitChild(ctx context.Context, path string, attempt *attemptFolder) {
	if name := filepath.Base(path); name == ".git" || name == "node_modules" {
		w.result.addError(path, skipError("not searched; name it to import it"))
	} else if err := w.visit(ctx, path, attempt); errors.Is(err, fs.ErrNotExist) {
		w.result.addError(path, errGone)
	} else if !errors.Is(err, errIgnored) { // that is normal, and is said only of a path that the user has named
		w.result.addError(path, err)
	}
}

func (w *walker) attemptFolderAt(dir string, names []string) (*attemptFolder, error) {
	for _, adapter := range w.adapters {
		if bundler, ok := adapter.(contracts.Bundler); ok {
			found, err := bundler.Bundle(os.DirFS(dir), names)
			if errors.Is(err, contracts.ErrUnfinished) {
				return nil, skipError(err.Error())
			} else if err != nil {
				return nil, err
			}
			if found != nil {
				return &attemptFolder{Bundle: *found, dir: dir, harness: adapter.Harness().Name}, nil
			}
		}
	}
	return nil, nil
}

// spool copies input that can be read only once to a temporary file. The input is identified by its content, so that the
// same input is stored once.
func (w *walker) spool(path string, from io.Reader) error {
	copied, err := os.CreateTemp("", "ebo-input-")
	if err != nil {
		return err
	}
	w.spooled = append(w.spooled, copied.Name())
	digest := sha256.New()
	size, err := io.Copy(io.MultiWriter(copied, digest), from)
	err = errors.Join(err, copied.Close())
	if err == nil {
		w.files = append(w.files, &file{path: path, location: copied.Name(), identity: string(digest.Sum(nil)), size: size, role: contracts.FileNative})
	}
	return err
}

func (w *walker) cleanUp() {
	for _, path := range w.spooled {
		_ = os.Remove(path)
	}
}

// statOf returns a text that changes whenever the file does. It includes the ctime, which a rewrite cannot set back.
func statOf(info fs.FileInfo) string {
	changed := info.ModTime()
	if t := times.Get(info); t.HasChangeTime() {
		changed = t.ChangeTime()
	}
	return fmt.Sprintf("%x-%x-%x", info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
}

// statWithWAL is like statOf, and also changes with the write-ahead log of a file that may be a database.
func statWithWAL(path string, info fs.FileInfo) string {
	if !sqlite.MayBeDatabase(info) {
		return statOf(info)
	}
	wal, err := os.Stat(sqlite.WALPath(path))
	if err != nil {
		return statOf(info)
	}
	return statOf(info) + "+" + statOf(wal)
}

// errorText returns an error's text without the path, which is reported separately.
func errorText(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}
