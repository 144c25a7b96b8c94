package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

var shells = pattern.Words("sh bash zsh dash ksh")

// removeWrappers removes the wrappers from c.Args, and sets c.Name. If the remaining command hands a script to a shell, it returns
// that script. pipeSource is the command that is piped into this one, or nil.
func (c *Command) removeWrappers(pipeSource *Command) (script string) {
	for {
		c.Name = programName(c.Args[0])
		rest := c.Args[1:]
		var inner []string
		switch {
		case shells[c.Name]:
			inner = afterOptions(rest, shellOptions)
			switch {
			case hasOption(rest[:len(rest)-len(inner)], "c"):
				return first(inner)
			case len(rest) == 0:
				return c.input
			case rest[0] == "-n":
				return ""
			}
		case c.Name == "eval":
			return strings.Join(rest, " ")
		case c.Name == "pwsh", c.Name == "powershell", c.Name == "nix-shell":
			return optionValue(rest, "-Command", "-c", "--run")
		case c.Name == "nix", c.Name == "cmd":
			inner = after(rest, "-c", "--command", "/c")
		case c.Name == "python", c.Name == "py", c.Name == "pypy":
			if options := rest[:len(rest)-len(afterOptions(rest, pythonOptions))]; slices.Contains(options, "-m") {
				inner = after(rest, "-m")
			}
		case c.Name == "rtk": // rtk shortens a command's output, and some of its subcommands only choose how
			inner = rest
			if rtkModes[first(rest)] {
				inner = rest[1:]
			}
			inner = afterOptions(inner, nil)
		case c.Name == "find":
			inner = findAction(rest)
		default:
			inner = c.unwrap(pipeSource)
		}
		if len(inner) == 0 {
			return ""
		}
		if w, _ := shellword.LookupWrapper(c.Name); w.UsesShell {
			return strings.Join(inner, " ")
		}
		c.Args = inner
	}
}

var (
	shellOptions  = strings.Fields("-o -eo -euo -euxo")
	rtkModes      = pattern.Words("test lint err summary proxy")
	pythonOptions = strings.Fields("-W -X")
)

// unwrap returns the command that a wrapper runs, or nil if c is no wrapper or runs none.
func (c *Command) unwrap(pipeSource *Command) []string {
	w, ok := shellword.LookupWrapper(c.Name)
	if !ok || c.Name == "command" && hasOption(c.Args[1:min(2, len(c.Args))], "vV") {
		return nil
	}
	rest := afterOptions(c.Args[1:], w.ValueOptions)
	if w.Subcommands != nil {
		if first(rest) == "compose" {
			rest = afterOptions(rest[1:], w.ValueOptions)
		}
		if !slices.Contains(w.Subcommands, first(rest)) {
			return nil
		}
		rest = afterOptions(rest[1:], w.ValueOptions)
	}
	rest = afterOptions(rest[min(w.Operands, len(rest)):], w.ValueOptions)
	for len(rest) > 0 {
		assignment := strings.Contains(rest[0], "=") && !w.UsesShell
		miseTool := c.Name == "mise" && first(rest[1:]) == "--" // as in mise exec node@20 -- npm test
		if !assignment && !miseTool {
			break
		}
		rest = afterOptions(rest[1:], nil)
	}
	c.Remote = c.Remote || w.Remote
	if w.AppendsInput {
		return withInputArgument(rest, w, pipeSource)
	}
	return rest
}

// withInputArgument returns the command that xargs or parallel runs, with one word for all the arguments that it adds.
func withInputArgument(command []string, w shellword.Wrapper, pipeSource *Command) []string {
	input := listedFiles(pipeSource)
	// After :::, parallel has its arguments on the line itself.
	if at := slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, ":::") }); at >= 0 {
		command, input = command[:at], "$_"
	}
	command = slices.DeleteFunc(slices.Clone(command), func(word string) bool { return word == "{}" })
	if len(command) == 0 {
		return nil
	}
	if w.UsesShell {
		for i := range command {
			command[i] = strings.ReplaceAll(command[i], "{}", "$_")
		}
	}
	return append(command, input)
}

func after(words []string, markers ...string) []string {
	if at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(markers, word) }); at >= 0 {
		return words[at+1:]
	}
	return nil
}

// findAction returns the command that find applies, with a pattern in place of its files.
func findAction(args []string) []string {
	if slices.Contains(args, "-delete") {
		return []string{"rm", findPattern(args)}
	}
	var action []string
	for _, word := range after(args, "-exec", "-execdir") {
		if word == ";" || word == "+" {
			break
		}
		if word == "{}" {
			word = findPattern(args)
		}
		action = append(action, word)
	}
	return action
}

// findPattern returns a wildcard pattern for the files that find lists, or "$_" if they are unknown.
func findPattern(args []string) string {
	root, name := first(args), optionValue(args, "-name", "-iname")
	if strings.HasPrefix(root, "-") {
		root = "."
	}
	if name == "" && slices.ContainsFunc(args, func(word string) bool { return strings.HasPrefix(word, "-") && !findAll[word] }) {
		return "$_"
	}
	if name == "" {
		name = "*"
	}
	return root + "/" + name
}

// findAll holds the options with which find still lists files of every name and age.
var findAll = pattern.Words("-type -delete -exec -maxdepth -mindepth -print -print0 -f -rf")

// listedFiles returns a wildcard pattern for the files that a command prints, or "$_" if they are unknown.
func listedFiles(pipeSource *Command) string {
	switch {
	case pipeSource == nil:
	case pipeSource.Name == "find":
		return findPattern(pipeSource.Args[1:])
	case pipeSource.Name == "grep" || pipeSource.Name == "rg":
		if words := operands(pipeSource.Args[1:], nil); len(words) == 2 && hasOption(pipeSource.Args, "l") {
			return path.Join(words[1], "*")
		}
	case pipeSource.Name == "git" && first(pipeSource.Args[1:]) == "ls-files" && !hasOption(pipeSource.Args, "oi", "--others", "--ignored"):
		if names := operands(pipeSource.Args[2:], nil); len(names) > 0 {
			return names[0]
		}
		return "*"
	}
	return "$_"
}
