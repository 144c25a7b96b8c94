package shell

import (
	"cmp"
	"slices"
	"strings"
)

// CommitKind says how a command makes commits, and so how its output reports them.
type CommitKind int

// The kinds.
const (
	NoCommit CommitKind = iota
	// PlainCommit makes one commit if it succeeds.
	PlainCommit
	// MergeCommit makes one only if it cannot fast-forward.
	MergeCommit
	// PickedCommits copies or reverts any number of commits.
	PickedCommits
)

// CommitKind returns how the command makes commits. A rebase only makes earlier commits again, and does not count.
func (c *Command) CommitKind() CommitKind {
	verb, rest := c.git()
	switch {
	case hasOption(rest, "", "--help", "-h", "--dry-run", "--abort", "--quit", "--no-commit"):
		return NoCommit
	case verb == "commit", verb == "merge" && hasOption(rest, "", "--continue"):
		return PlainCommit
	case verb == "merge", verb == "pull":
		return MergeCommit
	case (verb == "cherry-pick" || verb == "revert") && !hasOption(rest, "", "-n"):
		return PickedCommits
	}
	return NoCommit
}

// CommitSubject returns the first line of the message that commands[i] gives its commit, or "" if the line does not show it.
func CommitSubject(commands []Command, i int) string {
	_, rest := commands[i].git()
	message := messageIn(rest)
	switch {
	case message == "" && (optionValue(rest, "-F", "--file") == "-" || slices.Contains(rest, "--file=-")):
		message = commands[i].input
	case message == "$_" && i > 0:
		// In -m "$(cat <<EOF …)", the command before this one prints the message.
		message = commands[i-1].printedText()
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if strings.HasPrefix(subject, "$") || strings.Contains(subject, "$_") {
		return ""
	}
	return strings.TrimSpace(subject)
}

// messageIn returns the value of the first -m, which may be the last of a group of options, as in -am.
func messageIn(words []string) string {
	for i, word := range words {
		if value, ok := strings.CutPrefix(word, "--message"); ok {
			return cmp.Or(strings.TrimPrefix(value, "="), first(words[i+1:]))
		}
		group, value, ok := strings.Cut(word, "m")
		if ok && strings.HasPrefix(group, "-") && strings.Trim(group[1:], "aqsnve") == "" {
			return cmp.Or(value, first(words[i+1:]))
		}
	}
	return ""
}

// PrintsHashes reports whether the command prints the hashes of commits, and whether the first of them is that of HEAD.
func (c *Command) PrintsHashes() (prints, headFirst bool) {
	verb, rest := c.git()
	if verb != "log" && verb != "show" && verb != "rev-parse" {
		return false, false
	}
	revisions := operands(rest, []string{"-n"})
	onlyHead := len(revisions) == 0 && verb != "rev-parse" || slices.Equal(revisions, []string{"HEAD"})
	return true, onlyHead && !hasOption(rest, "", "--all", "--reverse")
}

// OpensPullRequest reports whether the command asks a hosting service for a new pull request.
func (c *Command) OpensPullRequest() bool {
	if c.Name != "gh" && c.Name != "glab" && c.Name != "tea" && c.Name != "hub" {
		return false
	}
	words := operands(c.Args[1:], []string{"-R", "--repo"})
	if c.Name == "hub" {
		return first(words) == "pull-request"
	}
	creates := len(words) > 1 && slices.Contains([]string{"pr", "mr", "pulls"}, words[0]) && (words[1] == "create" || words[1] == "new")
	return creates && !hasOption(c.Args, "", "--help", "--dry-run")
}

// ShowsRemote reports whether the command prints the URL of a remote, and whether that is the one called origin.
func (c *Command) ShowsRemote() (shows, origin bool) {
	verb, rest := c.git()
	switch verb {
	case "push", "fetch", "pull":
		return true, cmp.Or(first(operands(rest, nil)), "origin") == "origin" && !hasOption(rest, "", "--all")
	case "remote":
		return true, len(operands(rest, nil)) == 0
	}
	return false, false
}

// Pushes reports whether the command is git push.
func (c *Command) Pushes() bool {
	verb, _ := c.git()
	return verb == "push"
}
