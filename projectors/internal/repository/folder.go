package repository

import (
	"regexp"
	"strings"
)

const home = `(?:/root|/home/[^/]+|(?:[A-Z]:|/mnt/[a-z]|/[a-z])?/Users/[^/]+)`

var (
	absolute = regexp.MustCompile(`^(?:[A-Z]:)?/`)
	// generalFolder matches the folders in which people and containers work on anything.
	generalFolder = regexp.MustCompile(`^(?:[A-Z]:/?|/[^/]*|` + home + `(?:/Desktop|/Documents|/Downloads|/AppData/Local/Temp)?|` +
		`(?:/private)?(?:/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/T))$`)
	// ownWorktree matches a worktree in a repository's hidden folder, or in REPOSITORY.worktrees beside it.
	ownWorktree = regexp.MustCompile(`^(.+?)(?:/\.[^/]+/|/\.|\.)worktrees/.`)
	// toolWorktree matches a worktree in a tool's hidden folder at home, which has a folder for each repository.
	toolWorktree = regexp.MustCompile(`^(` + home + `/\.(?:[^/]+[/-])?worktrees/[^/]+)/.`)
	// groupedWorktree matches a folder that may hold one repository's worktrees, if it has that repository's name.
	groupedWorktree = regexp.MustCompile(`^(.*[/.-]work(?:trees|spaces)/[^/]+)/.`)
)

// mainFolder returns the folder that stands for a project's folder: for a worktree, that of its repository. It returns "" for a
// folder that says nothing of a repository.
func mainFolder(folder string) string {
	if !absolute.MatchString(folder) || generalFolder.MatchString(folder) {
		return ""
	}
	if !strings.Contains(folder, "worktrees/") {
		return folder
	}
	for _, form := range []*regexp.Regexp{toolWorktree, ownWorktree} {
		if m := form.FindStringSubmatch(folder); m != nil && !generalFolder.MatchString(m[1]) {
			return m[1]
		}
	}
	return folder
}

// worktreeGroup returns the folder that may hold a folder as one of a repository's worktrees, or "".
func worktreeGroup(folder string) string {
	if m := groupedWorktree.FindStringSubmatch(folder); m != nil {
		return m[1]
	}
	return ""
}

// parent returns the folder above, or "".
func parent(folder string) string { return folder[:max(strings.LastIndexByte(folder, '/'), 0)] }
