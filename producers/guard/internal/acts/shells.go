package acts

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/shellword"
)

var shells = strings.Fields("ash bash csh dash fish ksh mksh sh shell tcsh zsh")

// scriptSource is where a command takes a script from.
type scriptSource int

const (
	noScript scriptSource = iota
	fromArgument
	fromInput
)

// scriptOf returns the script that a command hands to a shell, other than as a file.
func scriptOf(r invocation) (string, scriptSource) {
	operands := r.operands()
	wrapper, _ := shellword.LookupWrapper(r.program)
	switch {
	case slices.Contains(shells, r.program) && (r.fromExpansion || r.program != "shell"):
		return scriptOfShell(r.args)
	case (r.program == "source" || r.program == ".") && len(operands) > 0:
		if isInput(operands[0]) {
			return "", fromInput
		}
	case r.program == "trap" && len(operands) > 1:
		return operands[0], fromArgument
	case wrapper.UsesShell:
		if i := slices.IndexFunc(operands, func(word string) bool { return strings.Contains(word, " ") }); i >= 0 {
			return operands[i], fromArgument
		}
	case r.program == "su" || r.program == "script" || r.program == "flock":
		return scriptOption(r.args, 'c', "--command")
	case r.program == "env":
		return scriptOption(r.args, 'S', "--split-string")
	case r.program == "git":
		return scriptOfGit(r)
	}
	return "", noScript
}

func scriptOfShell(args []string) (string, scriptSource) {
	command, input := false, false
	for len(args) > 0 && (isOption(args[0]) || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		if option == "--version" || option == "--help" {
			return "", noScript
		}
		command = command || hasFlag(option, 'c')
		input = input || hasFlag(option, 's')
		if option == "--rcfile" || option == "--init-file" || !strings.HasPrefix(option, "--") && strings.ContainsAny(option, "oO") {
			args = args[min(1, len(args)):]
		}
	}
	switch {
	case command && len(args) > 0:
		return args[0], fromArgument
	case input || len(args) == 0 || isInput(args[0]):
		return "", fromInput
	case isStream(args[0]):
		return unknown, fromArgument
	}
	return "", noScript
}

func isInput(file string) bool {
	return slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"}, file)
}

// isStream reports whether a file is the output of another command, as after a process substitution.
func isStream(file string) bool { return strings.HasPrefix(file, "/dev/fd/") }

// scriptOption returns the value of an option that takes a script.
func scriptOption(args []string, short rune, long string) (string, scriptSource) {
	for i, word := range args {
		if value, ok := strings.CutPrefix(word, long+"="); ok {
			return value, fromArgument
		}
		last := hasFlag(word, short) && strings.HasSuffix(word, string(short))
		if (word == long || last) && i+1 < len(args) {
			return args[i+1], fromArgument
		}
	}
	return "", noScript
}
