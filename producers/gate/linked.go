package gate

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Top returns the top of the working tree that holds a folder, or nothing. It does not run git.
func Top(dir string) string {
	dir, err := resolve(dir)
	if err != nil {
		return ""
	}
	return Nearest(dir, ".git")
}

// Move is an agent's way from the working tree of its project to another one of the same repository.
// The zero value is that of an agent that has stayed.
type Move struct{ From, To string }

// MoveOf returns the move of an agent that was started in one folder, and is now in another.
func MoveOf(project, dir string) Move {
	from, to := Top(project), Top(dir)
	if from == "" || to == "" || from == to || commonDir(from) != commonDir(to) {
		return Move{}
	}
	return Move{from, to}
}

// Path returns the counterpart of a path in the tree that the agent is in. One outside the tree that it left stays as it is.
func (m Move) Path(path string) string {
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
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
