package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/repository"
	"github.com/ebo/ebo/producers/runner/internal/tree"
)

// taskFiles holds the inputs that each attempt of a task under a condition starts from.
type taskFiles struct {
	prompt string
	// archive is the path of the packed workspace.
	archive string
}

// fetchTaskFiles fetches an attempt's inputs from the log. It keeps each workspace for the later attempts.
func (r *Runner) fetchTaskFiles(ctx context.Context, task *study.Task, c *study.Condition) (_ *taskFiles, err error) {
	base := filepath.Join(r.scratch.dir, "task-"+contracts.DeriveID(fmt.Sprint(task.Workspace, task.Repository, c.Files)))
	files := &taskFiles{archive: base + ".tar"}
	if files.prompt, err = r.fetchText(ctx, task.Prompt); err != nil {
		return nil, err
	}
	if c.Prompt != "" {
		first, err := r.fetchText(ctx, c.Prompt)
		if err != nil {
			return nil, err
		}
		files.prompt = first + "\n\n" + files.prompt
	}
	_, err = os.Stat(files.archive)
	switch {
	case err == nil:
	case task.Repository || len(c.Files) > 0:
		err = r.packStart(ctx, task, c, base, files.archive)
	default:
		err = r.fetchBlob(ctx, task.Workspace, files.archive)
	}
	if err != nil {
		_ = os.Remove(files.archive)
	}
	return files, err
}

// packStart packs a task's workspace with a condition's files. In a repository they are part of the commit, so that they do not
// look like uncommitted work.
func (r *Runner) packStart(ctx context.Context, task *study.Task, c *study.Condition, dir, archive string) error {
	fetched := dir + ".file"
	defer func() { _ = errors.Join(tree.Remove(dir), os.Remove(fetched)) }()
	if err := r.unpackBlob(ctx, task.Workspace, dir); err != nil {
		return err
	}
	for _, file := range c.Files {
		err := r.fetchBlob(ctx, file.Digest, fetched)
		if err == nil {
			err = tree.Put(dir, file.Path, fetched, file.Executable)
		}
		if err != nil {
			return fmt.Errorf("put %s into the workspace: %w", file.Path, err)
		}
	}
	if task.Repository {
		if err := repository.Init(ctx, dir, baseEnv(r.scratch.dir, r.scratch.dir)); err != nil {
			return err
		}
	}
	return writeFile(archive, func(w io.Writer) error { return tree.Pack(ctx, w, dir, nil) })
}
