package importer

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/fsnotify/fsnotify"
)

// watchLimit is how many watches a follower may hold.
func watchLimit() int {
	if runtime.GOOS != "linux" {
		// On macOS each is an open file, and on Windows a buffer of 64 KiB.
		return 1024
	}
	// The user's other programs share this limit, which is at least 8,192.
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(allowed, 8192) / 2
}

// watches assigns a limited number of file system watches to the entries that are most likely to change.
type watches struct {
	watcher *fsnotify.Watcher
	events  chan fsnotify.Event
	errors  chan error
	// perEntry is set where watching a folder opens each of its entries, as kqueue does.
	perEntry bool
	// costs holds the cost of each watched path, and used is their sum.
	costs       map[string]int
	used, limit int
}

// newWatches returns a set that watches nothing if the system refuses a watcher. The follower then relies on polling.
func newWatches(limit int) *watches {
	w := &watches{costs: map[string]int{}, perEntry: !slices.Contains([]string{"linux", "windows"}, runtime.GOOS)}
	if watcher, err := fsnotify.NewBufferedWatcher(1024); err == nil {
		w.watcher = watcher
		w.events = watcher.Events
		w.errors = watcher.Errors
		w.limit = limit
	}
	return w
}

func (w *watches) close() {
	if w.watcher != nil {
		_ = w.watcher.Close()
	}
}

// cost returns how many watches an entry needs. It is 0 for a file whose folder is in watched, since the folder's watch
// reports its changes.
func (w *watches) cost(e *entry, watched map[string]int) int {
	switch {
	case e.folder != nil && w.perEntry:
		return 1 + e.folder.entries
	case e.folder != nil || e.file.isSymlink || watched[filepath.Dir(e.path)] == 0:
		return 1
	}
	return 0
}

// choose watches the first entries that fit, and leaves a quarter of the limit for calls of add until the next rescan. It
// returns the paths that are newly watched.
func (w *watches) choose(entries []*entry) (added []string) {
	chosen := map[string]int{}
	budget := w.limit * 3 / 4
	for _, e := range entries {
		if cost := w.cost(e, chosen); cost > 0 && cost <= budget {
			chosen[e.path] = cost
			budget -= cost
		}
	}
	for path := range w.costs {
		if chosen[path] == 0 {
			w.remove(path)
		}
	}
	for _, e := range entries {
		// A watch that is held already is set again, in case it was lost.
		if held := w.costs[e.path] > 0; chosen[e.path] > 0 && w.set(e.path, chosen[e.path]) && !held {
			added = append(added, e.path)
		}
	}
	return added
}

// add watches one more entry if there is room, and reports whether it did.
func (w *watches) add(e *entry) bool {
	cost := w.cost(e, w.costs)
	return w.costs[e.path] == 0 && cost > 0 && w.used+cost <= w.limit && w.set(e.path, cost)
}

func (w *watches) set(path string, cost int) bool {
	if w.watcher.Add(path) != nil {
		// With kqueue, some of a folder's entries may have been opened.
		_ = w.watcher.Remove(path)
		cost = 0
	}
	w.used += cost - w.costs[path]
	if cost == 0 {
		delete(w.costs, path)
		return false
	}
	w.costs[path] = cost
	return true
}

func (w *watches) remove(path string) {
	if cost := w.costs[path]; cost > 0 {
		_ = w.watcher.Remove(path) // it may have gone with its file
		delete(w.costs, path)
		w.used -= cost
	}
}
