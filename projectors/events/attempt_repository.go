package events

import (
	"cmp"
	"maps"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
)

// repositoryTracker follows what an attempt does to its repository. It lets each commit and pull request count
// once, and finds the remote and the branch where the harness does not record them.
type repositoryTracker struct {
	dir string
	// seen holds the hashes of the commits, and the URLs of the pull requests, so far.
	seen map[string]bool
	// opening is the call that is opening a pull request, while it has no result.
	opening *callInfo
	// origins and branches count what git printed in the attempt's folder. targets counts the repositories of the pull requests.
	origins, branches, targets nameCounts
}

// admit reports whether an event counts. The call is the one that it follows from, or nil.
func (t *repositoryTracker) admit(e *contracts.Event, call *callInfo) bool {
	var name string
	switch e.Kind {
	case contracts.KindCommit:
		name = e.Name
	case contracts.KindPullRequest:
		name = e.Text
	}
	if name == "" {
		return true
	}
	if t.seen[name] {
		return false
	}
	t.seen[name] = true
	if e.Kind == contracts.KindPullRequest && (call == nil || effects.ActsIn(call.command, t.dir)) {
		t.targets.add(contracts.RepositoryOfPullRequest(e.Text), 1)
	}
	return true
}

func (t *repositoryTracker) addCall(e *contracts.Event, call *callInfo) {
	if effects.OpensPullRequest(e) {
		t.opening = call
	}
}

func (t *repositoryTracker) addResult(e *contracts.Event, call *callInfo) {
	if t.opening == call {
		t.opening = nil
	}
	remote, branch := effects.Checkout(call.command, e, t.dir)
	// A fetch prints the URL without the ending that a push prints.
	t.origins.add(strings.TrimSuffix(remote, ".git"), 1)
	t.branches.add(branch, 1)
}

func (t *repositoryTracker) fillIn(row *contracts.Attempt) {
	row.Remote = cmp.Or(row.Remote, t.origins.mostUsed(), t.targets.mostUsed())
	// Some harnesses record only the branch that a session starts on.
	branch := chooseBranch(t.branches)
	if row.Branch == nil || branch != "" && defaultBranches[*row.Branch] && !defaultBranches[branch] {
		row.Branch = nilIfEmpty(branch)
	}
}

// defaultBranches are the usual names of the branch that work starts from and returns to.
var defaultBranches = map[string]bool{"main": true, "master": true, "trunk": true, "develop": true}

// chooseBranch returns the most used branch. A default branch counts only if there is no other.
func chooseBranch(branches nameCounts) string {
	branches = maps.Clone(branches)
	delete(branches, "HEAD") // what git says if no branch is checked out
	mostUsed := branches.mostUsed()
	maps.DeleteFunc(branches, func(name string, _ int) bool { return defaultBranches[name] })
	return cmp.Or(branches.mostUsed(), mostUsed)
}
