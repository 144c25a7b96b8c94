package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

var (
	// reliablePrograms seldom fail, so the failure of a line is attributed to its other commands.
	reliablePrograms = pattern.Words(`: . source export unset true echo printf sleep pwd clear date cat tee head tail sed gsed sort uniq cut tr
		wc mkdir touch chmod cp mv rm ln exit trap nvm apply_patch applypatch`)
	// fileUtilities read or arrange files, and run none of the project's code.
	fileUtilities = pattern.Words(`ls ll tree find fd grep egrep fgrep rg ag ack awk nl less more bat diff cmp comm file stat du df which type
		command whereis whoami id uname env printenv basename dirname realpath readlink test [ false jq yq xxd od hexdump column
		git gh hg svn patch rmdir unlink truncate tar zip unzip gzip rsync ps pgrep kill pkill lsof wait read sha256sum md5sum
		shasum strings seq rev tac paste fold cloc tokei hostname mktemp dos2unix ed ex vi vim nano code man tput
		jj gt glab bd entire pbcopy ast-grep dir findstr get-content get-childitem get-item get-location set-location test-path
		select-string select-object where-object sort-object measure-object format-table out-string out-null write-host write-output
		new-item copy-item move-item remove-item`)
	installers = pattern.Words(`pip pipx uv poetry pipenv conda mamba micromamba npm pnpm yarn bun go cargo gem bundle composer mix
		dotnet apt apt-get apk dnf yum brew rustup`)
	installVerbs  = pattern.Words("install i ci add remove uninstall sync update upgrade get mod deps.get restore require lock pip venv")
	gitStateVerbs = pattern.Words("add checkout switch restore reset stash pull merge rebase cherry-pick revert apply am clean submodule")
	setupPrograms = pattern.Words("mkdir touch chmod chown ln tar unzip rsync kill pkill patch venv")
)

// MayFail reports whether the command is a likely cause of its line's failure.
func (c *Command) MayFail() bool {
	return !reliablePrograms[c.Name] && !c.editsInPlace() && len(c.inlineProgramChanges()) == 0
}

// MayRunProjectCode reports whether the command may run the project's code, and so may be a way of trying out a change. That is
// any command that does not just read, edit, format or install.
func (c *Command) MayRunProjectCode() bool {
	if !c.MayFail() || fileUtilities[c.Name] || c.installs() || c.formats() || onlyPrintsInfo(c.Args) {
		return false
	}
	if installers[c.Name] && infoVerbs[first(c.Args[1:])] {
		return false
	}
	if program := c.inlineProgram(); program != "" && (c.Name == "python" || c.Name == "node") {
		return loadsCode.In(program)
	}
	return true
}

var (
	infoVerbs = pattern.Words("list ls show info view freeze outdated tree env doc metadata config why search")
	// loadsCode matches the words with which an inline Python or Node program loads other code.
	loadsCode = pattern.New(`\b(import|require|exec|eval|fetch)\b`)
)

// ChangesEnvironment reports whether the command may affect later commands in ways that Changes cannot list, as an install, a
// formatter or a switch of branch does.
func (c *Command) ChangesEnvironment() bool {
	verb, _ := c.git()
	return setupPrograms[c.Name] || gitStateVerbs[verb] || c.installs() || c.formats() || c.editsInPlace() ||
		slices.Contains(c.Args, "--fix") || writesFiles.In(c.inlineProgram()) || c.generatesFiles()
}

// MayRewrite reports whether the command may change files of the project that it does not name.
// A script or a task may do anything, and a linter may fix what it finds.
func (c *Command) MayRewrite() bool {
	if verb, rest := c.git(); verb != "" {
		return c.MakesCommits() || c.StashDelta() < 0 || verb == "apply" || verb == "reset" && !slices.Contains(rest, "--hard")
	}
	if fileUtilities[c.Name] || reliablePrograms[c.Name] {
		return c.Name == "patch"
	}
	return c.MayTest() || c.CheckKind(nil) != contracts.CheckTest
}

// EditsUnnamedFiles reports whether the command is meant to edit files that Changes may not list: the files of a wildcard or a
// loop, or those that git takes from another commit.
func (c *Command) EditsUnnamedFiles() bool {
	verb, rest := c.git()
	switch verb {
	case "checkout":
		revisions, _, dashes := cutAtDashes(rest)
		return dashes && len(revisions) > 0 && revisions[0] != "HEAD"
	case "restore":
		return hasOption(rest, "s", "--source")
	}
	if !c.editsInPlace() {
		return false
	}
	changes := c.Changes()
	return c.FailureHidden || len(changes) == 0 || strings.Contains(changes[0].Path, "*")
}

// generatesFiles reports whether the name of a task, a subcommand or a script suggests that it writes files.
func (c *Command) generatesFiles() bool {
	if reliablePrograms[c.Name] || fileUtilities[c.Name] || c.inlineProgram() != "" {
		return false
	}
	return slices.ContainsFunc(c.Args[:min(len(c.Args), 3)], generatorName.In) && c.CheckKind(nil) == ""
}

var generatorName = pattern.New(`(^|[/:_-])((re|code)?gen(erate)?|fix|migrate|setup|bootstrap|configure|seed)($|[.:_-])`)

// IsPredicate reports whether the command's exit code is a yes-or-no answer, so that a failure is no error. An example is a search
// without a match.
func (c *Command) IsPredicate() bool { return predicatePrograms[c.Name] }

var predicatePrograms = pattern.Words("grep egrep fgrep rg ag ack pgrep test [ which lsof")

func (c *Command) installs() bool {
	return installers[c.Name] && installVerbs[first(operands(c.Args[1:], nil))]
}

func (c *Command) formats() bool {
	if formatters[c.Name] {
		return true
	}
	if checkSubcommands[c.Name] == nil && !taskRunners[c.Name] {
		return false
	}
	return slices.Contains(c.Args, "fmt") || slices.Contains(c.Args, "format")
}

// CreatedPaths returns the folders, empty files and copies that the command creates.
func (c *Command) CreatedPaths() (paths []string) {
	verb, rest := c.git()
	switch {
	case c.Name == "mkdir", c.Name == "touch", c.Name == "venv", c.Name == "virtualenv":
		paths = operands(c.Args[1:], nil)
	case verb == "clone", verb == "init":
		paths = operands(rest, cloneOptions)
		if verb == "clone" && len(paths) == 1 {
			paths[0] = strings.TrimSuffix(path.Base(paths[0]), ".git")
		}
		paths = paths[max(len(paths)-1, 0):]
	case verb == "worktree" && first(rest) == "add":
		paths = operands(rest[1:], cloneOptions)
		paths = paths[:min(len(paths), 1)]
	case c.Name == "cp" && hasOption(c.Args, "rRa"):
		paths = operands(c.Args[1:], nil)
		paths = paths[max(len(paths)-1, 0):]
	case c.Name == "tar", c.Name == "unzip": // an archive usually holds a folder with the archive's name
		for _, word := range c.Args[1:] {
			if match := archive.Find(path.Base(word)); match != nil && (c.Name == "unzip" || strings.Contains(c.Args[1], "x")) {
				paths = []string{cmp.Or(optionValue(c.Args, "-C", "-d"), match[1])}
			}
		}
	case c.Name != "git" && !fileUtilities[c.Name] && !reliablePrograms[c.Name]:
		if out := optionValue(c.Args, "-o", "--output", "--out", "--outDir", "--out-dir", "-d", "-B"); out != "" {
			paths = []string{out}
		}
	}
	for i := range paths {
		paths[i] = c.resolve(paths[i])
	}
	return paths
}

var (
	cloneOptions = strings.Fields("-b --branch --depth")
	archive      = pattern.New(`^(.+)\.(tar(\.\w+)?|tgz|zip|whl)$`)
)

// PrintedFile returns the file whose text the command prints, if there is exactly one.
func (c *Command) PrintedFile() string {
	prints := c.Name == "cat" || c.Name == "nl" || c.Name == "head" || c.Name == "sed" && !c.editsInPlace()
	if !prints || len(c.outputs) > 0 {
		return ""
	}
	files := operands(c.Args[1:], countOption)
	switch c.Name {
	case "sed":
		files = operands(c.Args[1:], nil)
		files = files[min(1, len(files)):]
	case "cat":
		files = operands(c.Args[1:], nil)
	}
	if len(files) != 1 {
		return ""
	}
	return c.resolve(files[0])
}

var countOption = strings.Fields("-n -c")

// MayTest reports whether the command is a script or a task, which may run tests whatever it is called.
func (c *Command) MayTest() bool {
	if interpreters[c.Name] {
		return c.inlineProgram() == "" && len(c.Args) > 1
	}
	runsTask := taskRunners[c.Name] && !c.installs()
	known := reliablePrograms[c.Name] || fileUtilities[c.Name] || checkPrograms[c.Name] != ""
	looksLikeScript := strings.Contains(c.Args[0], "/") || scriptTypes[path.Ext(c.Name)]
	return runsTask || !known && looksLikeScript
}

// Script returns the file that the command runs, itself or through an interpreter.
func (c *Command) Script() string {
	name := c.Args[0]
	if interpreters[c.Name] || c.Name == "go" || c.Name == "bun" || c.Name == "deno" {
		words := operands(c.Args[1:], interpreterOptions)
		if first(words) == "run" {
			words = words[1:]
		}
		name = first(words)
	}
	return c.resolve(name)
}

// MovesFiles reports whether the command renames files.
func (c *Command) MovesFiles() bool {
	verb, _ := c.git()
	return c.Name == "mv" || verb == "mv"
}

// Copies reports whether the command copies or moves a path, or what is in it, to somewhere else.
func (c *Command) Copies(name string) bool {
	if !c.MovesFiles() && c.Name != "cp" && c.Name != "rsync" {
		return false
	}
	return slices.ContainsFunc(c.Args[1:max(len(c.Args)-1, 1)], func(source string) bool { return within(c.resolve(source), name) })
}

// BuildsTest reports whether the command compiles tests into the program that another one runs.
func (c *Command) BuildsTest(run *Command) bool {
	out := optionValue(c.Args, "-o")
	return out != "" && c.resolve(out) == run.resolve(run.Args[0]) &&
		slices.ContainsFunc(c.Args[1:], func(word string) bool { return testWords.Any(nameWords(word)) })
}
