package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// Checkout returns what the result of a command line shows of the repository in a folder: the URL of its origin, and the
// branch that a commit was made on. Either is empty if it is not shown.
func Checkout(command string, result *contracts.Event, dir string) (remote, branch string) {
	if !strings.Contains(command, "git ") {
		return "", ""
	}
	url, commits := contracts.ReportedRemote(result.Text), contracts.ReportedCommits(Reports(result))
	if url == "" && len(commits) == 0 {
		return "", ""
	}
	commands := shell.Parse(command)
	if !actIn(commands, dir) {
		return "", ""
	}
	showsOrigin, showsOther := false, false
	for i := range commands {
		shows, origin := commands[i].ShowsRemote()
		showsOrigin, showsOther = showsOrigin || origin, showsOther || shows && !origin
		if len(commits) > 0 && commands[i].CommitKind() != shell.NoCommit {
			branch = commits[len(commits)-1].Branch
		}
	}
	if showsOrigin && !showsOther {
		remote = contracts.BareRemote(url)
	}
	return remote, branch
}

// ActsIn reports whether a command line that starts in a folder stays inside it.
func ActsIn(command, dir string) bool { return actIn(shell.Parse(command), dir) }

func actIn(commands []shell.Command, dir string) bool {
	return !slices.ContainsFunc(commands, func(c shell.Command) bool { return c.Remote || !isFolder(c.GitDir(), dir) })
}

// isFolder reports whether a command's folder is dir. One below dir may be another repository.
func isFolder(named, dir string) bool {
	if underHome, ok := strings.CutPrefix(named, "~/"); ok {
		return strings.HasSuffix(dir, "/"+underHome)
	}
	return named == "" || named == "." || named == path.Clean(dir)
}
