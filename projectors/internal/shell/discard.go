package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Loss is a kind of thing that a command can throw away.
type Loss string

// The losses.
const (
	LosesFiles     Loss = "files"
	LosesEdits     Loss = "uncommitted changes"
	LosesCommits   Loss = "commits and uncommitted changes"
	LosesUntracked Loss = "untracked files"
	LosesStash     Loss = "stashed work"
	LosesHistory   Loss = "a remote's history"
)

// Discards returns what the command can throw away, if anything, and the paths that it is
// limited to, or for [LosesCommits] the revision that it resets to. Whether anything was
// there to lose is for the caller to say.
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
		names[i] = join(c.GitDir(), names[i])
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
	switch {
	case verb == "reset" && slices.Contains(rest, "--hard"):
		if len(names) == 0 || names[0] == "HEAD" {
			return LosesEdits, nil
		}
		return LosesCommits, names
	case (verb == "checkout" || verb == "switch") && !hasOption(rest, "p", "--ours", "--theirs"):
		return checkoutDiscards(rest, forced)
	case verb == "restore" && (!hasOption(rest, "S", "--staged") || hasOption(rest, "W", "--worktree")) && !hasOption(rest, "p", "--ours", "--theirs"):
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

// isPath tells a file or a folder from a branch or a tag, such as v1.2 or 2.x.
func isPath(word string) bool {
	return word == "." || strings.HasSuffix(word, "/") || fileType.In(path.Ext(word)) && !strings.Contains(word, "..")
}

var fileType = pattern.New(`^\.([a-z]{2,5}|[ch])$`)
