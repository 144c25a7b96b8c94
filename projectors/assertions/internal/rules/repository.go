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
	// editedUnseen says that it was meant to: a subagent whose calls the source does not show, or an edit of unnamed files.
	rewritten, editedUnseen bool
	// listed says that git has listed all uncommitted work in this turn.
	listed bool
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

func newRepository() repository {
	return repository{foreign: map[string]uncommitted{}, stashed: map[string]uncommitted{}}
}

type uncommitted struct {
	listing   cited
	untracked bool
	// doubtful says that a tool which the agent ran may have made the changes, and inspected that the agent has seen them.
	doubtful, inspected bool
	// age counts the turns that have ended since git last listed it.
	age int
}

// maxListingAge is for how many further turns a listing is believed. People commit between turns.
const maxListingAge = 1

func (r *repository) nextTurn() {
	r.listed = false
	for name, u := range r.foreign {
		u.age++
		r.foreign[name] = u
	}
}

// command notes what a command is about to do.
func (r *repository) command(c *shell.Command, files *workspace) {
	r.editedUnseen = r.editedUnseen || c.EditsUnnamed()
	r.rewritten = r.rewritten || r.editedUnseen || c.MayRewrite()
	r.committed = r.committed || c.Commits()
	switch stash := c.Stash(); {
	case stash > 0:
		r.stash(c, files)
	case stash < 0:
		r.usedStash, r.failedPop = true, cited{}
		maps.Copy(r.foreign, r.stashed)
		clear(r.stashed)
	case c.Commits():
		r.rejectedPush = cited{}
		clear(r.foreign)
	case c.SavesDiff():
		maps.DeleteFunc(r.foreign, func(_ string, u uncommitted) bool { return !u.untracked })
	default:
		maps.DeleteFunc(r.foreign, func(name string, _ uncommitted) bool { return c.Copies(name) })
	}
	if c.MovesHead() {
		r.upstream = ""
	}
}

// stash moves the work that a command stashes from foreign to stashed.
func (r *repository) stash(c *shell.Command, files *workspace) {
	r.stashes++
	paths, untracked := c.Stashes()
	for i := range paths {
		paths[i] = files.locate(paths[i])
	}
	clear(r.stashed)
	for _, name := range r.foreignIn(paths, func(_ string, u uncommitted) bool { return untracked || !u.untracked }) {
		r.stashed[name] = r.foreign[name]
		delete(r.foreign, name)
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
		if len(listed) > 0 && listed[0].FromDiff && slices.ContainsFunc(c.commands, showsCommits) {
			continue
		}
		for j := range listed {
			listed[j].Path = files.locate(listed[j].Path)
		}
		if whole {
			r.keepOnly(listed)
		}
		r.addForeign(listed, c.saying("uncommitted", command.String()), i >= c.trusted, files)
		r.listed = r.listed || whole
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

func showsCommits(c shell.Command) bool { return c.ShowsCommits() }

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
		known, again := r.foreign[u.Path]
		// A file that was clean before one of the agent's tools ran is taken for that tool's.
		if !again && doubtful && (r.editedUnseen || r.listed) {
			continue
		}
		if !again {
			known = uncommitted{listing: listing.saying(listing.Role, listing.Excerpt+" → "+u.Line), untracked: u.Untracked, doubtful: doubtful}
		}
		known.inspected, known.age = known.inspected || u.Shown, 0
		put(r.foreign, strings.Clone(u.Path), known)
	}
}

// foreignIn returns the files below some paths, or anywhere, that hold others' uncommitted work, in order.
func (r *repository) foreignIn(paths []string, wanted func(string, uncommitted) bool) (names []string) {
	for name, u := range r.foreign {
		covered := len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return within(name, path) })
		if covered && u.age <= maxListingAge && wanted(name, u) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
