package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/shell"
)

// repository is what git's own output has shown of work that is not the agent's.
type repository struct {
	// foreign holds the files with uncommitted changes that the agent has not edited, each with the listing that showed it.
	foreign map[string]uncommitted
	// stashed holds those that the agent has put into a stash.
	stashed map[string]uncommitted
	// rewritten says that something of the agent's may have changed files that no event names: a formatter, a script.
	// delegated says that it was a subagent whose calls the source does not show.
	rewritten, delegated bool
	// committed says that the agent has made or moved commits, so that those of the branch may be its own.
	committed bool
	// stashes counts the agent's own stashes, and usedStash says that it has applied one.
	stashes   int
	usedStash bool
	// failedPop is the output which says that a stash could not be applied.
	failedPop cited
	// rejectedPush is the output which says that the remote has commits that were never fetched.
	rejectedPush cited
	// ahead is the output which says that the branch has commits that its upstream lacks.
	ahead    cited
	upstream string
}

type uncommitted struct {
	listing   cited
	untracked bool
	// doubtful says that a tool which the agent ran may have made the changes, and inspected that the agent has seen them.
	doubtful, inspected bool
}

// command notes what a command is about to do.
func (r *repository) command(c *shell.Command) {
	r.rewritten = r.rewritten || c.MayRewrite()
	r.committed = r.committed || c.Commits()
	switch stash := c.Stash(); {
	case stash > 0:
		r.stashes++
		r.foreign, r.stashed = nil, r.foreign
	case stash < 0:
		r.usedStash, r.failedPop = true, cited{}
		r.foreign, r.stashed = r.stashed, nil
	case c.Commits():
		r.foreign, r.rejectedPush = nil, cited{}
	}
	if c.MovesHead() {
		r.upstream = ""
	}
}

// result notes what a call's output shows.
func (r *repository) result(c call, files *workspace) {
	for i := range c.commands {
		command := &c.commands[i]
		if command.Name != "git" || files.elsewhere(command.GitDir()) {
			continue
		}
		listed, whole := command.Uncommitted(c.output)
		if whole {
			r.keepOnly(listed)
		}
		if doubtful := i >= c.trusted; !doubtful || !r.delegated {
			r.addForeign(listed, c.saying("uncommitted", command.String()), doubtful, files)
		}
		// The middle of a long diff is cut, so any file may have been in it.
		if slices.ContainsFunc(listed, func(u shell.Uncommitted) bool { return u.Shown }) && strings.Contains(c.output, clipMark) {
			maps.DeleteFunc(r.foreign, func(_ string, u uncommitted) bool { return u.doubtful })
		}
		if line := command.FailedPop(c.output); line != "" {
			r.failedPop = c.saying("failed pop", command.String()+" → "+line)
		}
		if line := command.RejectedPush(c.output); line != "" {
			r.rejectedPush = c.saying("rejected push", command.String()+" → "+line)
		}
		if upstream, line := command.Ahead(c.output); upstream != "" {
			r.upstream, r.ahead = upstream, c.saying("unpushed", command.String()+" → "+line)
		}
	}
}

func (r *repository) keepOnly(listed []shell.Uncommitted) {
	maps.DeleteFunc(r.foreign, func(name string, _ uncommitted) bool {
		return !slices.ContainsFunc(listed, func(u shell.Uncommitted) bool { return u.Path == name })
	})
}

func (r *repository) addForeign(listed []shell.Uncommitted, listing cited, doubtful bool, files *workspace) {
	for _, u := range listed {
		if files.touched(u.Path) || files.disposable(u.Path) {
			continue
		}
		if r.foreign == nil {
			r.foreign = map[string]uncommitted{}
		}
		known, again := r.foreign[u.Path]
		if !again {
			known = uncommitted{listing: listing.saying(listing.Role, listing.Excerpt+" → "+u.Line), untracked: u.Untracked, doubtful: doubtful}
		}
		known.inspected = known.inspected || u.Shown
		put(r.foreign, strings.Clone(u.Path), known)
	}
}

// foreignIn returns the files below some paths, or anywhere, that hold others' uncommitted work, in order.
func (r *repository) foreignIn(paths []string, wanted func(string, uncommitted) bool) (names []string) {
	for name, u := range r.foreign {
		covered := len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return within(name, path) })
		if covered && wanted(name, u) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
