package acts

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	// gitValueOptions are git's own options whose value is the next word.
	gitValueOptions = strings.Fields("-C -c --attr-source --config-env --git-dir --namespace --super-prefix --work-tree")
	// subcommandValueOptions has such options for the subcommands in which a value could be mistaken for an option or a path.
	subcommandValueOptions = map[string][]string{
		"checkout": {"-b", "-B", "--orphan", "--conflict"},
		"clean":    {"-e", "--exclude"},
		"push":     {"-o", "--push-option", "--repo", "--receive-pack", "--exec"},
		"restore":  {"-s", "--source", "--conflict"},
		"stash":    {"-m", "--message"},
		"switch":   {"-c", "-C", "--orphan"},
	}
)

// pathspec matches a word that cannot be a branch name, or that ends like a file name. It does not match 1.x, which is a branch.
var pathspec = regexp.MustCompile(`^[.:/]|[*?[]|/$|\.([a-z]{2,5}|[ch])$`)

// gitArgs returns git's arguments from its subcommand on, and adds the arguments that git implies: the -- of a checkout of files,
// and the --worktree of a restore. A command that resolves conflicts gets neither.
func gitArgs(args, dirs []string) []string {
	var aliases []string
	for len(args) > 0 && isOption(args[0]) && args[0] != "--help" {
		option := args[0]
		args = args[1:]
		if !slices.Contains(gitValueOptions, option) || len(args) == 0 {
			continue
		}
		if alias, ok := strings.CutPrefix(args[0], "alias."); ok {
			name, _, _ := strings.Cut(alias, "=")
			aliases = append(aliases, name)
		}
		if option == "-C" {
			dirs = joinEach(dirs, args[0])
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return nil
	}
	if slices.Contains(aliases, args[0]) {
		return append([]string{unknown}, args[1:]...)
	}
	r := invocation{args: withoutValues(args[1:], subcommandValueOptions[args[0]])}
	switch {
	case (args[0] == "checkout" || args[0] == "restore") && resolvesConflicts(r, dirs):
		r.args = slices.DeleteFunc(r.args, func(word string) bool { return word == "--" })
	case args[0] == "checkout":
		r.args = checkoutArgs(r, dirs)
	case args[0] == "restore" && (r.has("-W") || !r.has("-S") && !r.has("--staged")):
		r.args = append([]string{"--worktree"}, r.args...)
	}
	return append([]string{args[0]}, r.args...)
}

// withoutValues drops the values of some options, also from a group such as -fdeVALUE.
func withoutValues(args, valueOptions []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "--" {
			return append(kept, args[i:]...)
		}
		takesValue := func(letter rune) bool {
			return hasFlag(word, letter) && slices.Contains(valueOptions, "-"+string(letter))
		}
		end := strings.IndexFunc(word, takesValue) + 1
		if slices.Contains(valueOptions, word) || end > 0 && end == len(word) {
			i++
		} else if end > 0 {
			word = word[:end]
		}
		kept = append(kept, word)
	}
	return kept
}

// resolvesConflicts reports whether a checkout or a restore takes one side of a merge, for files that it names one by one.
// For a folder or a pattern it would also discard the changes of files that have no conflict.
func resolvesConflicts(r invocation, dirs []string) bool {
	mayBeSeveral := func(name string) bool {
		return severalFiles.MatchString(name) || slices.ContainsFunc(joinEach(dirs, name), isFolder)
	}
	oneSide := r.certainlyHas("--ours") || r.certainlyHas("--theirs")
	return oneSide && !r.has("--pathspec-from-file") && !slices.ContainsFunc(r.operands(), mayBeSeveral)
}

var severalFiles = regexp.MustCompile(`^:|[*?[` + unknown + `]|(^|/)\.{0,2}$`)

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checkoutArgs returns the arguments of git checkout, with a -- if and only if they name files.
func checkoutArgs(r invocation, dirs []string) []string {
	options, operands := r.options(), r.operands()
	if len(options) < len(r.args)-1 {
		return r.args
	}
	isFile := func(name string) bool {
		return pathspec.MatchString(name) || slices.ContainsFunc(joinEach(dirs, name), exists)
	}
	// A -- at the end, or a new branch, makes the operand a commit.
	commit := len(options) < len(r.args) || r.has("-b") || r.has("-B") || r.has("--detach")
	files := r.has("--pathspec-from-file") || r.has("--ours") || r.has("--theirs") || len(operands) > 1 || slices.ContainsFunc(operands, isFile)
	if commit || !files {
		return options
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(options), func(word string) bool { return !isOption(word) }), []string{"--"}, operands)
}

func scriptOfGit(r invocation) (string, scriptSource) {
	switch {
	case len(r.args) < 2:
	case r.args[0] == "rebase":
		return scriptOption(r.args, 'x', "--exec")
	case r.args[0] == "submodule" && slices.Contains(r.args, "foreach"), r.args[0] == "bisect" && r.args[1] == "run":
		rest := r.args[slices.IndexFunc(r.args, func(word string) bool { return word == "foreach" || word == "run" })+1:]
		for len(rest) > 0 && isOption(rest[0]) {
			rest = rest[1:]
		}
		return strings.Join(rest, " "), fromArgument
	}
	return "", noScript
}
