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

// Place is where a call is made. Both of its folders are absolute.
type Place struct{ Root, Dir string }

// Is reports whether an act is surely about one of these files, wherever its links lead.
func (f Files) Is(a Act, at Place) bool {
	return a.Path != "" && !strings.Contains(a.Path, hole) && f.holds(f.exact, resolve(at.Root, maxSteps), resolve(at.join(a.Path), maxSteps))
}

// MayBe reports whether an act names one of these files, by itself or among a command's words,
// before or after its links are followed, and in any letter case.
func (f Files) MayBe(a Act, at Place) bool {
	root := resolve(at.Root, maxSteps)
	return a.Opaque || slices.ContainsFunc(a.names(), func(name string) bool {
		return f.holds(f.anyCase, at.Root, filepath.Clean(at.join(name))) || f.holds(f.anyCase, root, resolve(at.join(name), maxSteps))
	})
}

// names returns what in an act could be a file: a word, or its value as in --file=NAME. An
// unknown part may be empty, as in .env*, or be the home folder, as in $HOME/.ssh.
func (a Act) names() (all []string) {
	for _, word := range append([]string{a.Path}, a.Words...) {
		_, value, _ := strings.Cut(word, "=")
		for _, name := range []string{word, value} {
			all = append(all, name, strings.ReplaceAll(name, hole, ""))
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
func (p Place) join(name string) string {
	if name = atHome(name); filepath.IsAbs(name) {
		return name
	}
	return p.Dir + string(filepath.Separator) + name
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
		return resolve(Place{Dir: dir}.join(target), steps-1)
	}
	return filepath.Join(resolve(dir, steps-1), name)
}
