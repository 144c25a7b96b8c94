package diagnosis

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
	"github.com/ebo/ebo/projectors/internal/shell"
)

var (
	// shellPrefix matches the start of a shell's own message.
	shellPrefix = pattern.New(`^(?:\(eval\)|(?:\S*/)?-?(?:ba|z|da|k|fi)?sh):(?:[a-z]+:)?(?: eval:| -c:)?(?: ?(?:line )?\d+:)? `)
	// labelled matches a line that says that it is an error.
	labelled = pattern.New(`^(?i:(?:\[[\w:-]+\] |[\w-]+:? )?\[?(?:error|fatal|err!)(?:\]|:| -))`, `^npm (?:ERR!|error) [A-Z]`, `^[\w.]*[a-z](?:Error|Exception): `)
	// fromProgram captures the name with which a program starts its own message.
	fromProgram = pattern.New(`^(?:\S*/)?([a-z][\w.+-]*): `)
	errorWords  = pattern.New(`(?i)\b(?:error|fatal|failed|cannot|can't|could not|couldn't|unable to|not found|no such|invalid|illegal|unknown|` +
		`unrecognized|unexpected|unsupported|denied|refused|not permitted|not allowed|not installed|not set|not running|missing|timed out|` +
		`does not|doesn't|is required|no rule to|no module named|is a directory)\b`)
	// exitCodeOnly matches the lines in which a harness or a task runner says no more than that something failed.
	exitCodeOnly = pattern.New(`(?i)^.{0,80}\bexit(?:ed)?(?: with)?(?: non-zero)?(?: exit)? (?:code|status):? -?\d+\W*$`, `\bexited \(\d+\)$`,
		`(?i)\b(?:task|command|script|build) failed\W*$`,
		`^g?make(?:\[\d+\])?: \*\*\* \[`, `^npm (?:ERR!|error) (?:[a-z]|Lifecycle|A complete log)`, `ELIFECYCLE`, `(?i)^(?:error|failed|fail)\W*$`)
	// notAnError matches lines that have the words of an error, and only advise, echo or quote.
	notAnError = pattern.New(`^(?i:hint|note|help|usage|warn|warning|info|debug)\b`, `^(?:\[[\w:-]+\] )?[$>+#] `, `^\S+[:-]\d+[:-]`, `^[-+|*{}"/]`, `[{;,(]$`)

	// editingErrors matches what is a normal part of changing code: a compiler's complaint, or a merge conflict.
	editingErrors = pattern.New(`^(?:\[[\w:-]+\] |vet: )?\S+\.\w+(?::\d+:\d+:|:\d+: (?:fatal )?error|\(\d+,\d+\): error|:\d+:\d+ - error)`, `^error\[E\d+\]`,
		`^(?:SyntaxError|IndentationError)\b`, `^CONFLICT \(`, `^\[ERROR\] \S+:\[\d+,\d+\]`)
	// scriptErrors matches the exceptions that are faults in the logic of a script.
	scriptErrors = pattern.New(`^(?:Key|Index|Type|Attribute|Name|Value|Reference|Assertion|ZeroDivision)Error\b`, `^ +File "<(?:string|stdin)>"`)
	// setupErrors matches what stops a test or a build for a reason outside the code.
	setupErrors = pattern.New(`No module named `, `\b[A-Z][A-Z_]{3,} (?:is not set|must be set|is required)`, `\bversion \S+ does not match\b`)
	testCounts  = pattern.New(`(?i)\d+ pass(?:ed)?\b.*\b[1-9]\d* fail`)
	expectation = pattern.New(`(?i)\b(?:assert|expect|want|got)`)
	hookFailed  = pattern.New(`(?i)\b(?:pre-commit|commit-msg|pre-push)\b.*\b(?:failed|declined|exited)\b`)
)

// ofShell returns the problems in the output of a command line.
func ofShell(command string, failed bool, output string) []Problem {
	lines := linesOf(output)
	findings := lintFindings(lines)
	// Parsing the command is the costly part, and most outputs need none of it.
	if !failed && len(findings) == 0 && !slices.ContainsFunc(lines, mayBeHiddenError) {
		return nil
	}
	run := commandRun{command, shell.Parse(command), lines, strings.Contains(output, cutMark)}
	if run.onlyReads() {
		findings = nil
	}
	line := run.ownError()
	if line == "" && failed {
		line = run.likeliestError(len(findings) > 0)
	}
	return append(findings, classify(line, "")...)
}

func mayBeHiddenError(line string) bool {
	return strings.Contains(line[:min(len(line), 40)], ": ") && (shellPrefix.In(line) || (fromProgram.In(line) || labelled.In(line)) && errorWords.In(line))
}

// commandRun is a command line with the lines of its output.
type commandRun struct {
	text     string
	commands []shell.Command
	lines    []string
	// isCut says that the middle of the output is missing.
	isCut bool
}

func (r commandRun) any(is func(*shell.Command) bool) bool {
	return slices.ContainsFunc(r.commands, func(c shell.Command) bool { return is(&c) })
}

// onlyReads reports whether the output is that of files which the line printed or searched.
func (r commandRun) onlyReads() bool {
	return len(r.commands) > 0 && !r.any(func(c *shell.Command) bool { return c.MayRunProjectCode() || c.MakesCommits() })
}

// ownError returns the first error that plainly comes from the line's shell or from one of its programs. It counts even
// if the line succeeded, because a pipe or a later command hides an exit code.
func (r commandRun) ownError() string {
	for i, line := range r.lines {
		if !mayBeHiddenError(line) || exitCodeOnly.In(line) || editingErrors.In(line) {
			continue
		}
		program := fromProgram.Find(line)
		switch {
		case shellPrefix.In(line):
			if r.mentionsSubjectOf(line) {
				return line
			}
		case r.isProbe(line):
		case program != nil && r.any(func(c *shell.Command) bool { return c.Name == program[1] }):
			if !notAnError.In(line[len(program[0]):]) || missingFile.In(line) {
				return line
			}
		case i == 0 && labelled.In(line) && !scriptErrors.In(line) && r.startsWithOutputOfProgram():
			return line
		}
	}
	return ""
}

// mentionsSubjectOf reports whether the command has the word that a shell's message is about. If not, the message may be from a
// file that the command printed.
func (r commandRun) mentionsSubjectOf(message string) bool {
	parts := strings.Split(shellPrefix.Replace(message, ""), ": ")
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(r.text, path.Base(part)) })
}

// isProbe reports whether a line is the answer to asking whether a file exists.
func (r commandRun) isProbe(line string) bool {
	return (strings.HasPrefix(line, "ls: ") || strings.HasPrefix(line, "stat: ")) && missingFile.In(line)
}

// startsWithOutputOfProgram reports whether the output's first line is what a program printed first, and not a line that a
// filter picked from a file or from a longer output.
func (r commandRun) startsWithOutputOfProgram() bool {
	const mostLines = 5
	isUsage := func(line string) bool { return strings.HasPrefix(strings.ToLower(line), "usage:") }
	if slices.ContainsFunc(r.lines[:min(len(r.lines), mostLines)], isUsage) {
		return true
	}
	return len(r.lines) <= mostLines && !r.any(func(c *shell.Command) bool { return c.IsPredicate() || c.PrintedFile() != "" })
}

// likeliestError returns the line that best says why a command failed, or "" if that is no more than ordinary.
// hasFindings says that the output has a linter's findings, which explain a failure unless the environment does.
func (r commandRun) likeliestError(hasFindings bool) string {
	lines := slices.DeleteFunc(slices.Clone(r.lines), func(line string) bool { return exitCodeOnly.In(line) && !hookFailed.In(line) || r.isProbe(line) })
	first := func(matches func(string) bool) string {
		if i := slices.IndexFunc(lines, matches); i >= 0 {
			return lines[i]
		}
		return ""
	}
	if line := first(hookFailed.In); line != "" && r.any(func(c *shell.Command) bool { return c.Name == "git" }) {
		return line
	}
	if line := first(isEnvironmentError); line != "" && !r.endsWithPredicate() {
		return line
	}
	if hasFindings || r.isOrdinary(lines) {
		return ""
	}
	if line := first(labelled.In); line != "" && !r.endsWithPredicate() {
		return line
	}
	// In a long output, a line that merely has such words is more often a test's name or a log.
	if len(lines) == 0 || r.isCut || r.endsWithPredicate() {
		return ""
	}
	line := first(func(line string) bool { return errorWords.In(line) && isMessage(line) })
	isOnlyOutput := len(lines) == 1 && len(r.commands) == 1 && r.commands[0].MayRunProjectCode()
	if line == "" && isOnlyOutput && isMessage(lines[0]) {
		return lines[0]
	}
	return line
}

func isMessage(line string) bool { return line[0] != ' ' && line[0] != '\t' && !notAnError.In(line) }

func isEnvironmentError(line string) bool {
	return (systemErrorIn(line) != "" || missingProgram.In(line) || setupErrors.In(line)) && !expectation.In(line)
}

// endsWithPredicate reports whether the line's exit code is an answer, as that of a search without a match is.
func (r commandRun) endsWithPredicate() bool {
	if len(r.commands) == 0 {
		return false
	}
	last := r.commands[len(r.commands)-1]
	return last.IsPredicate() || last.Name == "diff" || last.Name == "cmp"
}

// isOrdinary reports whether the output is that of a failing test, or of a mistake in code that is being written.
func (r commandRun) isOrdinary(lines []string) bool {
	if slices.ContainsFunc(lines, func(line string) bool { return editingErrors.In(line) || scriptErrors.In(line) || testCounts.In(line) }) {
		return true
	}
	output := strings.Join(lines, "\n")
	isTest := r.any(func(c *shell.Command) bool { return c.CheckKind(nil) == contracts.CheckTest })
	mayBeTest := isTest || shell.HasTestSummary(output) || r.any((*shell.Command).MayTest)
	// The part of a test run's output that is missing may be the one that names the failing test.
	return isTest && r.isCut || mayBeTest && shell.Summarize(contracts.CheckTest, output).Failed != ""
}
