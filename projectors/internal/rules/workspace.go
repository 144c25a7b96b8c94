package rules

import (
	"path"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// file is a file that a call changed.
type file struct {
	path string
	kind fileKind
	// createdByAgent says that the agent created the file in this attempt.
	createdByAgent bool
}

// pathState is the most that the agent has done with a path. The zero value means that it has not come across the path.
type pathState int

const (
	pathSeen pathState = iota + 1
	pathEdited
	pathCreated
)

// workspace tracks the files that the agent has read, edited or created.
type workspace struct {
	dir string
	// settings are the harnesses' hidden files and folders; see [New].
	settings []string
	known    map[string]pathState
}

func newWorkspace(dir string, settings []string) workspace {
	if dir != "" {
		dir = path.Clean(strings.ReplaceAll(dir, `\`, "/"))
	}
	return workspace{dir: dir, settings: settings, known: map[string]pathState{}}
}

// relative returns a path relative to the working directory if it lies inside it, and otherwise the cleaned path.
func (w *workspace) relative(name string) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if w.dir == "" {
		return name
	}
	if strings.HasPrefix(name, "../") {
		name = path.Join(w.dir, name)
	}
	if name == w.dir {
		return "."
	}
	return strings.TrimPrefix(name, strings.TrimSuffix(w.dir, "/")+"/")
}

// within reports whether a path is another, lies below it, or matches it as a pattern.
func within(name, other string) bool {
	matches, _ := path.Match(other, name)
	return matches || other == "." || name == other || strings.HasPrefix(name, other+"/")
}

func (w *workspace) mark(name string, how pathState) {
	putBounded(w.known, strings.Clone(name), how)
}

func (w *workspace) markSeen(name string) {
	name = w.relative(name)
	if w.known[name] == 0 {
		w.mark(name, pathSeen)
	}
}

func (w *workspace) markCreated(c *shell.Command) {
	for _, name := range c.CreatedPaths() {
		name = w.relative(name)
		if w.known[name] == 0 && name != "." {
			w.mark(name, pathCreated)
		}
	}
}

// addChange records a change. Writing a whole file counts as creating it, unless an earlier event has named the file.
func (w *workspace) addChange(change contracts.Change, mentioned func(name string) bool) file {
	name := w.relative(change.Path)
	whole := change.Op == contracts.OpAdd || change.Op == contracts.OpWrite
	how := w.known[name]
	switch {
	case how == pathCreated:
	case how == 0 && whole && !mentioned(name):
		w.mark(name, pathCreated)
	default:
		w.mark(name, pathEdited)
	}
	return file{path: name, kind: w.kind(name), createdByAgent: w.known[name] == pathCreated}
}

// touched reports whether the agent has made or changed a path, a folder above it, or anything below it.
// Git names paths from the top of the repository, and a shell from its current folder, so suffixes are compared too.
func (w *workspace) touched(name string) bool {
	for known, how := range w.known {
		related := within(known, name) || within(name, known) || strings.HasSuffix(known, "/"+name) || strings.HasSuffix(name, "/"+known)
		if how != pathSeen && related {
			return true
		}
	}
	return false
}

// outsideProject reports whether a folder is not the project's, because it is temporary, was created by the agent, or is named by
// a variable.
func (w *workspace) outsideProject(dir string) bool {
	if dir == "" {
		return false
	}
	dir = w.relative(dir)
	return path.IsAbs(dir) && w.dir != "" || strings.ContainsAny(dir, "$~") || w.disposable(dir) || w.known[dir] == pathCreated
}
