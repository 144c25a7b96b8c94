package effects

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
	"github.com/ebo/ebo/projectors/internal/shell"
)

var (
	// commitRefused matches what git, a hook or a wrapper prints when no commit was made.
	commitRefused = pattern.New(`(?im)nothing (added )?to commit|no changes added to commit|aborting commit|` +
		`(pre-commit|commit-msg) (script |hook )?(failed|exited)|^failed: git commit`)
	anyGitError = pattern.New(`(?m)^(fatal|error): |^- hook id: `)
	// hashLine matches a line of git log or rev-parse, and captures the hash and any subject.
	hashLine = regexp.MustCompile(`(?m)^(?:\* |commit )?([0-9a-f]{7,64})(?: (?:\([^)\n]*\) ?)?([^\r\n]*))?\r?$`)
)

// commits returns the commits that the line made, by the index of the command that made them.
func (l *line) commits() map[int][]contracts.GitCommit {
	var committers []int
	for i := range l.commands {
		if l.commands[i].CommitKind() != shell.NoCommit {
			committers = append(committers, i)
		}
	}
	if len(committers) == 0 {
		return nil
	}
	made := l.reportedCommits(committers)
	merges := contracts.ReportedMerges(l.reports)
	for _, i := range committers {
		kind := l.commands[i].CommitKind()
		switch {
		case len(made[i]) > 0:
		case kind == shell.MergeCommit && merges > 0:
			merges--
			made[i] = append(made[i], l.unreportedCommit(i))
		case kind == shell.PlainCommit && l.committedQuietly(i):
			made[i] = append(made[i], l.unreportedCommit(i))
		}
	}
	return made
}

// reportedCommits gives each commit that the output reports to the command that made it. A report
// that no command accounts for is left out, as it comes from a hook's tests or from a file that was printed.
func (l *line) reportedCommits(committers []int) map[int][]contracts.GitCommit {
	made := map[int][]contracts.GitCommit{}
	reports := contracts.ReportedCommits(l.reports)
	take := func(i, report int) {
		made[i] = append(made[i], reports[report])
		reports = slices.Delete(reports, report, report+1)
	}
	for _, i := range committers {
		subject := shell.CommitSubject(l.commands, i)
		at := slices.IndexFunc(reports, func(c contracts.GitCommit) bool { return strings.Contains(c.Subject, subject) })
		if subject != "" && at >= 0 {
			take(i, at)
		}
	}
	for _, i := range slices.Backward(committers) {
		// A hook's output comes before git's own, and a hook may have changed the subject.
		if l.commands[i].CommitKind() == shell.PlainCommit && len(made[i]) == 0 && len(reports) > 0 && !l.refusedAfter(reports[len(reports)-1]) {
			take(i, len(reports)-1)
		}
	}
	for _, i := range committers {
		for l.commands[i].CommitKind() == shell.PickedCommits && len(reports) > 0 {
			take(i, 0)
		}
	}
	return made
}

// refusedAfter reports whether the output goes on, after a report, to say that no commit was made.
func (l *line) refusedAfter(report contracts.GitCommit) bool {
	return commitRefused.In(l.output[max(strings.LastIndex(l.output, report.Hash), 0):])
}

// committedQuietly reports whether a git commit succeeded, although the output has no report of it.
func (l *line) committedQuietly(i int) bool {
	switch {
	case commitRefused.In(l.output):
		return false
	case l.loggedHash(i) != "":
		return true
	case l.status != contracts.StatusOK:
		return false
	}
	return !l.commands[i].FailureHidden || !anyGitError.In(l.output)
}

// loggedHash returns the hash that a later git log shows beside the subject of a command's commit, or "".
func (l *line) loggedHash(i int) string {
	subject := shell.CommitSubject(l.commands, i)
	if subject == "" || !slices.ContainsFunc(l.commands[i+1:], printsHashes) {
		return ""
	}
	// An amended commit may also be listed as it was before.
	listedBefore := slices.ContainsFunc(l.commands[:i], printsHashes)
	hash := ""
	for _, match := range hashLine.FindAllStringSubmatch(l.output, -1) {
		if strings.Contains(match[2], subject) && (hash == "" || listedBefore) {
			hash = match[1]
		}
	}
	return hash
}

func printsHashes(c shell.Command) bool {
	prints, _ := c.PrintsHashes()
	return prints
}

// unreportedCommit describes a commit from its command, and from any later command that prints its hash.
func (l *line) unreportedCommit(i int) contracts.GitCommit {
	commit := contracts.GitCommit{Hash: l.loggedHash(i), Subject: shell.CommitSubject(l.commands, i)}
	next := slices.IndexFunc(l.commands, printsHashes)
	if commit.Hash != "" || next <= i {
		return commit
	}
	_, headFirst := l.commands[next].PrintsHashes()
	movesHead := func(c shell.Command) bool { return c.MovesHead() && !c.Pushes() }
	stillHead := !slices.ContainsFunc(l.commands[i+1:next], movesHead) && l.commands[next].GitDir() == l.commands[i].GitDir()
	match := hashLine.FindStringSubmatch(l.output)
	// A line with another subject is that of an older commit.
	if headFirst && stillHead && match != nil && (match[2] == "" || commit.Subject == "") {
		commit.Hash, commit.Subject = match[1], cmp.Or(commit.Subject, match[2])
	}
	return commit
}

func commitEvent(c contracts.GitCommit, madeBy *shell.Command) contracts.Event {
	text := cmp.Or(c.Subject, strings.Join(madeBy.Args, " "))
	return contracts.Event{Kind: contracts.KindCommit, Name: c.Hash, Text: contracts.Clip(text, maxSummary), Heuristic: true}
}
