package acts

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxDirs      = 16
	maxVariables = 200
	maxValue     = 4 << 10
)

// state is what the script so far shows of the shell's state.
type state struct {
	// dirs are the shell's possible working directories. The slice is replaced, and never modified.
	dirs []string
	// variables holds the variables whose value is certain.
	variables map[string]string
}

// inheritedVariables returns the variables that the shell is assumed to share with this process.
func inheritedVariables() map[string]string {
	variables := map[string]string{}
	for _, name := range []string{"HOME", "TMPDIR"} {
		if value := os.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	return variables
}

func (s *state) clone() state { return state{s.dirs, maps.Clone(s.variables)} }

// merge keeps only what is true in both states.
func (s *state) merge(other state) {
	s.dirs = union(other.dirs, s.dirs)
	maps.DeleteFunc(s.variables, func(name, value string) bool {
		otherValue, known := other.variables[name]
		return !known || otherValue != value
	})
}

// union merges two lists of folders. Beyond maxDirs it keeps the first and the latest ones, and an unknown folder in place of the
// rest.
func union(earlier, later []string) []string {
	all := slices.Clone(earlier)
	for _, dir := range later {
		if !slices.Contains(all, dir) {
			all = append(all, dir)
		}
	}
	if len(all) > maxDirs {
		return slices.Concat(all[:1], []string{"/" + unknown}, all[len(all)-maxDirs+2:])
	}
	return all
}

// value returns the value of a variable, if that is certain.
func (s *state) value(name string) (string, bool) {
	if name == "PWD" && len(s.dirs) == 1 {
		return s.dirs[0], true
	}
	value, known := s.variables[name]
	return value, known
}

func (w *walker) assign(all []*syntax.Assign) {
	for _, a := range all {
		if a.Name == nil || a.Naked {
			continue
		}
		value := w.text(a.Value)
		delete(w.variables, a.Name.Value)
		plain := !a.Append && a.Index == nil && a.Array == nil
		if plain && value != unknown && len(value) <= maxValue && len(w.variables) < maxVariables {
			w.variables[a.Name.Value] = value
		}
	}
}

func (w *walker) changeDir(r invocation) {
	target := unknown
	if operands := r.operands(); len(operands) > 0 && operands[0] != "-" {
		target = operands[0]
	} else if len(r.args) == 0 && r.program == "cd" {
		target = "~"
	}
	var entered []string
	for _, dir := range w.dirs {
		entered = union(entered, []string{filepath.Clean(join(dir, target))})
	}
	if strings.Contains(target, unknown) {
		entered = union(w.dirs, entered) // the target may be the current folder
	}
	w.dirsAfterCd = entered
	if slices.ContainsFunc(entered, func(dir string) bool { return !exists(dir) }) {
		w.dirs = union(w.dirs, entered) // the cd may fail
	} else {
		w.dirs = entered
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
