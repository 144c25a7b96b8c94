package acts

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/shellword"
)

// invocation is a program that a command may start, with its arguments.
type invocation struct {
	// program has no folder.
	program string
	// fromExpansion says that the program's name comes from a variable or a substitution.
	fromExpansion bool
	// enclosed says that the program runs behind a wrapper for which [invocation.encloses] is true.
	enclosed bool
	args     []string
}

// invocationsOf returns the program of a command's words, and each program that this one may start in turn.
func invocationsOf(words, dirs []string) (all []invocation) {
	if slices.ContainsFunc(words, appendsInput) {
		words = append(slices.Clip(words), unknown) // the input gives further arguments
	}
	wrapped := false
	for i, word := range words {
		if i > 0 && isOption(word) {
			continue
		}
		r := invocation{program: path.Base(word), fromExpansion: strings.HasPrefix(word, unknown), args: words[i+1:]}
		if r.program == "git" {
			r.args = gitArgs(r.args, dirs)
		}
		all = append(all, r)
		if r.program == "find" && len(all) <= maxWords {
			all = append(all, invocationsOfFind(r, dirs)...)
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

// encloses reports whether a program is a wrapper that does more than start a command: it runs the command elsewhere, or writes
// files of its own. The inner command is judged too, but it must not make the line look more harmless than the wrapper alone does.
// So an inner cd is ignored, and the wrapper's arguments count as written even if the inner command only reads.
func (r invocation) encloses() bool {
	w, _ := shellword.LookupWrapper(r.program)
	return w.Remote || w.WritesFiles
}

// wraps reports whether a program may run a command that is among its arguments. A policy must allow for all that
// a line may run. So, unlike the projectors, the guard does not rely on a wrapper's options to find the command,
// and accepts any wrapper's subcommand in any place.
func (r invocation) wraps() bool {
	w, isWrapper := shellword.LookupWrapper(r.program)
	switch {
	case r.fromExpansion:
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

// invocationsOfFind returns the commands of -exec and similar actions, and an rm for -delete, applied to the paths that find would
// list.
func invocationsOfFind(find invocation, dirs []string) (all []invocation) {
	found := pathsFoundBy(find.args)
	for i, word := range find.args {
		switch word {
		case "-delete":
			all = append(all, invocation{program: "rm", args: append([]string{"-r"}, found...)})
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
			all = append(all, invocationsOf(words[:min(len(words), maxWords)], dirs)...)
		}
		if len(all) > maxWords {
			break
		}
	}
	return all
}

// pathsFoundBy returns paths that stand for the results of find: its starting points, followed by the -name pattern if every
// result must match that.
func pathsFoundBy(args []string) (found []string) {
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
func (r invocation) options() []string {
	if end := slices.Index(r.args, "--"); end >= 0 {
		return r.args[:end]
	}
	return r.args
}

// operands returns the arguments that are not options. The value of an option counts as an operand.
func (r invocation) operands() []string {
	options := r.options()
	operands := slices.DeleteFunc(slices.Clone(options), isOption)
	if len(options) < len(r.args) {
		operands = append(operands, r.args[len(options)+1:]...)
	}
	return operands
}

// has reports whether an option is among the arguments: with a value, shortened, or with its letters in any groups.
func (r invocation) has(option string) bool {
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
