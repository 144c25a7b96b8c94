package acts

import (
	"path"
	"slices"
	"strings"
)

// run is a program that a command may start, with its arguments.
type run struct {
	// program has no folder.
	program string
	// guessed says that the program is a variable or a substitution.
	guessed bool
	args    []string
}

// wrappers run a command that is among their arguments, and runners do so after one of their verbs.
// A policy must allow for all that a line may run, so unlike the projectors' reader this one knows no options.
var (
	wrappers = strings.Fields(`builtin bunx busybox caffeinate chronic command corepack cross-env doas dotenv env exec flock gtimeout ionice
		nice nohup npx parallel pnpx setsid stdbuf strace sudo time timeout unbuffer uvx watch watchexec xargs xcrun xvfb-run`)
	runners = strings.Fields("asdf bun bundle composer conda direnv mamba micromamba mise npm opam pipenv pipx pnpm poetry pyenv rbenv rustup uv yarn")
	verbs   = strings.Fields("dlx exec run x")
)

// runsOf returns the program of a command's words, and each that it may start in turn.
func runsOf(words, dirs []string) (all []run) {
	if slices.Contains(words, "xargs") || slices.Contains(words, "parallel") {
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
	return all
}

func (r run) wraps() bool {
	switch {
	case r.guessed:
		return !r.onlyReads()
	case r.program == "command":
		return !r.has("-v") && !r.has("-V")
	case slices.Contains(runners, r.program):
		return slices.ContainsFunc(r.args, func(word string) bool { return slices.Contains(verbs, word) })
	}
	// An unknown program is taken for a wrapper if one of these follows it.
	beforeKnown := len(r.args) > 0 && slices.Contains([]string{"git", "gh", "ebo"}, r.args[0])
	return beforeKnown || slices.Contains(wrappers, r.program)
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
