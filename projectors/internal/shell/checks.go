package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// CheckKind returns test, build or lint if the command is such a check, and otherwise "". The user's own check commands take
// precedence over the built-in ones.
func (c *Command) CheckKind(custom []contracts.CheckCommand) string {
	for _, check := range custom {
		if c.startsWith(check.Words) {
			return check.Name
		}
	}
	if kind := builtinCheckKind(c.Name, c.Args); kind != "" && !onlyPrintsInfo(c.Args) {
		if kind == contracts.CheckTest && skipsTests(c.Args) {
			return contracts.CheckBuild
		}
		return kind
	}
	return ""
}

// startsWith reports whether the words begin the command, with or without its wrappers.
func (c *Command) startsWith(words []string) bool {
	for i := 0; len(words) > 0 && i <= len(c.words)-len(c.Args) && i+len(words) <= len(c.words); i++ {
		if path.Clean(c.words[i]) == path.Clean(words[0]) && slices.Equal(c.words[i+1:i+len(words)], words[1:]) {
			return true
		}
	}
	return false
}

// builtinCheckKind returns the kind of check that the built-in tables give a program with these arguments, or "".
func builtinCheckKind(name string, args []string) string {
	rest := args[1:]
	if name == "tox" || name == "nox" {
		return cmp.Or(nameCheckKind(optionValue(rest, "-e", "-s")), contracts.CheckTest)
	}
	if kind, ok := checkPrograms[name]; ok {
		return kind
	}
	if formatters[name] {
		return kindIf(checksFormat(name, rest), contracts.CheckLint)
	}
	if taskRunners[name] {
		return taskCheckKind(name, rest)
	}
	if verbs, ok := checkSubcommands[name]; ok {
		return toolCheckKind(name, verbs, rest)
	}
	if interpreters[name] || shells[name] {
		return interpreterCheckKind(name, rest)
	}
	if strings.Contains(args[0], "/") || scriptTypes[path.Ext(name)] || testModule.In(name) {
		return scriptCheckKind(args)
	}
	return ""
}

func kindIf(condition bool, kind string) string {
	if condition {
		return kind
	}
	return ""
}

// toolCheckKind classifies a tool that has subcommands, such as go or cargo.
func toolCheckKind(name string, verbs map[string]string, rest []string) string {
	words := operands(rest, toolOptions)
	if strings.HasPrefix(first(words), "+") { // a toolchain
		words = words[1:]
	}
	verb := first(words)
	switch {
	case verb == "fmt" || verb == "format":
		return kindIf(checksFormat(name, rest), contracts.CheckLint)
	case name == "cmake":
		if target := optionValue(rest, "--target", "-t"); target == "test" || target == "check" {
			return contracts.CheckTest
		}
		return kindIf(slices.Contains(rest, "--build"), contracts.CheckBuild)
	case name == "xcodebuild" || name == "zig" || name == "mix" && verb == "do":
		if slices.Contains(rest, "test") {
			return contracts.CheckTest
		}
	case name == "clojure" || name == "clj":
		return nameCheckKind(first(rest))
	case name == "go" && verb == "install" && strings.Contains(words[len(words)-1], "@"): // somebody else's program
		return ""
	case name == "ruff" && verb != "" && strings.ContainsAny(verb, "./"):
		return contracts.CheckLint
	case name == "deno" && verb == "task":
		return taskCheckKind(name, words[1:])
	case verb == "tool" || verb == "run" && (name == "deno" || name == "go"):
		if len(words) > 1 {
			return builtinCheckKind(programName(words[1]), words[1:])
		}
	}
	if kind, ok := verbs[verb]; ok {
		return kind
	}
	return verbs["*"]
}

func checksFormat(name string, rest []string) bool {
	if name == "gofmt" || name == "goimports" || name == "gofumpt" {
		return hasOption(rest, "ld") && !hasOption(rest, "w")
	}
	return slices.ContainsFunc(rest, func(word string) bool {
		return strings.HasPrefix(word, "--check") || word == "--diff" || word == "--verify-no-changes" || word == "--dry-run"
	})
}

// taskCheckKind classifies a task runner's command by the names of its tasks. Among several tasks, a test takes precedence.
func taskCheckKind(runner string, rest []string) (kind string) {
	if runner == "make" && hasOption(rest, "", "-n") {
		return ""
	}
	tasks := operands(rest, taskOptions)
	if runner == "nx" {
		tasks = operands(rest, nil)
	}
	if first(tasks) == "workspace" && len(tasks) > 2 {
		tasks = tasks[2:]
	}
	if runner == "npm" { // for the other runners, -w takes no value
		npm, _ := shellword.LookupWrapper(runner)
		tasks = operands(rest, npm.ValueOptions)
	}
	if taskVerbs[first(tasks)] {
		tasks = tasks[1:]
	}
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return strings.Contains(task, "=") })
	if len(tasks) == 0 {
		return defaultTasks[runner]
	}
	if !multiTaskRunners[runner] {
		if _, known := checkPrograms[tasks[0]]; known || formatters[tasks[0]] || checkSubcommands[tasks[0]] != nil {
			return builtinCheckKind(tasks[0], append(tasks[:1:1], after(rest, tasks[0])...))
		}
		tasks = tasks[:1]
	}
	for _, task := range tasks {
		named, ok := runnerTasks[runner][task[strings.LastIndexByte(task, ':')+1:]]
		ok = ok && (multiTaskRunners[runner] || !strings.Contains(task, ":")) // a module's task, as in :core:check
		if !ok {
			named = nameCheckKind(task)
		}
		if kind == "" || named == contracts.CheckTest {
			kind = named
		}
	}
	return kind
}

// nameCheckKind classifies a task or a script by the words of its name, such as test:unit or runTests.
func nameCheckKind(name string) string {
	words := nameWords(name)
	switch {
	case nonCheckWords.Any(words):
		return ""
	case lintWords.Any(words):
		return contracts.CheckLint
	case buildWords.Any(words):
		return contracts.CheckBuild
	case testWords.Any(words):
		return contracts.CheckTest
	}
	return kindIf(slices.Contains(words, "check"), contracts.CheckLint)
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(camelCase.Replace(name, "$1 $2")), func(r rune) bool { return r < '0' || r > '9' && r < 'a' })
}

var camelCase = pattern.New(`([a-z])([A-Z])`)

// interpreterCheckKind classifies the command of an interpreter or a shell by its options and its script.
func interpreterCheckKind(name string, rest []string) string {
	script := afterOptions(rest, interpreterOptions)
	options := rest[:len(rest)-len(script)]
	switch {
	case slices.Contains(options, "--test"):
		return contracts.CheckTest
	case name == "node" && slices.Contains(options, "--run"):
		return nameCheckKind(first(script))
	case slices.Contains(options, syntaxOptions[name]):
		return kindIf(syntaxOptions[name] != "", contracts.CheckLint)
	case len(script) == 0 || slices.Contains(options, "-"):
		return ""
	case inlineOptions.Any(options):
		return kindIf(inlineTests.In(script[0]), contracts.CheckTest)
	}
	program := programName(script[0])
	if kind := cmp.Or(builtinCheckKind(strings.TrimSuffix(program, ".js"), script), builtinCheckKind(program, script)); kind != "" {
		return kind
	}
	return kindIf(name == "java", scriptCheckKind(script))
}

var inlineTests = pattern.New(`\b(unittest\.main|pytest\.main|doctest\.testmod|Pkg\.test|devtools::test|testthat::test_\w+)\(`, `minitest/autorun`)

// scriptCheckKind classifies one of the project's own programs by its name, or by a first argument of "test".
func scriptCheckKind(args []string) string {
	if verb := first(args[1:]); verb == "test" || verb == "tests" {
		return contracts.CheckTest
	}
	base := path.Base(args[0])
	if testScript.In(base) || checkScript.In(base) && len(operands(args[1:], nil)) == 0 {
		return contracts.CheckTest
	}
	kind := nameCheckKind(base)
	if kind == "" && testWords[path.Base(path.Dir(args[0]))] && !nonCheckWords.Any(nameWords(base)) {
		kind = contracts.CheckTest
	}
	// A program that is given a subcommand may be a trial build or a tool, with "test" somewhere in its name.
	if kind == contracts.CheckTest && len(operands(args[1:], nil)) > 0 && !testRunner.In(strings.ToLower(base)) {
		return ""
	}
	return kind
}

var (
	testScript  = pattern.New(`^test_`, `[._]test\.`, `\.t$`)
	testRunner  = pattern.New(`^(run[-_]?)?((all|unit|e2e|integration)[-_]?)?(tests?|specs?|e2e)(\.\w+)?$`, `junit`)
	checkScript = pattern.New(`^(run[-_])?(checks?|verify|ci|smoke|self-?(test|check))(\.\w+)?$`, `^check_\w+\.(py|[cm]?js|rb|pl)$`)
	// testModule is a test that is run with python -m.
	testModule = pattern.New(`^(\w+\.)*test_\w+$`)
)

// onlyPrintsInfo reports whether an option makes a checker print something instead of checking.
func onlyPrintsInfo(args []string) bool {
	asksVersionOrHelp := len(args) == 2 && (args[1] == "version" || args[1] == "-h" || args[1] == "-V")
	listsTests := args[0] == "ctest" && slices.Contains(args, "-N")
	return infoOptions.Any(args) || asksVersionOrHelp || listsTests
}

func skipsTests(args []string) bool {
	gradleExcludes := optionValue(args, "-x", "--exclude-task") == "test" && strings.Contains(args[0], "gradle")
	goOnlyCompiles := len(args) > 2 && args[0] == "go" && slices.Contains(args, "-c")
	return gradleExcludes || goOnlyCompiles || skipTestOptions.Any(args)
}
