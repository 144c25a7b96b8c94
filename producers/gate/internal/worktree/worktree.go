// Package worktree asks git what state a working tree is in.
package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/process"
)

// Tree is a working tree. Its paths are absolute, and have no links in them.
type Tree struct {
	Top string
	// GitDir is this tree's own git folder. A repository with several working trees has one for each.
	GitDir string
}

// Find returns the tree that holds a folder.
func Find(ctx context.Context, dir string) (t Tree, err error) {
	out, err := git(ctx, dir, "rev-parse", "--show-toplevel", "--absolute-git-dir")
	if err != nil {
		return t, fmt.Errorf("the gate binds evidence to a commit, so it works in a git repository; 'git init' makes one (%w)", err)
	}
	top, gitDir, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	if t.Top, err = filepath.EvalSymlinks(top); err == nil {
		t.GitDir, err = filepath.EvalSymlinks(gitDir)
	}
	return t, err
}

// ID returns an id that distinguishes this tree from one at the same path on another machine, or in a later clone.
func (t Tree) ID() (string, error) {
	path := filepath.Join(t.GitDir, "ebo-gate")
	id, err := os.ReadFile(path)
	if err == nil {
		return string(id), nil
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if id, err = os.ReadFile(path); os.IsNotExist(err) {
		id = []byte(contracts.NewID())
		err = atomicwriter.WriteFile(path, id, 0o644)
	}
	return string(id), err
}

// Tracked returns a file that git tracks at or below a path, if there is one. It asks the repository
// that holds the path, which may be a submodule.
func Tracked(ctx context.Context, path string) (string, error) {
	out, err := git(ctx, filepath.Dir(path), "ls-files", "-z", "--", ":(literal)"+filepath.Base(path))
	if first, _, _ := strings.Cut(out, "\x00"); first != "" {
		return filepath.Join(filepath.Dir(path), first), err
	}
	return "", err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	// Git's caches are turned off, so that it looks at every file. It starts no process that outlives it here,
	// so it runs in the foreground, which saves a hook the time to start a supervising process.
	settings := []string{
		"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false",
		"-c", "core.checkStat=default", "-c", "core.trustctime=true",
	}
	result := process.Run(ctx, process.Command{
		Path: "git", Args: append(settings, args...), Dir: dir, Env: process.GitEnv(), Timeout: 10 * time.Minute, MaxOutput: 256 << 20, Foreground: true,
	})
	return string(result.Stdout), result.Err()
}
