package effects

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// ending is how a call ended, as far as is known.
type ending struct {
	status contracts.Status
	output string
}

// line is a command line that ran. It has one status and one output, which it shares out among its commands.
type line struct {
	ending
	commands []shell.Command
	kinds    []string // of check, for each command
	// culprit is the last command that can have made the line fail, or -1.
	culprit   int
	summaries map[string]shell.Summary
}

func newLine(commands []shell.Command, end ending, custom []contracts.CheckCommand) line {
	l := line{ending: end, commands: commands, kinds: make([]string, len(commands)), culprit: -1}
	unknown := -1
	for i := range commands {
		c := &commands[i]
		l.kinds[i] = c.Check(custom)
		if i > 0 && l.kinds[i] == "" && l.kinds[i-1] == contracts.CheckBuild && commands[i-1].BuildsTest(c) {
			l.kinds[i] = contracts.CheckTest
		}
		if end.status == contracts.StatusFailed && !c.Hidden && (l.kinds[i] != "" || c.MayFail() || complains(c.Name, end.output)) {
			l.culprit = i
		}
		if l.kinds[i] != contracts.CheckTest && c.MayTest() {
			unknown = i
		}
	}
	// A script or a task of any name is a test run if a runner sums up in its output.
	if unknown >= 0 && !slices.Contains(l.kinds, contracts.CheckTest) && shell.CountsTests(end.output) {
		l.kinds[unknown] = contracts.CheckTest
	}
	return l
}

// complains reports whether the output ends with an error that names the program, as in "cp: cannot create".
func complains(name, output string) bool {
	output = strings.TrimSpace(output)
	return strings.HasPrefix(output[strings.LastIndexByte(output, '\n')+1:], name+": ")
}

// tookEffect reports whether a command is taken to have done its work.
func (l *line) tookEffect(i int) bool {
	c := &l.commands[i]
	if !l.status.Failure() {
		return true
	}
	return !c.Guarded && (c.Hidden || l.culprit >= i)
}

func (l *line) check(i int) contracts.Event {
	status, summary := l.verdict(i)
	return contracts.Event{
		Kind: contracts.KindCheck, Name: l.kinds[i], Command: contracts.Clip(l.commands[i].String(), maxCommand),
		Status: status, Text: contracts.Clip(summary, maxSummary), Heuristic: true,
	}
}

// verdict weighs the line's exit code, where it speaks for the command, against the checker's own summary.
func (l *line) verdict(i int) (contracts.Status, string) {
	c, summary := &l.commands[i], l.summary(l.kinds[i])
	said, text := summary.Verdict()
	switch {
	case l.status == contracts.StatusAborted, l.status == contracts.StatusOK && said != contracts.StatusFailed && shell.RanNothing(l.output):
		return "", ""
	case l.status == contracts.StatusOK && !c.Hidden:
		// A script may swallow its runner's exit code.
		if summary.EndsFailed && l.kinds[i] == contracts.CheckTest && !l.shared(i) {
			return contracts.StatusFailed, summary.Failed
		}
		return contracts.StatusOK, summary.Passed
	case l.culprit == i:
		return l.blame(i, said, text)
	}
	if echoed := shell.Echoed(l.commands, i, l.output); echoed != "" && echoed != said {
		return echoed, ""
	}
	if l.shared(i) && summary.Failed != "" && summary.Passed != "" {
		return "", ""
	}
	return said, text
}

// blame judges the last command that can have made the line fail.
func (l *line) blame(i int, said contracts.Status, text string) (contracts.Status, string) {
	behindLint := l.commands[i].Guarded && slices.Contains(l.kinds[:i], contracts.CheckLint)
	switch {
	case said == contracts.StatusFailed && (!behindLint || l.kinds[i] != contracts.CheckTest || l.summary(l.kinds[i]).EndsFailed):
		return said, text
	case said == contracts.StatusOK && !l.shared(i):
		// The tests passed, and something else failed: a coverage floor, a clean-up.
		return "", ""
	case behindLint, l.commands[i].Guarded && l.kinds[i] != contracts.CheckTest:
		// It may never have run. Tests that do not build have failed, but not those behind a linter.
		return "", ""
	}
	return contracts.StatusFailed, ""
}

// shared reports whether another check of the same kind writes to the same output.
func (l *line) shared(i int) bool {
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
