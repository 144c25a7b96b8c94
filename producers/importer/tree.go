package importer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxPolled is how many of the most recently changed paths are polled, whether or not they are watched.
const maxPolled = 128

// tree is a follower's index of the files and folders under its roots.
type tree struct {
	roots   []string
	entries map[string]*entry
	// followedAs maps a folder's real path to the path by which it is followed, since symbolic links may give it several.
	followedAs map[string]string
	watches    *watches
	// touched holds the paths to scan next, and recent those to poll.
	touched, recent map[string]bool
}

// entry is a file or a folder in the tree.
type entry struct {
	path, stat string
	// lastActive is the modification time. For a folder, it is the latest of its own and those of its files.
	lastActive time.Time
	// Either folder or file is set.
	folder *folder
	transferState
}

func newTree(watchLimit int) tree {
	return tree{
		entries: map[string]*entry{}, followedAs: map[string]string{}, watches: newWatches(watchLimit),
		touched: map[string]bool{}, recent: map[string]bool{},
	}
}

// rescan walks all of the roots, and returns how long to wait until the next time.
func (f *follower) rescan(ctx context.Context) time.Duration {
	began := time.Now()
	w := f.newWalker()
	for _, root := range f.roots {
		w.visitOptional(ctx, root)
	}
	clear(f.followedAs)
	found := f.update(ctx, w)
	f.entries = make(map[string]*entry, len(found))
	for _, e := range found {
		f.entries[e.path] = e
		f.recheck(e)
	}
	// Of a folder and a file in it that are equally recent, the folder comes first.
	slices.SortFunc(found, func(x, y *entry) int {
		return cmp.Or(y.lastActive.Compare(x.lastActive), strings.Compare(x.path, y.path))
	})
	clear(f.recent)
	for _, e := range found[:min(len(found), maxPolled)] {
		f.recent[e.path] = true
	}
	for _, path := range f.watches.choose(found) {
		f.touched[path] = true
	}
	return max(f.tuning.rescan, rescanBackoffFactor*time.Since(began))
}

// visitOptional visits a root that need not exist yet.
func (w *walker) visitOptional(ctx context.Context, root string) {
	if err := w.visit(ctx, root, nil); errors.Is(err, fs.ErrNotExist) {
		w.result.addError(root, errGone)
	} else {
		w.result.addError(root, err)
	}
}

// scanTouched visits the touched paths. Below a touched folder, it enters only new folders and those that belong to an attempt's folder.
func (f *follower) scanTouched(ctx context.Context) {
	w := f.newWalker()
	touched := f.touched
	f.touched = map[string]bool{}
	w.skipDir = func(dir, realPath string, attempt *attemptFolder) bool {
		name, known := f.followedAs[realPath]
		return known && (name != dir || attempt == nil && !touched[dir])
	}
	// A manifest changes how its whole folder is read, so scan the folder in place of the manifest.
	for _, path := range slices.Collect(maps.Keys(touched)) {
		if dir := f.parent(path); dir != nil && (dir.attempt == nil || dir.attempt.dir == dir.path) {
			if found, err := w.attemptFolderAt(dir.path, []string{filepath.Base(path)}); found != nil || err != nil || dir.unreadable {
				touched[dir.path] = true
				delete(touched, path)
			}
		}
	}
	// A folder sorts before what it holds, and so is visited first.
	for _, path := range slices.Sorted(maps.Keys(touched)) {
		if dir := f.parent(path); dir != nil {
			w.visitChild(ctx, path, dir.attempt)
		} else if slices.Contains(f.roots, path) {
			w.visitOptional(ctx, path)
		}
	}
	for _, skip := range w.result.Skipped {
		if skip.Reason == string(errGone) {
			f.unwatch(skip.Path)
			delete(f.entries, skip.Path)
		}
	}
	for _, e := range f.update(ctx, w) {
		if time.Since(e.lastActive) < f.tuning.rescan && len(f.recent) < 4*maxPolled {
			f.recent[e.path] = true
		}
		if f.watches.add(e) {
			f.touched[e.path] = true
		}
	}
}

// update adds a walker's results to the tree, and queues the files that have changed. It returns their entries, folders first.
func (f *follower) update(ctx context.Context, w *walker) (found []*entry) {
	upsert := func(path, stat string, modified time.Time, isFolder bool) *entry {
		e := f.entries[path]
		if e == nil || (e.folder != nil) != isFolder {
			e = &entry{path: path}
			f.entries[path] = e
		}
		e.stat = stat
		e.lastActive = modified
		found = append(found, e)
		return e
	}
	for _, dir := range w.folders {
		upsert(dir.path, statOf(dir.info), dir.info.ModTime(), true).folder = dir
		f.followedAs[dir.realPath] = dir.path
		dir.info = nil
	}
	for _, file := range w.files {
		f.enqueueIfChanged(ctx, upsert(file.location, file.stat, file.modified, false), file)
		if dir := f.entries[filepath.Dir(file.location)]; dir != nil && file.modified.After(dir.lastActive) {
			dir.lastActive = file.modified
		}
	}
	for _, failed := range w.result.Failed {
		f.addFailure(failed)
	}
	for _, path := range w.result.Exports {
		f.addFailure(Skip{path, "a bundle is not followed; import it once, without --follow"})
	}
	return found
}

func (t *tree) parent(path string) *folder {
	if dir := filepath.Dir(path); dir != path && t.entries[dir] != nil {
		return t.entries[dir].folder
	}
	return nil
}

// unwatch removes the watch on a path. For a folder it also drops everything below it, because if the folder was moved,
// those watches would keep reporting the old paths.
func (t *tree) unwatch(path string) {
	t.watches.remove(path)
	if t.entries[path] == nil || t.entries[path].folder == nil {
		return
	}
	prefix := path + string(filepath.Separator)
	for name, e := range t.entries {
		if name == path || strings.HasPrefix(name, prefix) {
			t.watches.remove(name)
			if e.folder != nil {
				delete(t.followedAs, e.folder.realPath)
			}
			delete(t.entries, name)
		}
	}
}

// poll marks the roots and the recent paths as touched if their stat has changed.
func (t *tree) poll() {
	for _, path := range slices.AppendSeq(slices.Clone(t.roots), maps.Keys(t.recent)) {
		var before, now string
		if e := t.entries[path]; e != nil {
			before = e.stat
		}
		if info, err := os.Stat(path); err == nil {
			now = statWithWAL(path, info)
		}
		if now != before {
			t.touched[path] = true
		}
	}
}
