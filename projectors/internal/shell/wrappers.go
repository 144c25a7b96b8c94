package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

// wrapper is a program that runs the command in its arguments.
type wrapper struct {
	// verbs are the subcommands that do so, if it takes one.
	verbs pattern.Set
	// valued are the options that take the next word.
	valued pattern.Set
	// skip counts the operands before the command, such as a duration or a container.
	skip   int
	remote bool
}

var (
	runs       = pattern.Words("run")
	executes   = pattern.Words("exec")
	nodeRunner = wrapper{verbs: pattern.Words("exec dlx x"), valued: nodeOptions}
	uvOptions  = pattern.Words(`--with --with-requirements --python -p --project --directory --extra --group --package
		--env-file --from --index`)
	nodeOptions = pattern.Words("-p --package -C --dir --cwd --prefix --filter -F -w --workspace")
	container   = wrapper{verbs: pattern.Words("exec run"), skip: 1, remote: true, valued: pattern.Words(`-e --env --env-file
		-u --user -w --workdir -v --volume -p --publish --name --network --platform --entrypoint --mount -f --file
		--profile --project-name -m --memory --cpus --gpus -n --namespace -c --container`)}
	conda = wrapper{verbs: runs, valued: pattern.Words("-n --name -p --prefix")}
)

var wrappers = map[string]wrapper{
	"command": {}, "exec": {}, "nohup": {}, "setsid": {}, "time": {}, "unbuffer": {}, "stdbuf": {}, "caffeinate": {},
	"cross-env": {}, "corepack": {}, "xcrun": {}, "valgrind": {}, "fvm": {}, "watchexec": {}, "c8": {}, "nyc": {},
	"env":      {valued: pattern.Words("-u --unset -C --chdir")},
	"sudo":     {valued: pattern.Words("-u --user -g --group")},
	"nice":     {valued: pattern.Words("-n")},
	"timeout":  {valued: pattern.Words("-s --signal -k --kill-after"), skip: 1},
	"gtimeout": {valued: pattern.Words("-s --signal -k --kill-after"), skip: 1},
	"xvfb-run": {valued: pattern.Words("-s -n --server-args")},
	"dotenv":   {valued: pattern.Words("-e -f")},
	"doppler":  {verbs: runs, valued: pattern.Words("-p --project -c --config")},
	"xargs":    {valued: pattern.Words("-n -P -I -L -d")},
	"npx":      {valued: nodeOptions}, "bunx": {valued: nodeOptions}, "pnpx": {valued: nodeOptions},
	"npm": nodeRunner, "pnpm": nodeRunner, "yarn": nodeRunner, "bun": nodeRunner,
	"uv": {verbs: runs, valued: uvOptions}, "uvx": {valued: uvOptions},
	"poetry": {verbs: runs, valued: pattern.Words("-C --directory -P --project")}, "pipenv": {verbs: runs}, "pipx": {verbs: runs},
	"coverage": {verbs: runs, valued: pattern.Words("--source --rcfile --include --omit")},
	"conda":    conda, "mamba": conda, "micromamba": conda,
	"bundle": {verbs: executes}, "composer": {verbs: executes}, "rbenv": {verbs: executes}, "pyenv": {verbs: executes},
	"asdf": {verbs: executes}, "opam": {verbs: executes}, "mise": {verbs: pattern.Words("exec x")},
	"direnv": {verbs: executes, skip: 1}, "rustup": {verbs: runs, skip: 1},
	"docker": container, "podman": container, "docker-compose": container, "kubectl": container,
	"ssh": {valued: pattern.Words("-i -p -o -l -F -J"), skip: 1, remote: true},
}

var shells = pattern.Words("sh bash zsh dash ksh")

// peel takes the wrappers off, and returns the script if what is left hands one
// to a shell. The feed is the command that is piped into this one, if any.
func (c *Command) peel(feed *Command) (script string) {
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
			return valueOf(rest, "-Command", "-c", "--run")
		case c.Name == "nix", c.Name == "cmd":
			inner = after(rest, "-c", "--command", "/c")
		case c.Name == "python", c.Name == "py", c.Name == "pypy":
			if options := rest[:len(rest)-len(afterOptions(rest, pythonOptions))]; slices.Contains(options, "-m") {
				inner = after(rest, "-m")
			}
		case c.Name == "rtk": // it shortens a command's output, and some of its subcommands only say how
			if inner = rest; rtkModes[first(rest)] {
				inner = rest[1:]
			}
			inner = afterOptions(inner, nil)
		case c.Name == "find":
			inner = findAction(rest)
		default:
			inner = c.unwrap(feed)
		}
		if len(inner) == 0 {
			return ""
		}
		if c.Name == "ssh" {
			return strings.Join(inner, " ")
		}
		c.Args = inner
	}
}

var (
	shellOptions  = pattern.Words("-o -eo -euo -euxo")
	rtkModes      = pattern.Words("test lint err summary proxy")
	pythonOptions = pattern.Words("-W -X")
)

func (c *Command) unwrap(feed *Command) []string {
	w, ok := wrappers[c.Name]
	if !ok || c.Name == "command" && hasOption(c.Args[1:min(2, len(c.Args))], "vV") {
		return nil
	}
	rest := afterOptions(c.Args[1:], w.valued)
	if w.verbs != nil {
		if first(rest) == "compose" {
			rest = afterOptions(rest[1:], w.valued)
		}
		if !w.verbs[first(rest)] {
			return nil
		}
		rest = afterOptions(rest[1:], w.valued)
	}
	rest = afterOptions(rest[min(w.skip, len(rest)):], w.valued)
	for len(rest) > 0 && (strings.Contains(rest[0], "=") && c.Name != "ssh" || len(rest) > 1 && rest[1] == "--" && c.Name == "mise") {
		rest = afterOptions(rest[1:], nil)
	}
	c.Remote = c.Remote || w.remote
	if c.Name == "xargs" && len(rest) > 0 {
		return append(slices.DeleteFunc(slices.Clone(rest), func(word string) bool { return word == "{}" }), listed(feed))
	}
	return rest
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
		return []string{"rm", found(args)}
	}
	var action []string
	for _, word := range after(args, "-exec", "-execdir") {
		if word == ";" || word == "+" {
			break
		}
		if word == "{}" {
			word = found(args)
		}
		action = append(action, word)
	}
	return action
}

// found returns a pattern for the files that find lists, or an unknown word.
func found(args []string) string {
	root, name := first(args), valueOf(args, "-name", "-iname")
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

// listed returns a pattern for the files that a command prints, or an unknown word.
func listed(feed *Command) string {
	switch {
	case feed == nil:
	case feed.Name == "find":
		return found(feed.Args[1:])
	case feed.Name == "grep" || feed.Name == "rg":
		if words := operands(feed.Args[1:], nil); len(words) == 2 && hasOption(feed.Args, "l") {
			return path.Join(words[1], "*")
		}
	case feed.Name == "git" && first(feed.Args[1:]) == "ls-files" && !hasOption(feed.Args, "oi", "--others", "--ignored"):
		if names := operands(feed.Args[2:], nil); len(names) > 0 {
			return names[0]
		}
		return "*"
	}
	return "$_"
}
