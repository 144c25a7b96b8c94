package acts

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/shellword"
)

// run is a program that a command may start, with its arguments.
type run struct {
	// program has no folder.
	program string
	// guessed says that the program is a variable or a substitution.
	guessed bool
	// enclosed says that the program runs behind a wrapper for which [run.encloses] is true.
	enclosed bool
	args     []string
}

// runsOf returns the program of a command's words, and each that it may start in turn.
func runsOf(words, dirs []string) (all []run) {
	if slices.ContainsFunc(words, appendsInput) {
		words = append(slices.Clip(words), hole) // the input gives further arguments
	}
	wrapped := false
	for i, word := range words {
		if i > 0 && isOption(word) {
			continue
		}
		r := run{program: path.Base(word), guessed: strings.HasPrefix(word, hole), args: words[i+1:]}
		if r.program == "git" {
			r.args = gitArgs(r.args, dirs)
		}
		all = append(all, r)
		if r.program == "find" && len(all) <= maxWords {
			all = append(all, runsOfFind(r, dirs)...)
		}
		wrapped = wrapped || r.wraps()
		// After an option, the name of a program may be that option's value.
		certain := i == 0 || !isOption(words[i-1])
		if !wrapped || certain && (r.onlyReads() || r.program == "git") {
			break
		}
	}
	if len(all) > 0 && all[0].encloses() {
		for i := 1; i < len(all); i++ {
			all[i].enclosed = true
		}
	}
	return all
}

func appendsInput(program string) bool {
	w, _ := shellword.LookupWrapper(program)
	return w.AppendsInput
}

// encloses reports whether a program is a wrapper that does more than start a command: it runs the command elsewhere,
// or writes files of its own. The command is judged too, but it must not make the line look more harmless than
// the wrapper alone does. So its cd does not count, and neither does its only reading files.
func (r run) encloses() bool {
	w, _ := shellword.LookupWrapper(r.program)
	return w.Remote || w.WritesFiles
}

// wraps reports whether a program may run a command that is among its arguments. A policy must allow for all that
// a line may run. So, unlike the projectors, the guard does not rely on a wrapper's options to find the command,
// and accepts any wrapper's subcommand in any place.
func (r run) wraps() bool {
	w, isWrapper := shellword.LookupWrapper(r.program)
	switch {
	case r.guessed:
		return !r.onlyReads()
	case r.program == "command":
		return !r.has("-v") && !r.has("-V")
	case isWrapper && (w.Subcommands == nil || slices.ContainsFunc(r.args, shellword.IsWrapperSubcommand)):
		return true
	case isWrapper && !r.encloses():
		return false // its first argument is a subcommand or a task of its own
	}
	// Any other program is taken for a wrapper if one of these follows it.
	return len(r.args) > 0 && slices.Contains([]string{"git", "gh", "ebo"}, r.args[0])
}

// runsOfFind returns the commands of -exec and its like, and an rm for -delete, on what find would find.
func runsOfFind(find run, dirs []string) (all []run) {
	found := foundBy(find.args)
	for i, word := range find.args {
		switch word {
		case "-delete":
			all = append(all, run{program: "rm", args: append([]string{"-r"}, found...)})
		case "-exec", "-execdir", "-ok", "-okdir":
			var words []string
			for _, word := range find.args[i+1:] {
				if word == ";" || word == "+" || word == "find" {
					break
				}
				if word == "{}" {
					words = append(words, found...)
				} else {
					words = append(words, word)
				}
			}
			all = append(all, runsOf(words[:min(len(words), maxWords)], dirs)...)
		}
		if len(all) > maxWords {
			break
		}
	}
	return all
}

// foundBy returns paths that stand for what find finds: where it starts, with the name if all have one.
func foundBy(args []string) (found []string) {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P"}, args[0]) {
		args = args[1:]
	}
	for len(args) > 0 && !isOption(args[0]) && args[0] != "(" && args[0] != "!" {
		found, args = append(found, args[0]), args[1:]
	}
	if len(found) == 0 {
		found = []string{"."}
	}
	name := slices.IndexFunc(args, func(word string) bool { return word == "-name" || word == "-iname" })
	if name < 0 || name+1 == len(args) {
		return found
	}
	// A test narrows only what comes after it, and only if there is no alternative.
	negated := name > 0 && (args[name-1] == "!" || args[name-1] == "-not")
	if negated || slices.Contains(args[:name], "-delete") || slices.Contains(args, "-o") || slices.Contains(args, "-or") {
		return found
	}
	for i := range found {
		found[i] += "/" + args[name+1]
	}
	return found
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// options returns the arguments before any --.
func (r run) options() []string {
	if end := slices.Index(r.args, "--"); end >= 0 {
		return r.args[:end]
	}
	return r.args
}

// operands returns the arguments that are no options. The value of an option counts as one.
func (r run) operands() []string {
	options := r.options()
	operands := slices.DeleteFunc(slices.Clone(options), isOption)
	if len(options) < len(r.args) {
		operands = append(operands, r.args[len(options)+1:]...)
	}
	return operands
}

// has reports whether an option is among the arguments: with a value, shortened, or with its letters in any groups.
func (r run) has(option string) bool {
	given := slices.ContainsFunc(r.args, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		shortened := len(name) > 2 && strings.HasPrefix(name, "--") && strings.HasPrefix(option, name)
		return shortened || matches(option, word) || matches(option, name)
	})
	if given || len(option) < 2 || r.program == "find" {
		return given
	}
	for _, letter := range option[1:] {
		if !slices.ContainsFunc(r.args, func(word string) bool { return hasFlag(word, letter) }) {
			return false
		}
	}
	return true
}

// hasFlag reports whether a word is a group of short options with this one.
func hasFlag(word string, letter rune) bool {
	return isOption(word) && word[1] != '-' && letter != '-' && strings.ContainsRune(word[1:], letter)
}
