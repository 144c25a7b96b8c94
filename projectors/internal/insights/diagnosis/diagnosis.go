// Package diagnosis finds the error in a tool call's output, and reduces it to what is the same whenever that error recurs. It
// knows the common forms and words of error messages, and no particular project, harness or tool.
//
// A change here changes a stored view: raise insights.Version.
package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Class says what the name of a [Problem] is.
type Class string

// The classes.
const (
	Other          Class = ""                // the first thing that was taken out of the line
	FailedEdit     Class = "failed-edit"     // there is none
	MissingFile    Class = "missing-file"    // the file's path
	MissingProgram Class = "missing-program" // the program
	SystemError    Class = "system-error"    // the whole template, since the key is only the system's words
	LintRule       Class = "lint-rule"       // the rule
)

// NamesCause reports whether errors of this class that differ in their name differ in their cause, as two missing files do.
func (c Class) NamesCause() bool { return c != Other && c != FailedEdit }

// Problem is one error of a call.
type Problem struct {
	Class Class
	// Key is the same for errors that differ only in paths, numbers, ids and names.
	Key string
	// Name tells the errors of one key apart. It may be empty.
	Name string
	// Line is the error as it was printed, and Template is that with "…" for its paths, numbers, ids and names.
	Line, Template string
}

// Call is what a diagnosis needs of a tool call.
type Call struct {
	Action        contracts.Action
	Command, Path string
}

const maxLine = 240

// Of returns the problems that a call's result shows. There are none for a refusal, an ordinary failing test, a compiler's
// error, a search without a match, or an exit code alone. Only output with a linter's findings gives more than one.
func Of(call Call, status contracts.Status, output string) []Problem {
	failed := status == contracts.StatusFailed
	switch {
	case output == "" || status.Failure() && !failed:
		return nil
	case call.Action == contracts.ActionScreen: // what fails there is the app under study, and no tool of the agent's
		return nil
	case call.Action == contracts.ActionShell || call.Action == contracts.ActionPoll && (call.Command != "" || !failed):
		return ofShell(call.Command, failed, output)
	case call.Action == contracts.ActionPoll && strings.Contains(strings.TrimSpace(output), "\n"):
		return ofShell("", failed, output)
	case failed:
		return ofTool(call, output)
	}
	return nil
}

func ofTool(call Call, output string) []Problem {
	found := classify(toolError(linesOf(output)), call.Path)
	if len(found) > 0 && found[0].Class == Other && call.Action == contracts.ActionEdit {
		found[0].Class, found[0].Name = FailedEdit, ""
	}
	return found
}

// cutMark stands where [contracts.ClipMiddle] has left text out.
const cutMark = "\n…\n"

var colours = pattern.New(`\x1b\[[0-9;]*[A-Za-z]`)

// linesOf returns the lines that are not blank, with their indentation. It leaves out the piece of a line that follows a cut.
func linesOf(output string) (lines []string) {
	if head, tail, isCut := strings.Cut(output, cutMark); isCut {
		_, tail, _ = strings.Cut(tail, "\n")
		output = head + "\n" + tail
	}
	for line := range strings.Lines(colours.Replace(output, "")) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// toolError returns the error of a tool other than a shell, which starts its output.
func toolError(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	all := strings.Join(lines, " ")
	if message := jsonMessage.Find(all); message != nil {
		return message[1]
	}
	first := strings.TrimSpace(lines[0])
	isHeading := strings.HasPrefix(first, "#") || strings.HasSuffix(first, ":") && !strings.ContainsAny(first, `/\`)
	if isHeading && len(lines) > 1 {
		return strings.TrimLeft(first, "# ") + " " + strings.TrimSpace(lines[1])
	}
	if exitCodeOnly.In(first) {
		return ""
	}
	return first
}

var jsonMessage = pattern.New(`^[\[{].*?"(?:message|error|detail)": ?"((?:[^"\\]|\\.){8,})"`)

// systemErrors are the words in which operating systems and resolvers report that the environment is at fault. Each program
// wraps them in its own way.
var systemErrors = []string{
	"operation not permitted", "permission denied", "read-only file system", "no space left on device", "too many open files",
	"address already in use", "connection refused", "network is unreachable", "could not resolve host", "exec format error",
	"is a directory", "argument list too long",
}

func systemErrorIn(line string) string {
	lower := strings.ToLower(line)
	if i := slices.IndexFunc(systemErrors, func(words string) bool { return strings.Contains(lower, words) }); i >= 0 {
		return systemErrors[i]
	}
	return ""
}

var (
	missingProgram = pattern.New(`command not found: (\S+)`, `([^\s:]+): command not found`, `sh: (?:line )?\d+: ([^\s:]+): not found$`,
		`'([^']+)' is not recognized as `)
	// missingFile captures the path, if the line has it.
	missingFile = pattern.New(
		`(?i)no such file or directory(?:: |, (?:open|stat|lstat|scandir|access) )['"]?([^\s'"]+)`,
		`(?i)['"‘]?([^\s:'"‘’]+)['"’]?: no such file or directory`,
		`(?i)^(?:error: )?(?:file|path|directory) (?:does not exist|not found)(?:: ['"]?([^\s'"]+))?`,
		`(?i)\bno such file()\W*$`)
)

// classify returns the problem that an error line states, or none if the line has too few words to tell one error from another.
// path is the file that the call names.
func classify(line, path string) []Problem {
	line = contracts.Clip(strings.Join(strings.Fields(contracts.Clip(line, 4*maxLine)), " "), 2*maxLine)
	template, name := templateOf(firstSentence(line))
	p := Problem{Key: keyOf(template), Name: name, Line: contracts.ClipMiddle(line, maxLine), Template: contracts.Clip(template, maxLine)}
	p.Line = strings.ReplaceAll(p.Line, "\n", "")
	program, file, words := missingProgram.Find(line), missingFile.Find(line), systemErrorIn(line)
	switch {
	case program != nil:
		p.Class, p.Key, p.Name = MissingProgram, "command not found", program[1]
	case file != nil:
		p.Class, p.Key, p.Name = MissingFile, "no such file or directory", cmp.Or(path, file[1])
	case words != "":
		p.Class, p.Key, p.Name = SystemError, words, p.Key
	case len(p.Key) < 6:
		return nil
	}
	p.Name = contracts.Clip(p.Name, maxLine)
	return []Problem{p}
}
