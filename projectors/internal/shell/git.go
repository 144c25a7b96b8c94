package shell

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

var (
	gitOptions      = strings.Fields("-C -c --git-dir --work-tree")
	messageOption   = strings.Fields("-m --message")
	commitVerbs     = pattern.Words("commit merge rebase cherry-pick revert am pull filter-repo filter-branch")
	headMovingVerbs = pattern.Words("checkout switch reset")
)

// git returns the subcommand and its arguments, if this is git.
func (c *Command) git() (verb string, rest []string) {
	if c.Name != "git" {
		return "", nil
	}
	rest = afterOptions(c.Args[1:], gitOptions)
	if len(rest) == 0 {
		return "", nil
	}
	return rest[0], rest[1:]
}

// GitDir returns the folder that the command acts in, taking git's -C into account. It is empty for the folder where the line
// began.
func (c *Command) GitDir() string {
	if dir := optionValue(c.Args, "-C"); c.Name == "git" && dir != "" {
		return c.resolve(dir)
	}
	return c.Dir
}

// StashDelta returns 1 if the command stashes uncommitted work, -1 if it applies a stash, and otherwise 0.
func (c *Command) StashDelta() int {
	verb, rest := c.git()
	if (verb == "checkout" || verb == "restore") && slices.ContainsFunc(rest, stashName.In) {
		return -1
	}
	if verb != "stash" {
		return 0
	}
	if at := slices.Index(rest, "--"); at >= 0 {
		rest = rest[:at]
	}
	switch first(operands(rest, messageOption)) {
	case "", "push", "save":
		return 1
	case "pop", "apply", "branch":
		return -1
	}
	return 0
}

var stashName = pattern.New(`^(--source=)?stash($|@)`)

// StashedPaths returns the paths that a git stash is limited to, and whether it takes untracked files too.
func (c *Command) StashedPaths() (paths []string, untracked bool) {
	_, rest := c.git()
	words := operands(rest, messageOption)
	switch first(words) {
	case "save": // the rest is a message
		words = nil
	case "push":
		words = words[1:]
	}
	for _, word := range words {
		paths = append(paths, joinPath(c.GitDir(), word))
	}
	return paths, hasOption(rest, "ua", "--include-untracked", "--all")
}

// SavesDiff reports whether the command writes uncommitted changes to a file.
func (c *Command) SavesDiff() bool {
	verb, _ := c.git()
	return verb == "diff" && slices.ContainsFunc(c.outputs, func(out outputFile) bool { return out.path != "/dev/null" })
}

// ShowsCommits reports whether the command may print the files that commits changed.
func (c *Command) ShowsCommits() bool {
	verb, rest := c.git()
	return verb == "show" || commitVerbs[verb] || verb == "log" && hasOption(rest, "p", "--stat") || verb == "diff" && namesRevision(rest)
}

func namesRevision(words []string) bool {
	revisions, _, _ := cutAtDashes(words)
	return slices.ContainsFunc(revisions, func(word string) bool { return word != "HEAD" && !isPath(word) })
}

// MakesCommits reports whether the command makes commits.
func (c *Command) MakesCommits() bool {
	verb, _ := c.git()
	return commitVerbs[verb]
}

// MovesHead reports whether the command may leave another commit checked out, or give the present one another name.
func (c *Command) MovesHead() bool {
	verb, rest := c.git()
	return commitVerbs[verb] || headMovingVerbs[verb] || verb == "push" || (verb == "branch" || verb == "tag") && len(operands(rest, nil)) > 0
}

// ReadsCIResults reports whether the command asks for the results of a hosted CI run.
func (c *Command) ReadsCIResults() bool {
	words := operands(c.Args[1:], nil)
	return c.Name == "gh" && (first(words) == "run" || first(words) == "workflow" || first(words) == "pr" && first(words[1:]) == "checks")
}

// hookOutput is what hook managers print. The line in which git repeats a commit's message starts with a bracket.
var hookOutput = pattern.New(`(?m)\.\.\.(Passed|Failed)$`, `(?im)^[^\[\n]*\b(husky|lefthook|lint-staged|pre-commit|pre-push)\b`, `(?m)^[$>] \w`)

// RanHook reports whether the command is a commit or a push whose output shows that a hook ran checks.
func (c *Command) RanHook(output string) bool {
	if verb, _ := c.git(); verb != "commit" && verb != "push" {
		return false
	}
	lint, _ := Summarize(contracts.CheckLint, output).Status()
	return hookOutput.In(output) || HasTestSummary(output) || lint == contracts.StatusOK
}

// UncommittedFile is a file that git lists as changed or untracked, with the line of output that lists it.
type UncommittedFile struct {
	Path, Line string
	Untracked  bool
	// HasDiff says that the output includes the changes themselves.
	HasDiff bool
	// FromDiff says that git diff printed the line, so that a line about a commit would look the same.
	FromDiff bool
}

var (
	statusLine = pattern.New(`^([ MA]?[MA] ?|\?\?) (\S+)$`, `^\t(modified:|new file:|) *([^\s:]+)$`)
	diffLine   = pattern.New(`^(diff) --git a/(\S+) `, `^( ?)(\.?[^\s.]\S*) +\| +\d+ [+-]`)
)

// UncommittedFiles returns the files with uncommitted work that the command's output lists, and whether that list is complete.
func (c *Command) UncommittedFiles(output string) (files []UncommittedFile, complete bool) {
	verb, rest := c.git()
	format := statusLine
	switch {
	case verb == "diff" && !namesRevision(rest):
		format = diffLine
	case c.MovesHead() && strings.Contains(output, "Your local changes to the following files"):
	case verb != "status":
		return nil, false
	}
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if match := format.Find(line); match != nil {
			files = append(files, UncommittedFile{
				Path: joinPath(c.GitDir(), match[2]), Line: strings.TrimSpace(line),
				Untracked: verb == "status" && (match[1] == "??" || match[1] == ""),
				HasDiff:   match[1] == "diff", FromDiff: verb == "diff",
			})
		}
	}
	return files, verb == "status" && len(operands(rest, nil)) == 0
}

// cutAtDashes returns the operands before and after "--", and whether the words have a "--".
func cutAtDashes(words []string) (before, paths []string, found bool) {
	at := slices.Index(words, "--")
	if at < 0 {
		return operands(words, sourceOption), nil, false
	}
	return operands(words[:at], sourceOption), slices.Clone(words[at+1:]), true
}

var notApplied = pattern.New(`error: Your local changes .* would be overwritten by merge|error: could not restore untracked files`)

// FailedPop returns the line of output which says that the command could not apply a stash, or "". A stash with conflicts counts
// as applied.
func (c *Command) FailedPop(output string) string {
	if c.StashDelta() >= 0 || !strings.Contains(output, "The stash entry is kept") || strings.Contains(output, "CONFLICT") {
		return ""
	}
	if match := notApplied.Find(output); match != nil {
		return match[0]
	}
	return "The stash entry is kept"
}

var fetchFirst = pattern.New(`\[rejected\].*\(fetch first\)`)

// RejectedPush returns the line which says that the remote has commits that were never fetched.
func (c *Command) RejectedPush(output string) string {
	if verb, _ := c.git(); verb == "push" {
		return first(fetchFirst.Find(output))
	}
	return ""
}

var aheadOf = pattern.New(`Your branch is ahead of '([^']+)' by \d+ commits?`, `## \S+\.\.\.(\S+) \[ahead \d+\]`)

// AheadOfUpstream returns the upstream that git status says the branch is ahead of, and the text that says so.
func (c *Command) AheadOfUpstream(output string) (upstream, line string) {
	if verb, _ := c.git(); verb == "status" {
		if match := aheadOf.Find(output); match != nil {
			return match[1], match[0]
		}
	}
	return "", ""
}
