package effects

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// callResult is how a call ended, as far as that is known.
type callResult struct {
	status contracts.Status
	output string
	// reports has the output's reports of commits and pull requests, also those that were cut from it.
	reports string
}

// line is a command line that ran. It has only one status and one output, from which the result of each command is inferred.
type line struct {
	callResult
	commands []shell.Command
	kinds    []string // the kind of check of each command, or ""
	// failedAt is the index of the last command that can have made the line fail, or -1.
	failedAt  int
	summaries map[string]shell.Summary
}

func newLine(commands []shell.Command, end callResult, custom []contracts.CheckCommand) line {
	l := line{callResult: end, commands: commands, kinds: make([]string, len(commands)), failedAt: -1}
	lastScript := -1
	for i := range commands {
		c := &commands[i]
		l.kinds[i] = c.CheckKind(custom)
		if i > 0 && l.kinds[i] == "" && l.kinds[i-1] == contracts.CheckBuild && commands[i-1].BuildsTest(c) {
			l.kinds[i] = contracts.CheckTest
		}
		if end.status == contracts.StatusFailed && !c.FailureHidden && (l.kinds[i] != "" || c.MayFail() || endsWithErrorFrom(c.Name, end.output)) {
			l.failedAt = i
		}
		if l.kinds[i] != contracts.CheckTest && c.MayTest() {
			lastScript = i
		}
	}
	// A script or a task of any name is a test run if its output has a test runner's summary.
	if lastScript >= 0 && !slices.Contains(l.kinds, contracts.CheckTest) && shell.HasTestSummary(end.output) {
		l.kinds[lastScript] = contracts.CheckTest
	}
	return l
}

// endsWithErrorFrom reports whether the output ends with an error that names the program, as in "cp: cannot create".
func endsWithErrorFrom(name, output string) bool {
	output = strings.TrimSpace(output)
	return strings.HasPrefix(output[strings.LastIndexByte(output, '\n')+1:], name+": ")
}

// tookEffect reports whether a command is taken to have done its work.
func (l *line) tookEffect(i int) bool {
	c := &l.commands[i]
	if !l.status.Failure() {
		return true
	}
	return !c.Conditional && (c.FailureHidden || l.failedAt >= i)
}

func (l *line) checkEvent(i int) contracts.Event {
	status, summary := l.checkStatus(i)
	return contracts.Event{
		Kind: contracts.KindCheck, Name: l.kinds[i], Command: contracts.Clip(l.commands[i].String(), maxCommand),
		Status: status, Text: contracts.Clip(summary, maxSummary), Heuristic: true,
	}
}

// checkStatus returns the status of a check, and the line of output that shows it. It combines the line's exit code, if that is
// the command's, with the checker's own summary.
func (l *line) checkStatus(i int) (contracts.Status, string) {
	c, summary := &l.commands[i], l.summary(l.kinds[i])
	reported, text := summary.Status()
	switch {
	case l.status == contracts.StatusAborted, l.status == contracts.StatusOK && reported != contracts.StatusFailed && shell.RanNoTests(l.output):
		return "", ""
	case l.status == contracts.StatusOK && !c.FailureHidden:
		// A script may discard its runner's exit code.
		if summary.EndsFailed && l.kinds[i] == contracts.CheckTest && !l.sharesOutput(i) {
			return contracts.StatusFailed, summary.Failed
		}
		return contracts.StatusOK, summary.Passed
	case l.failedAt == i:
		return l.statusAtFailure(i, reported, text)
	}
	if echoed := shell.EchoedStatus(l.commands, i, l.output); echoed != "" && echoed != reported {
		return echoed, ""
	}
	if l.sharesOutput(i) && summary.Failed != "" && summary.Passed != "" {
		return "", ""
	}
	return reported, text
}

// statusAtFailure returns the status of the check that is the last command that can have made the line fail.
func (l *line) statusAtFailure(i int, reported contracts.Status, text string) (contracts.Status, string) {
	afterLint := l.commands[i].Conditional && slices.Contains(l.kinds[:i], contracts.CheckLint)
	switch {
	case reported == contracts.StatusFailed && (!afterLint || l.kinds[i] != contracts.CheckTest || l.summary(l.kinds[i]).EndsFailed):
		return reported, text
	case reported == contracts.StatusOK && !l.sharesOutput(i):
		// The tests passed, and something else failed, such as a coverage threshold or a clean-up.
		return "", ""
	case afterLint, l.commands[i].Conditional && l.kinds[i] != contracts.CheckTest:
		// The check may never have run. Tests that follow a failed build count as failed, but tests that follow a linter do not.
		return "", ""
	}
	return contracts.StatusFailed, ""
}

// sharesOutput reports whether another check of the same kind writes to the same output.
func (l *line) sharesOutput(i int) bool {
	return slices.Contains(l.kinds[:i], l.kinds[i]) || slices.Contains(l.kinds[i+1:], l.kinds[i])
}

func (l *line) summary(kind string) shell.Summary {
	summary, ok := l.summaries[kind]
	if !ok {
		if l.summaries == nil {
			l.summaries = map[string]shell.Summary{}
		}
		summary = shell.Summarize(kind, l.output)
		l.summaries[kind] = summary
	}
	return summary
}
