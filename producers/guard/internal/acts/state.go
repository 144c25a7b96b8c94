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

// state is what the text so far tells of the shell.
type state struct {
	// dirs are the folders that it may be in. The list is replaced, and never changed.
	dirs []string
	// variables holds those whose value is sure.
	variables map[string]string
}

// inherited returns the variables that a shell has in common with the program that judges it.
func inherited() map[string]string {
	variables := map[string]string{}
	for _, name := range []string{"HOME", "TMPDIR"} {
		if value := os.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	return variables
}

func (s *state) clone() state { return state{s.dirs, maps.Clone(s.variables)} }

// merge leaves what holds whichever of the two states the shell is in.
func (s *state) merge(other state) {
	s.dirs = union(other.dirs, s.dirs)
	maps.DeleteFunc(s.variables, func(name, value string) bool {
		otherValue, known := other.variables[name]
		return !known || otherValue != value
	})
}

// union keeps the first folder and the latest ones, and an unknown one for those that are too many.
func union(earlier, later []string) []string {
	all := slices.Clone(earlier)
	for _, dir := range later {
		if !slices.Contains(all, dir) {
			all = append(all, dir)
		}
	}
	if len(all) > maxDirs {
		return slices.Concat(all[:1], []string{"/" + hole}, all[len(all)-maxDirs+2:])
	}
	return all
}

// value returns that of a variable, if it is sure.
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
		if plain && value != hole && len(value) <= maxValue && len(w.variables) < maxVariables {
			w.variables[a.Name.Value] = value
		}
	}
}

func (w *walker) changeDir(r run) {
	target := hole
	if operands := r.operands(); len(operands) > 0 && operands[0] != "-" {
		target = operands[0]
	} else if len(r.args) == 0 && r.program == "cd" {
		target = "~"
	}
	var entered []string
	for _, dir := range w.dirs {
		entered = union(entered, []string{filepath.Clean(join(dir, target))})
	}
	if strings.Contains(target, hole) {
		entered = union(w.dirs, entered) // it may be the folder that the shell is in
	}
	w.entered = entered
	if slices.ContainsFunc(entered, func(dir string) bool { return !exists(dir) }) {
		w.dirs = union(w.dirs, entered) // it may fail
	} else {
		w.dirs = entered
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
