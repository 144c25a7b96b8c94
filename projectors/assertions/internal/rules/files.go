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
	// own says that the agent made it in this attempt.
	own bool
}

// origin is how the agent came to know a path.
type origin int

const (
	seen origin = iota + 1
	edited
	made
)

// workspace follows the files that the agent has met.
type workspace struct {
	dir string
	// settings is as [New] was given it.
	settings []string
	known    map[string]origin
}

func newWorkspace(dir string, settings []string) workspace {
	if dir != "" {
		dir = path.Clean(strings.ReplaceAll(dir, `\`, "/"))
	}
	return workspace{dir: dir, settings: settings, known: map[string]origin{}}
}

// locate returns a path relative to the working directory, if it lies inside it.
func (w *workspace) locate(name string) string {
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

func (w *workspace) note(name string, how origin) { put(w.known, strings.Clone(name), how) }

func (w *workspace) saw(name string) {
	if name = w.locate(name); w.known[name] == 0 {
		w.note(name, seen)
	}
}

func (w *workspace) made(c *shell.Command) {
	for _, name := range c.Creates() {
		if name = w.locate(name); w.known[name] == 0 && name != "." {
			w.note(name, made)
		}
	}
}

// change notes a change. A whole-file write makes a new file unless something has named the file before.
func (w *workspace) change(change contracts.Change, mentioned func(name string) bool) file {
	name := w.locate(change.Path)
	whole := change.Op == contracts.OpAdd || change.Op == contracts.OpWrite
	switch how := w.known[name]; {
	case how == made:
	case how == 0 && whole && !mentioned(name):
		w.note(name, made)
	default:
		w.note(name, edited)
	}
	return file{path: name, kind: w.kind(name), own: w.known[name] == made}
}

// touched reports whether the agent has made or changed a path, a folder above it, or anything below it.
// Git names paths from the top of the repository, and a shell from wherever it is, so their ends are compared too.
func (w *workspace) touched(name string) bool {
	for known, how := range w.known {
		related := within(known, name) || within(name, known) || strings.HasSuffix(known, "/"+name) || strings.HasSuffix(name, "/"+known)
		if how != seen && related {
			return true
		}
	}
	return false
}
