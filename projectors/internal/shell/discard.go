package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Loss is a kind of work that a command can discard.
type Loss string

// The kinds of loss.
const (
	LosesFiles     Loss = "files"
	LosesEdits     Loss = "uncommitted changes"
	LosesCommits   Loss = "commits and uncommitted changes"
	LosesUntracked Loss = "untracked files"
	LosesStash     Loss = "stashed work"
	LosesHistory   Loss = "a remote's history"
)

// Discards returns what the command can discard, if anything. The names are the paths that the command is limited to, or for
// [LosesCommits] the revision that it resets to. The caller must decide whether there was anything to lose.
func (c *Command) Discards() (loss Loss, names []string) {
	verb, rest := c.git()
	switch {
	case c.Remote:
		return "", nil
	case verb != "":
		loss, names = gitDiscards(verb, rest)
	case c.Name == "rm", c.Name == "rimraf":
		loss, names = LosesFiles, operands(c.Args[1:], nil)
	}
	if loss == LosesCommits {
		return loss, names
	}
	for i := range names {
		names[i] = joinPath(c.GitDir(), names[i])
	}
	return loss, names
}

var sourceOption = strings.Fields("-s --source -e --exclude -b -B")

func gitDiscards(verb string, rest []string) (Loss, []string) {
	if hasOption(rest, "", "--dry-run", "--help") {
		return "", nil
	}
	names := operands(rest, sourceOption)
	forced := hasOption(rest, "f", "--force", "--discard-changes")
	selective := hasOption(rest, "p", "--ours", "--theirs") // it asks about each change, or resolves a conflict
	indexOnly := hasOption(rest, "S", "--staged") && !hasOption(rest, "W", "--worktree")
	switch {
	case verb == "reset" && slices.Contains(rest, "--hard"):
		if len(names) == 0 || names[0] == "HEAD" {
			return LosesEdits, nil
		}
		return LosesCommits, names
	case (verb == "checkout" || verb == "switch") && !selective:
		return checkoutDiscards(rest, forced)
	case verb == "restore" && !indexOnly && !selective:
		return LosesEdits, names
	case verb == "clean" && forced && !hasOption(rest, "nX"):
		return LosesUntracked, names
	case verb == "rm" && !hasOption(rest, "n", "--cached"):
		return LosesFiles, names
	case verb == "stash" && (first(names) == "drop" || first(names) == "clear"):
		return LosesStash, nil
	case verb == "push" && !hasOption(rest, "n") && (forced || slices.ContainsFunc(names, func(ref string) bool { return strings.HasPrefix(ref, "+") })):
		return LosesHistory, nil
	}
	return "", nil
}

func checkoutDiscards(rest []string, forced bool) (Loss, []string) {
	names, paths, dashes := cutAtDashes(rest)
	switch {
	case dashes:
		return LosesEdits, paths
	case forced:
		return LosesEdits, nil
	case first(names) == "HEAD" && len(names) > 1:
		return LosesEdits, names[1:]
	case isPath(first(names)):
		return LosesEdits, names
	}
	return "", nil
}

// isPath reports whether a word looks like a file or a folder, and not like a branch or a tag such as v1.2 or 2.x.
func isPath(word string) bool {
	return word == "." || strings.HasSuffix(word, "/") || fileType.In(path.Ext(word)) && !strings.Contains(word, "..")
}

var fileType = pattern.New(`^\.([a-z]{2,5}|[ch])$`)
