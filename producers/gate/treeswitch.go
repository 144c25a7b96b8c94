package gate

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Top returns the top of the working tree that holds a folder, or "". It does not run git.
func Top(dir string) string {
	dir, err := resolve(dir)
	if err != nil {
		return ""
	}
	return Nearest(dir, ".git")
}

// TreeSwitch is an agent's move from its project's working tree to another one of the same repository. The zero value means that
// the agent has not moved.
type TreeSwitch struct{ From, To string }

// TreeSwitchOf returns the switch of an agent that was started in the project's folder, and is now in dir.
func TreeSwitchOf(project, dir string) TreeSwitch {
	from, to := Top(project), Top(dir)
	if from == "" || to == "" || from == to || commonDir(from) != commonDir(to) {
		return TreeSwitch{}
	}
	return TreeSwitch{from, to}
}

// Path returns the counterpart of a path in the tree that the agent is in. A path outside the original tree is unchanged.
func (m TreeSwitch) Path(path string) string {
	if m.From == "" || path == "" {
		return path
	}
	resolved, err := resolve(path)
	if err != nil || !contracts.Inside(m.From, resolved) {
		return path
	}
	relative, _ := filepath.Rel(m.From, resolved)
	return filepath.Join(m.To, relative)
}

// commonDir returns the folder that all working trees of a repository share, as gitrepository-layout(5) describes it.
func commonDir(top string) string {
	dir := filepath.Join(top, ".git")
	if text, err := os.ReadFile(dir); err == nil {
		dir = startingAt(top, strings.TrimPrefix(string(text), "gitdir:"))
	}
	if text, err := os.ReadFile(filepath.Join(dir, "commondir")); err == nil {
		dir = startingAt(dir, string(text))
	}
	if resolved, err := resolve(dir); err == nil {
		return resolved
	}
	return dir
}

func startingAt(dir, path string) string {
	path = strings.TrimSpace(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
