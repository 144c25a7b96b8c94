package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Scope describes which tests a command runs.
type Scope struct {
	family, dir string
	// script is the project's own program that holds the tests, if the command runs one.
	script string
	// targets are the files, packages and tasks that the command names, and filters are the options that narrow them.
	targets, filters []string
}

var (
	filterOptions = pattern.Words(`-k -m -run -skip -t -g -e -n --testNamePattern --test-name-pattern --grep --filter --tests --example
		--name --deselect --ignore --exclude --skip --only --testPathPattern --testPathIgnorePatterns -R -E -Dtest -p --package
		-pl --test -only-testing`)
	// settingOptions take a value that does not choose tests.
	settingOptions = pattern.Words(`--tb --timeout -timeout -count --maxfail --reporter --format -f -c --config --cov --cov-report
		-j -W -o -I -r -cp -s --color --seed --logger --verbosity --configuration --test-dir --maxWorkers -tags -parallel`)
	// wholeSuite are the operands that choose no tests in particular.
	wholeSuite = pattern.Words(". ... test tests t spec run discover nextest clean verify check all")
)

// Scope returns the tests that the command would run, if it is a test run.
func (c *Command) Scope() Scope {
	s := Scope{dir: c.Dir}
	for family, runners := range runnerFamilies {
		if runners[c.Name] {
			s.family = family
		}
	}
	if s.family == "" && checkPrograms[c.Name] == "" && checkSubcommands[c.Name] == nil && !taskRunners[c.Name] {
		s.script = c.Name
	}
	for i := 1; i < len(c.Args); i++ {
		word := c.Args[i]
		option, value, joined := strings.Cut(word, "=")
		switch {
		case filterOptions[option] || settingOptions[option]:
			takesValue := option != "-s" || c.Name == "unittest"
			if !joined && takesValue && i+1 < len(c.Args) && !strings.HasPrefix(c.Args[i+1], "-") {
				i++
				value = c.Args[i]
			}
			// A number, as after -n or -p, selects no tests.
			if filterOptions[option] && strings.Trim(value, "0123456789") != "" && value != "auto" && !strings.HasPrefix(value, "no:") {
				s.filters = append(s.filters, option+" "+value)
			}
		case !strings.HasPrefix(word, "-") && !joined:
			if target := path.Clean(strings.TrimSuffix(word, "/...")); !wholeSuite[target] {
				s.targets = append(s.targets, strings.TrimSuffix(target, ".py"))
			}
		}
	}
	return s
}

// Covers reports whether a run of this scope includes the tests of the other.
func (s Scope) Covers(other Scope) bool {
	if knownToDiffer(s.family, other.family) || knownToDiffer(s.script, other.script) {
		return false
	}
	// A shell may keep its folder between calls, so a run that names no folder may have been in any.
	if s.dir != "" && other.dir != "" && path.Base(s.dir) != path.Base(other.dir) && !within(other.dir, s.dir) {
		return false
	}
	for _, filter := range s.filters {
		if !slices.Contains(other.filters, filter) {
			return false
		}
	}
	if len(s.targets) == 0 {
		return true
	}
	if len(other.targets) == 0 {
		other.targets = []string{other.dir}
	}
	for _, target := range other.targets {
		if !slices.ContainsFunc(s.targets, func(wider string) bool { return within(target, wider) }) {
			return false
		}
	}
	return true
}

func knownToDiffer(a, b string) bool { return a != b && a != "" && b != "" }

// within reports whether a target is the wider one, or a file, class or test inside it.
func within(target, wider string) bool {
	rest, ok := strings.CutPrefix(target, wider)
	inside := ok && (rest == "" || strings.ContainsAny(rest[:1], "/:.#"))
	return inside || strings.HasSuffix(target, "/"+wider) || strings.HasSuffix(wider, "/"+target)
}
