package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/shell"
)

// repository holds what git's output has shown about work that is not the agent's.
type repository struct {
	// foreign holds the files with uncommitted changes that the agent has not edited, each with the listing that showed it.
	foreign map[string]foreignFile
	// stashed holds the foreign files that the agent has put into a stash.
	stashed map[string]foreignFile
	// unseenEdits only ever rises; see [repository.noteUnseenEdits].
	unseenEdits unseenEdits
	// listedAll says that git has listed all uncommitted work in this turn.
	listedAll bool
	// committed says that the agent has made or moved commits, so the branch's commits may be its own.
	committed bool
	// stashes counts the agent's own stashes, and usedStash says that it has applied one.
	stashes   int
	usedStash bool
	// failedPop is the output which says that a stash could not be applied.
	failedPop citation
	// rejectedPush is the output which says that the remote has commits that were never fetched.
	rejectedPush citation
	// ahead is the output which says that the branch has commits that its upstream lacks.
	ahead    citation
	upstream string
}

// unseenEdits says how likely it is that the agent has changed files which no event names.
type unseenEdits int

const (
	unseenEditsNone unseenEdits = iota
	// unseenEditsPossible follows something that may edit files as a side effect, such as a script or a formatter.
	unseenEditsPossible
	// unseenEditsIntended follows something that was meant to edit files: an edit through a wildcard,
	// an unknown editing tool, or a subagent whose calls the source does not show.
	unseenEditsIntended
)

// noteUnseenEdits raises the likelihood of unseen edits to at least the given one.
func (r *repository) noteUnseenEdits(likelihood unseenEdits) {
	r.unseenEdits = max(r.unseenEdits, likelihood)
}

func (r *repository) mayHaveUnseenEdits() bool { return r.unseenEdits != unseenEditsNone }

func newRepository() repository {
	return repository{foreign: map[string]foreignFile{}, stashed: map[string]foreignFile{}}
}

// foreignFile is a file with uncommitted changes that the agent has not edited.
type foreignFile struct {
	listing   citation
	untracked bool
	// maybeFromTool says that a tool which the agent ran may have made the changes, and diffSeen that the agent has seen them.
	maybeFromTool, diffSeen bool
	// age counts the turns that have ended since git last listed the file.
	age int
}

// maxListingAge is for how many further turns a listing stays valid. It expires because people commit between turns.
const maxListingAge = 1

func (r *repository) nextTurn() {
	r.listedAll = false
	for name, u := range r.foreign {
		u.age++
		r.foreign[name] = u
	}
}

// addCommand notes what a command is about to do.
func (r *repository) addCommand(c *shell.Command, files *workspace) {
	if c.EditsUnnamedFiles() {
		r.noteUnseenEdits(unseenEditsIntended)
	} else if !r.mayHaveUnseenEdits() && c.MayRewrite() { // MayRewrite is slow, so it is skipped once it can add nothing
		r.noteUnseenEdits(unseenEditsPossible)
	}
	r.committed = r.committed || c.MakesCommits()
	switch stash := c.StashDelta(); {
	case stash > 0:
		r.stash(c, files)
	case stash < 0:
		r.usedStash = true
		r.failedPop = citation{}
		maps.Copy(r.foreign, r.stashed)
		clear(r.stashed)
	case c.MakesCommits():
		r.rejectedPush = citation{}
		clear(r.foreign)
	case c.SavesDiff():
		maps.DeleteFunc(r.foreign, func(_ string, u foreignFile) bool { return !u.untracked })
	default:
		maps.DeleteFunc(r.foreign, func(name string, _ foreignFile) bool { return c.Copies(name) })
	}
	if c.MovesHead() {
		r.upstream = ""
	}
}

// stash moves the work that a command stashes from foreign to stashed.
func (r *repository) stash(c *shell.Command, files *workspace) {
	r.stashes++
	paths, untracked := c.StashedPaths()
	for i := range paths {
		paths[i] = files.relative(paths[i])
	}
	clear(r.stashed)
	for _, name := range r.foreignIn(paths, func(_ string, u foreignFile) bool { return untracked || !u.untracked }) {
		r.stashed[name] = r.foreign[name]
		delete(r.foreign, name)
	}
}

// addResult notes what a call's output shows.
func (r *repository) addResult(c call, files *workspace) {
	for i := range c.commands {
		command := &c.commands[i]
		if command.Name != "git" || files.outsideProject(command.GitDir()) {
			continue
		}
		listed, whole := command.UncommittedFiles(c.output)
		if len(listed) > 0 && listed[0].FromDiff && slices.ContainsFunc(c.commands, showsCommits) {
			continue
		}
		for j := range listed {
			listed[j].Path = files.relative(listed[j].Path)
		}
		if whole {
			r.keepOnly(listed)
		}
		r.addForeign(listed, c.withExcerpt("uncommitted", command.String()), i >= c.beforeUnseenEdits, files)
		r.listedAll = r.listedAll || whole
		// The middle of a long diff is truncated, so the agent may have seen the changes of any file.
		if slices.ContainsFunc(listed, func(u shell.UncommittedFile) bool { return u.HasDiff }) && strings.Contains(c.output, truncationMark) {
			maps.DeleteFunc(r.foreign, func(_ string, u foreignFile) bool { return u.maybeFromTool })
		}
		if line := command.FailedPop(c.output); line != "" {
			r.failedPop = c.withExcerpt("failed pop", command.String()+" → "+line)
		}
		if line := command.RejectedPush(c.output); line != "" {
			r.rejectedPush = c.withExcerpt("rejected push", command.String()+" → "+line)
		}
		if upstream, line := command.AheadOfUpstream(c.output); upstream != "" {
			r.upstream = upstream
			r.ahead = c.withExcerpt("unpushed", command.String()+" → "+line)
		}
	}
}

func showsCommits(c shell.Command) bool { return c.ShowsCommits() }

func (r *repository) keepOnly(listed []shell.UncommittedFile) {
	maps.DeleteFunc(r.foreign, func(name string, _ foreignFile) bool {
		return !slices.ContainsFunc(listed, func(u shell.UncommittedFile) bool { return u.Path == name })
	})
}

func (r *repository) addForeign(listed []shell.UncommittedFile, listing citation, maybeFromTool bool, files *workspace) {
	for _, u := range listed {
		if files.touched(u.Path) || files.disposable(u.Path) {
			continue
		}
		known, again := r.foreign[u.Path]
		// If the file was clean before one of the agent's tools ran, that tool is assumed to have changed it.
		if !again && maybeFromTool && (r.unseenEdits == unseenEditsIntended || r.listedAll) {
			continue
		}
		if !again {
			known = foreignFile{listing: listing.withExcerpt(listing.Role, listing.Excerpt+" → "+u.Line), untracked: u.Untracked, maybeFromTool: maybeFromTool}
		}
		known.diffSeen = known.diffSeen || u.HasDiff
		known.age = 0
		putBounded(r.foreign, strings.Clone(u.Path), known)
	}
}

// foreignIn returns the sorted names of the wanted foreign files that lie below the paths, or anywhere if there are no paths.
func (r *repository) foreignIn(paths []string, wanted func(string, foreignFile) bool) (names []string) {
	for name, u := range r.foreign {
		covered := len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return within(name, path) })
		if covered && u.age <= maxListingAge && wanted(name, u) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
