package acts

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// maxSteps bounds the links and missing folders that are followed in one path.
const maxSteps = 255

// Files is a pattern of paths. One that is relative holds only inside the root.
type Files struct {
	exact, anyCase *regexp.Regexp
	absolute       bool
}

// ParseFiles reads a pattern, in which ** stands for any number of folders.
func ParseFiles(text string) (f Files, err error) {
	text = filepath.ToSlash(atHome(strings.TrimPrefix(text, "./")))
	if text == "" || slices.Contains(strings.Split(text, "/"), "..") {
		return f, errors.New("must be a path from the root, from ~/ or from /, with no .. in it")
	}
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	expression, err := pattern.Regexp(text, pattern.Filenames|pattern.EntireString|pattern.GlobLeadingDot)
	if err == nil {
		f.exact, err = regexp.Compile(expression)
	}
	if err == nil {
		f.anyCase, err = regexp.Compile("(?i)" + expression)
	}
	if err != nil {
		return f, errors.New("is no pattern of paths")
	}
	f.absolute = filepath.IsAbs(text)
	return f, nil
}

// Place has the folders that relative patterns start from, for one call.
type Place struct {
	roots []string
	// resolved remembers where links lead.
	resolved map[string]string
}

// NewPlace returns a place with some absolute roots.
func NewPlace(roots []string) *Place { return &Place{roots, map[string]string{}} }

func (p *Place) resolve(path string) string {
	if _, known := p.resolved[path]; !known {
		p.resolved[path] = resolve(path, maxSteps)
	}
	return p.resolved[path]
}

// Is reports whether an act is surely about one of these files, wherever its links lead.
func (f Files) Is(a Act, at *Place) bool {
	return a.path != "" && f.surelyHas(a.withMatches(a.path), a, at)
}

// surelyHasOperand reports whether a command's operand is one of these files. An absolute
// pattern that takes in the root, as /tmp/** may, says nothing of what is near the project.
func (f Files) surelyHasOperand(operand string, a Act, at *Place) bool {
	if f.absolute && slices.ContainsFunc(at.roots, func(root string) bool { return f.holds(f.exact, root, at.resolve(root)) }) {
		return false
	}
	names := a.withMatches(operand)
	if dir, base := filepath.Split(operand); strings.Trim(base, "*") == "" {
		names = append(names, dir+".") // all that is in a folder counts as the folder
	}
	return f.surelyHas(names, a, at)
}

func (f Files) surelyHas(names []string, a Act, at *Place) bool {
	for _, name := range names {
		for _, path := range joinEach(a.dirs, name) {
			inside := func(root string) bool { return f.holds(f.exact, at.resolve(root), at.resolve(path)) }
			if strings.Contains(path, hole) || !slices.ContainsFunc(at.roots, inside) {
				return false
			}
		}
	}
	return true
}

// MayBe reports whether an act names one of these files, by itself or among a command's words,
// before or after its links are followed, and in any letter case. One that is surely among the exceptions does not count.
func (f Files) MayBe(a Act, except Exceptions, at *Place) bool {
	return a.Opaque || f.mayHave(append(withoutExcluded(a.words), a.path), a, except, at)
}

// MayChange is like [Files.MayBe], but leaves out the files that an act is known only to read.
func (f Files) MayChange(a Act, except Exceptions, at *Place) bool {
	return a.Opaque || f.mayHave(a.written(), a, except, at)
}

func (f Files) mayHave(words []string, a Act, except Exceptions, at *Place) bool {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return except.haveOperand(word, a, at) })
	for _, name := range a.names(words) {
		for _, path := range joinEach(a.dirs, name) {
			for _, root := range at.roots {
				if f.holds(f.anyCase, root, filepath.Clean(path)) || f.holds(f.anyCase, at.resolve(root), at.resolve(path)) {
					return true
				}
			}
		}
	}
	return false
}

func (a Act) withMatches(word string) []string { return append([]string{word}, a.matches[word]...) }

// wildcards removes what may stand for nothing.
var wildcards = strings.NewReplacer(hole, "", "*", "")

// names returns what in some words could be a file: a word, what its wildcards match, or its value as
// in --file=NAME. An unknown part may be empty, as in .env*, or be the home folder, as in $DIR/.ssh.
func (a Act) names(words []string) (all []string) {
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		all = append(all, a.matches[word]...)
		_, value, _ := strings.Cut(word, "=")
		for _, name := range []string{word, value} {
			all = append(all, name, wildcards.Replace(name))
			if rest, unknown := strings.CutPrefix(name, hole+"/"); unknown {
				all = append(all, "~/"+rest, rest)
			}
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return name == "" })
}

func (f Files) holds(expression *regexp.Regexp, root, path string) bool {
	if !f.absolute {
		var err error
		if path, err = filepath.Rel(root, path); err != nil || !filepath.IsLocal(path) {
			return false
		}
	}
	// A folder counts as what is in it.
	return expression.MatchString(filepath.ToSlash(path)) || strings.HasSuffix(expression.String(), ".*$") && expression.MatchString(filepath.ToSlash(path)+"/")
}

// join does not clean the path, as .. after a link is not the folder that holds the link.
func join(dir, name string) string {
	if name = atHome(name); filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

func joinEach(dirs []string, name string) []string {
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = join(dir, name)
	}
	return paths
}

func atHome(name string) string {
	if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
		return home + name[1:]
	}
	return name
}

// resolve follows the links of a path whose end need not exist.
func resolve(path string, steps int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if name == "" || steps == 0 {
		return filepath.Clean(path)
	}
	if target, err := os.Readlink(path); err == nil {
		return resolve(join(dir, target), steps-1)
	}
	return filepath.Join(resolve(dir, steps-1), name)
}
