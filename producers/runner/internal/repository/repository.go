// Package repository fetches a task's workspace with git, says what git makes of its files, and makes it a repository again.
package repository

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ebo/ebo/producers/internal/process"
)

// settings make the checked-out files the same for every user, whatever their git settings, and keep git from running other programs.
var settings = []string{"-c", "core.autocrlf=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false"}

// git runs commands in a folder, and stops at the first that fails.
func git(ctx context.Context, dir string, env []string, commands ...[]string) error {
	for _, args := range commands {
		result := process.Run(ctx, process.Command{Path: "git", Args: slices.Concat(settings, args), Dir: dir, Env: env, Timeout: time.Hour})
		if !result.OK() {
			result.Stderr = []byte(process.ErrorLine(string(result.Stderr)))
			return result.Err()
		}
	}
	return nil
}

// Fetch fills an empty folder with a revision's files, and those of its submodules.
// It uses the user's own settings and credentials.
func Fetch(ctx context.Context, url, rev, dir string) error {
	env := append(process.GitEnv(), "GIT_TERMINAL_PROMPT=0")
	rev = cmp.Or(rev, "HEAD")
	if err := git(ctx, dir, env, []string{"init", "-q"}, []string{"remote", "add", "origin", url}); err != nil {
		return err
	}
	if git(ctx, dir, env, []string{"fetch", "-q", "--depth=1", "origin", rev}) == nil {
		rev = "FETCH_HEAD"
	} else if err := git(ctx, dir, env,
		// A server resolves neither a short hash nor main~2, so fetch everything and resolve the revision here.
		[]string{"fetch", "-q", "--tags", "--update-head-ok", "origin", "+refs/heads/*:refs/heads/*", "+HEAD:refs/ebo/head"},
		[]string{"symbolic-ref", "HEAD", "refs/ebo/head"},
	); err != nil {
		return err
	}
	if err := git(ctx, dir, env, []string{"checkout", "-q", "--force", "--detach", rev, "--"}); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil {
		return git(ctx, dir, env, []string{"submodule", "update", "-q", "--init", "--recursive"})
	}
	return nil
}

// Init turns a folder into a repository with one commit, so that an agent can use git but finds no later commit that solves its task.
func Init(ctx context.Context, dir string, env []string) error {
	const date = "2000-01-01T00:00:00Z"
	return git(ctx, dir, slices.Concat(env, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}),
		[]string{"-c", "init.defaultBranch=main", "init", "-q", "--template="},
		[]string{"config", "user.name", "agent"}, []string{"config", "user.email", "agent@localhost"},
		[]string{"add", "--all"}, []string{"commit", "-q", "--allow-empty", "-m", "Start"},
	)
}
