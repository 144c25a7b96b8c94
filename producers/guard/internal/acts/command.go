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
	// A word is not a path, so a wildcard may match its slashes.
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x01"), strings.ReplaceAll(word, "/", "\x01"))
	return ok || pattern == word
}

// Is reports whether an act is certainly this command, which means that its words begin with exactly these.
func (c Command) Is(a Act) bool {
	return !a.setsVariables && len(a.words) >= len(c) && slices.EqualFunc(c, a.words[:len(c)], certainlyMatches)
}

func certainlyMatches(pattern, word string) bool {
	return !strings.Contains(word, unknown) && matches(pattern, word)
}

// Exceptions are the uses of a command that a rule leaves to later rules.
type Exceptions struct {
	Commands []Command
	// Operands excepts a command whose operands are all certainly among these files. In a rule about files, it excepts these
	// files.
	Operands []Files
}

// MayBe reports whether an act could be this command, and is not one of the exceptions. The program may have any path or wrapper,
// the options may be anywhere and in any groups, and other words may come between the pattern's.
func (c Command) MayBe(a Act, except Exceptions, roots *Roots) bool {
	return a.Opaque || slices.ContainsFunc(a.invocations, func(r invocation) bool { return c.mayRun(r) && !except.cover(r, a, roots) })
}

func (c Command) mayRun(r invocation) bool {
	if matches(path.Base(c[0]), r.program) {
		return c[1:].mayMatchArgs(r)
	}
	// An unknown program matches only by its first argument. Otherwise every variable would match every rule.
	mayBeProgram := r.fromExpansion && !r.onlyReads() || couldBe(path.Base(c[0]), r.program)
	if !mayBeProgram || len(c) == 1 || len(r.args) == 0 {
		return false
	}
	first := invocation{args: r.args[:1]}
	return (certainlyMatches(c[1], r.args[0]) || isOption(c[1]) && first.has(c[1])) && c[1:].mayMatchArgs(r)
}

// mayMatchArgs reports whether the pattern's words could all be among an invocation's arguments: options anywhere, and other words
// in order.
func (c Command) mayMatchArgs(r invocation) bool {
	next := 0
	for _, pattern := range c {
		rest := r.args[next:]
		if isOption(pattern) {
			// A variable or a wildcard is taken for an option only after a dash.
			mayBeGiven := slices.ContainsFunc(r.args, func(word string) bool { return isOption(word) && couldBe(pattern, word) })
			if !mayBeGiven && !r.has(pattern) {
				return false
			}
			continue
		}
		if r.program == "git" && next == 0 {
			rest = rest[:min(1, len(rest))] // the subcommand
		}
		i := slices.IndexFunc(rest, func(word string) bool { return matches(pattern, word) })
		// An unknown word matches only if it is exactly where the pattern's word is expected.
		if i < 0 && (len(rest) == 0 || !couldBe(pattern, rest[0])) {
			return false
		}
		next += max(i, 0) + 1
	}
	return true
}

// couldBe reports whether a word has an unknown part, and the text before that part is a prefix of the pattern.
func couldBe(pattern, word string) bool {
	known, _, open := strings.Cut(word, unknown)
	return open && strings.HasPrefix(pattern, known)
}

// MayCover reports whether an act could be one of the commands, or name one of the files.
func (e Exceptions) MayCover(a Act, roots *Roots) bool {
	return slices.ContainsFunc(e.Commands, func(c Command) bool { return c.MayBe(a, Exceptions{}, roots) }) ||
		slices.ContainsFunc(e.Operands, func(f Files) bool { return f.MayBe(a, Exceptions{}, roots) })
}

// cover reports whether an invocation is certainly one of the exceptions.
func (e Exceptions) cover(r invocation, a Act, roots *Roots) bool {
	if slices.ContainsFunc(e.Commands, func(c Command) bool { return c.certainlyRuns(r) }) {
		return true
	}
	operands := r.operands()
	if len(e.Operands) == 0 || len(operands) == 0 {
		return false
	}
	for _, operand := range operands {
		if !e.haveOperand(operand, a, roots) {
			return false
		}
	}
	return true
}

func (e Exceptions) haveOperand(operand string, a Act, roots *Roots) bool {
	return slices.ContainsFunc(e.Operands, func(f Files) bool { return f.certainlyHasOperand(operand, a, roots) })
}

// certainlyRuns reports whether a program's first operands are the pattern's, and it has the pattern's options.
func (c Command) certainlyRuns(r invocation) bool {
	if !certainlyMatches(path.Base(c[0]), r.program) {
		return false
	}
	operands := r.operands()
	for _, pattern := range c[1:] {
		switch {
		case isOption(pattern):
			if !r.certainlyHas(pattern) {
				return false
			}
		case len(operands) > 0 && certainlyMatches(pattern, operands[0]):
			operands = operands[1:]
		default:
			return false
		}
	}
	return true
}

// certainlyHas reports whether an option is given, and is neither the value of another option nor negated.
func (r invocation) certainlyHas(option string) bool {
	options := r.options()
	if slices.Contains(options, "--no-dry-run") || slices.Contains(options, "--no-"+strings.TrimLeft(option, "-")) {
		return false
	}
	for i, word := range options {
		// The values of git's options have been removed already.
		mayBeValue := i > 0 && r.program != "git" && isOption(options[i-1]) && !strings.Contains(options[i-1], "=")
		grouped := len(option) == 2 && hasFlag(word, rune(option[1])) && !strings.Contains(word, unknown)
		if !mayBeValue && (grouped || certainlyMatches(option, word)) {
			return true
		}
	}
	return false
}
