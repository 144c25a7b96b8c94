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

// Files is a pattern of paths. A relative pattern matches only inside a root.
type Files struct {
	exact, anyCase *regexp.Regexp
	absolute       bool
}

// ParseFiles reads a pattern, in which ** stands for any number of folders.
func ParseFiles(text string) (f Files, err error) {
	text = filepath.ToSlash(expandHome(strings.TrimPrefix(text, "./")))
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

// Roots holds the folders that relative patterns start from, for one call.
type Roots struct {
	dirs []string
	// resolved caches where symbolic links lead.
	resolved map[string]string
}

// NewRoots returns the roots for some absolute folders.
func NewRoots(roots []string) *Roots { return &Roots{roots, map[string]string{}} }

func (p *Roots) resolve(path string) string {
	if _, known := p.resolved[path]; !known {
		p.resolved[path] = resolve(path, maxSteps)
	}
	return p.resolved[path]
}

// Is reports whether an act is certainly about one of these files, after its links are followed.
func (f Files) Is(a Act, roots *Roots) bool {
	return a.path != "" && f.certainlyHas(a.withMatches(a.path), a, roots)
}

// certainlyHasOperand reports whether a command's operand is certainly one of these files. An absolute pattern that contains a
// root, as /tmp/** may, never matches, because it would cover the project and its neighbours.
func (f Files) certainlyHasOperand(operand string, a Act, roots *Roots) bool {
	if f.absolute && slices.ContainsFunc(roots.dirs, func(root string) bool { return f.matchesPath(f.exact, root, roots.resolve(root)) }) {
		return false
	}
	names := a.withMatches(operand)
	if dir, base := filepath.Split(operand); strings.Trim(base, "*") == "" {
		names = append(names, dir+".") // a wildcard for a folder's whole content counts as the folder
	}
	return f.certainlyHas(names, a, roots)
}

func (f Files) certainlyHas(names []string, a Act, roots *Roots) bool {
	for _, name := range names {
		for _, path := range joinEach(a.dirs, name) {
			inside := func(root string) bool { return f.matchesPath(f.exact, roots.resolve(root), roots.resolve(path)) }
			if strings.Contains(path, unknown) || !slices.ContainsFunc(roots.dirs, inside) {
				return false
			}
		}
	}
	return true
}

// MayBe reports whether an act may name one of these files, as its path or among a command's words, before or after links are
// followed, and in any letter case. A file that is certainly among the exceptions does not count.
func (f Files) MayBe(a Act, except Exceptions, roots *Roots) bool {
	return a.Opaque || f.mayHave(append(withoutExcluded(a.words), a.path), a, except, roots)
}

// MayChange is like [Files.MayBe], but leaves out the files that an act is known only to read.
func (f Files) MayChange(a Act, except Exceptions, roots *Roots) bool {
	return a.Opaque || f.mayHave(a.written(), a, except, roots)
}

func (f Files) mayHave(words []string, a Act, except Exceptions, roots *Roots) bool {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return except.haveOperand(word, a, roots) })
	for _, name := range a.possibleFiles(words) {
		for _, path := range joinEach(a.dirs, name) {
			for _, root := range roots.dirs {
				if f.matchesPath(f.anyCase, root, filepath.Clean(path)) || f.matchesPath(f.anyCase, roots.resolve(root), roots.resolve(path)) {
					return true
				}
			}
		}
	}
	return false
}

func (a Act) withMatches(word string) []string { return append([]string{word}, a.globMatches[word]...) }

// dropWildcards removes the parts of a word that may expand to nothing.
var dropWildcards = strings.NewReplacer(unknown, "", "*", "")

// possibleFiles returns the parts of some words that could be files: a word, the matches of its wildcards, or its value as in
// --file=NAME. An unknown part may be empty, as in .env*, or be the home folder, as in $DIR/.ssh.
func (a Act) possibleFiles(words []string) (all []string) {
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		all = append(all, a.globMatches[word]...)
		_, value, _ := strings.Cut(word, "=")
		for _, name := range []string{word, value} {
			all = append(all, name, dropWildcards.Replace(name))
			if rest, ok := strings.CutPrefix(name, unknown+"/"); ok {
				all = append(all, "~/"+rest, rest)
			}
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return name == "" })
}

func (f Files) matchesPath(expression *regexp.Regexp, root, path string) bool {
	if !f.absolute {
		var err error
		if path, err = filepath.Rel(root, path); err != nil || !filepath.IsLocal(path) {
			return false
		}
	}
	path = filepath.ToSlash(path)
	// A pattern for a folder's whole content also matches the folder.
	matchesContent := strings.HasSuffix(expression.String(), ".*$")
	return expression.MatchString(path) || matchesContent && expression.MatchString(path+"/")
}

// join does not clean the path, because a .. after a link does not lead to the folder that holds the link.
func join(dir, name string) string {
	name = expandHome(name)
	if filepath.IsAbs(name) {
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

func expandHome(name string) string {
	if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
		return home + name[1:]
	}
	return name
}

// resolve follows the links of a path whose last elements need not exist.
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
