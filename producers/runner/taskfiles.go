package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/repository"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
)

// blobPath is where a blob is kept after it is packed and until it is stored. The digest may have come from the log and is
// not trusted, so the file's name is a hash of it.
func (r *Runner) blobPath(digest string) string {
	return filepath.Join(r.scratch.dir, "blob-"+contracts.DeriveID(digest))
}

// storeBlob moves a blob into the log. From then on it is read from the log and checked against its digest, and no verifier
// is left on disk while an agent works.
func (r *Runner) storeBlob(ctx context.Context, digest string) error {
	file, err := os.Open(r.blobPath(digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it was stored for another task
	} else if err != nil {
		return err
	}
	err = r.node.Retry(ctx, func(log *streams.Log) error { return log.PutBlob(ctx, digest, file) })
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// fetchBlob copies a blob from the log to a file.
func (r *Runner) fetchBlob(ctx context.Context, digest, path string) error {
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return writeFile(path, func(w io.Writer) error { return log.CopyBlob(ctx, w, digest) })
	})
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// unpackBlob unpacks a blob's archive into a folder.
func (r *Runner) unpackBlob(ctx context.Context, digest, dir string) error {
	archive := r.blobPath(digest)
	if _, err := os.Stat(archive); err != nil {
		archive = dir + ".tar"
		defer func() { _ = os.Remove(archive) }()
		if err := r.fetchBlob(ctx, digest, archive); err != nil {
			return err
		}
	}
	return tree.Unpack(ctx, archive, dir)
}

// taskFiles holds the inputs that each attempt of a task starts from.
type taskFiles struct {
	prompt string
	// archive is the path of the packed workspace.
	archive string
}

// fetchTaskFiles fetches a task's inputs from the log on first use, and caches them.
func (r *Runner) fetchTaskFiles(ctx context.Context, task *study.Task) (*taskFiles, error) {
	if files := r.taskFiles[task.ID]; files != nil {
		return files, nil
	}
	base := filepath.Join(r.scratch.dir, "task-"+contracts.DeriveID(task.Workspace))
	if task.Repository {
		base += "-git"
	}
	if err := r.fetchBlob(ctx, task.Prompt, base+".txt"); err != nil {
		return nil, err
	}
	prompt, err := os.ReadFile(base + ".txt")
	if err = errors.Join(err, os.Remove(base+".txt")); err != nil {
		return nil, err
	}
	files := &taskFiles{prompt: string(prompt), archive: base + ".tar"}
	_, err = os.Stat(files.archive)
	switch {
	case err == nil: // another task has the same workspace
	case task.Repository:
		err = r.packRepository(ctx, task.Workspace, base, files.archive)
	default:
		err = r.fetchBlob(ctx, task.Workspace, files.archive)
	}
	r.taskFiles[task.ID] = files
	return files, err
}

func (r *Runner) packRepository(ctx context.Context, digest, dir, archive string) error {
	defer func() { _ = tree.Remove(dir) }()
	if err := r.unpackBlob(ctx, digest, dir); err != nil {
		return err
	}
	if err := repository.Init(ctx, dir, baseEnv(r.scratch.dir, r.scratch.dir)); err != nil {
		return err
	}
	return writeFile(archive, func(w io.Writer) error { return tree.Pack(ctx, w, dir, nil) })
}
