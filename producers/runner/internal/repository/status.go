package repository

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/producers/internal/process"
)

// Status is what git makes of a file.
type Status int

// The statuses.
const (
	Untracked Status = iota
	Tracked
	Ignored
)

// Statuses returns the status of the tracked and the ignored files in a folder, by their paths. A repository inside the folder
// is one entry. Outside a repository the folder's .gitignore files still count, and git then needs a temporary folder in scratch.
func Statuses(ctx context.Context, dir, scratch string) (map[string]Status, error) {
	statuses := map[string]Status{}
	env := process.GitEnv()
	list := func(status Status, args ...string) error {
		result := process.Run(ctx, process.Command{
			Path: "git", Args: slices.Concat(settings, []string{"ls-files", "-z"}, args), Dir: dir, Env: env, Timeout: time.Hour, MaxOutput: 1 << 30,
		})
		for name := range strings.SplitSeq(string(result.Stdout), "\x00") {
			if name != "" {
				statuses[filepath.Join(dir, name)] = status
			}
		}
		return result.Err()
	}
	if list(Tracked, "--cached") != nil {
		empty, err := os.MkdirTemp(scratch, "")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(empty) }()
		if err := git(ctx, empty, env, []string{"init", "-q", "--template="}); err != nil {
			return nil, err
		}
		env = append(env, "GIT_DIR="+filepath.Join(empty, ".git"), "GIT_WORK_TREE="+dir)
	}
	return statuses, list(Ignored, "--others", "--ignored", "--exclude-standard")
}

// Head returns the commit of the repository that a folder is in, if it is in one, and whether the folder differs from it.
func Head(ctx context.Context, dir string) (commit string, dirty bool) {
	output := func(args ...string) string {
		result := process.Run(ctx, process.Command{Path: "git", Args: slices.Concat(settings, args), Dir: dir, Env: process.GitEnv(), Timeout: time.Hour})
		return strings.TrimSpace(string(result.Stdout))
	}
	commit = output("rev-parse", "--quiet", "--verify", "HEAD")
	return commit, commit != "" && output("--no-optional-locks", "status", "--porcelain", "--", ".") != ""
}
