package acts

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Command is a pattern of words, such as "git push". Each word may have wildcards.
type Command []string

// ParseCommand reads a pattern.
func ParseCommand(text string) (Command, error) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return nil, errors.New("is empty")
	}
	if strings.ContainsAny(text, `|;&<>"'`) {
		return nil, errors.New("must be the plain words of one command, as each command of a line is judged by itself")
	}
	for _, word := range words {
		if _, err := path.Match(word, ""); err != nil && word != "[" {
			return nil, errors.New("has a bracket or a backslash that is not closed")
		}
	}
	return words, nil
}

func matches(pattern, word string) bool {
	// A word is no path, so a wildcard may cover its slashes.
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x01"), strings.ReplaceAll(word, "/", "\x01"))
	return ok || pattern == word
}

// Is reports whether an act is surely this command: its words begin with exactly these.
func (c Command) Is(a Act) bool {
	return !a.assigns && len(a.words) >= len(c) && slices.EqualFunc(c, a.words[:len(c)], surelyMatches)
}

func surelyMatches(pattern, word string) bool {
	return !strings.Contains(word, hole) && matches(pattern, word)
}

// Exceptions are the uses of a command that a rule leaves to later rules.
type Exceptions struct {
	Commands []Command
	// Operands excepts a command of which each operand is surely among these files. Of a rule about files, it excepts these.
	Operands []Files
}

// MayBe reports whether an act could be this command, and none of the exceptions: under any path or
// wrapper, with its options anywhere and however they are grouped, and with other words between its own.
func (c Command) MayBe(a Act, except Exceptions, at *Place) bool {
	return a.Opaque || slices.ContainsFunc(a.runs, func(r run) bool { return c.mayRun(r) && !except.cover(r, a, at) })
}

func (c Command) mayRun(r run) bool {
	if matches(path.Base(c[0]), r.program) {
		return c[1:].among(r)
	}
	// An unknown program is told by its first arguments. Else every variable would match every rule.
	unknown := r.guessed && !r.onlyReads() || couldBe(path.Base(c[0]), r.program)
	if !unknown || len(c) == 1 || len(r.args) == 0 {
		return false
	}
	first := run{args: r.args[:1]}
	return (surelyMatches(c[1], r.args[0]) || isOption(c[1]) && first.has(c[1])) && c[1:].among(r)
}

func (c Command) among(r run) bool {
	next := 0
	for _, pattern := range c {
		rest := r.args[next:]
		if isOption(pattern) {
			// A variable or a wildcard is taken for an option only after a dash.
			unknown := slices.ContainsFunc(r.args, func(word string) bool { return isOption(word) && couldBe(pattern, word) })
			if !unknown && !r.has(pattern) {
				return false
			}
			continue
		}
		if r.program == "git" && next == 0 {
			rest = rest[:min(1, len(rest))] // the subcommand
		}
		i := slices.IndexFunc(rest, func(word string) bool { return matches(pattern, word) })
		// An unknown word counts only in the very place of the wanted one.
		if i < 0 && (len(rest) == 0 || !couldBe(pattern, rest[0])) {
			return false
		}
		next += max(i, 0) + 1
	}
	return true
}

// couldBe reports whether a word has a hole, and what comes before that fits.
func couldBe(pattern, word string) bool {
	known, _, open := strings.Cut(word, hole)
	return open && strings.HasPrefix(pattern, known)
}

// MayCover reports whether an act could be one of the commands, or name one of the files.
func (e Exceptions) MayCover(a Act, at *Place) bool {
	return slices.ContainsFunc(e.Commands, func(c Command) bool { return c.MayBe(a, Exceptions{}, at) }) ||
		slices.ContainsFunc(e.Operands, func(f Files) bool { return f.MayBe(a, Exceptions{}, at) })
}

// cover reports whether a run is surely one of the exceptions.
func (e Exceptions) cover(r run, a Act, at *Place) bool {
	if slices.ContainsFunc(e.Commands, func(c Command) bool { return c.surelyRuns(r) }) {
		return true
	}
	operands := r.operands()
	if len(e.Operands) == 0 || len(operands) == 0 {
		return false
	}
	for _, operand := range operands {
		if !e.haveOperand(operand, a, at) {
			return false
		}
	}
	return true
}

func (e Exceptions) haveOperand(operand string, a Act, at *Place) bool {
	return slices.ContainsFunc(e.Operands, func(f Files) bool { return f.surelyHasOperand(operand, a, at) })
}

// surelyRuns reports whether a program's first operands are the pattern's, and it has the pattern's options.
func (c Command) surelyRuns(r run) bool {
	if !surelyMatches(path.Base(c[0]), r.program) {
		return false
	}
	operands := r.operands()
	for _, pattern := range c[1:] {
		switch {
		case isOption(pattern):
			if !r.surelyHas(pattern) {
				return false
			}
		case len(operands) > 0 && surelyMatches(pattern, operands[0]):
			operands = operands[1:]
		default:
			return false
		}
	}
	return true
}

// surelyHas reports whether an option is given, and is neither the value of another nor taken back.
func (r run) surelyHas(option string) bool {
	options := r.options()
	if slices.Contains(options, "--no-dry-run") || slices.Contains(options, "--no-"+strings.TrimLeft(option, "-")) {
		return false
	}
	for i, word := range options {
		// The values of git's options are gone already.
		mayBeValue := i > 0 && r.program != "git" && isOption(options[i-1]) && !strings.Contains(options[i-1], "=")
		grouped := len(option) == 2 && hasFlag(word, rune(option[1])) && !strings.Contains(word, hole)
		if !mayBeValue && (grouped || surelyMatches(option, word)) {
			return true
		}
	}
	return false
}
