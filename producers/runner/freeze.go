package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/repository"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
)

// load treats the name as a study file if such a file exists or the name looks like a path, and otherwise as the name of a
// study in the log.
func (r *Runner) load(ctx context.Context, name string) error {
	info, statErr := os.Stat(name)
	if statErr == nil && info.IsDir() {
		_, statErr = os.Stat(filepath.Join(name, exampleFile))
		if statErr == nil {
			name = filepath.Join(name, exampleFile)
		}
	}
	if statErr == nil {
		file, err := studyfile.Load(name, r.launchers)
		if err != nil {
			return err
		}
		if _, err = r.node.Log(ctx); err != nil {
			return err
		}
		r.fromFile = true
		return (&freezer{Runner: r, file: file, workspaces: map[studyfile.Workspace]study.Task{}}).freeze(ctx)
	}
	if strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
		return fmt.Errorf("%w; 'ebo init' writes an example of a study", statErr)
	}
	log, err := r.node.Log(ctx)
	if err != nil {
		return err
	}
	status, err := streams.One(ctx, log.Conn(), query.Study, name)
	if err != nil {
		return fmt.Errorf("there is no such study file, and %w", err)
	}
	if status.Derived {
		return fmt.Errorf("%s came in a bundle, which has no workspaces; to run it, get its files from its author", status.Definition.Name())
	}
	r.frozen = study.Frozen{Study: status.Definition, Time: status.Frozen, Folder: status.Folder}
	if r.frozen.Digest() != r.frozen.Revision {
		return fmt.Errorf("%s does not match its digest; run it with the version of ebo that froze it", r.frozen.Name())
	}
	return nil
}

// freezer packs a study's inputs into the scratch folder.
type freezer struct {
	*Runner
	file *studyfile.File
	// private holds the real paths that are left out of every workspace, such as the verifiers.
	private    map[string]bool
	workspaces map[studyfile.Workspace]study.Task
}

func (f *freezer) freeze(ctx context.Context) error {
	file := f.file
	f.private = map[string]bool{realPath(file.Path): true, realPath(f.Data): true, realPath(f.scratch.dir): true}
	for _, task := range file.Tasks {
		if v := task.Verifier; v != nil && v.Command == "" {
			f.private[realPath(file.Resolve(v.File))] = true
			f.private[realPath(file.Resolve(cmp.Or(v.Folder, v.File)))] = true
		}
	}
	s := study.Study{ID: file.ID, Trials: file.Trials, Order: file.Order, Seed: file.Seed, Caps: file.Caps, Conditions: file.Conditions}
	for i := range file.Tasks {
		task, err := f.freezeTask(ctx, &file.Tasks[i])
		if err != nil {
			return fmt.Errorf("freeze the task %s: %w", file.Tasks[i].ID, err)
		}
		s.Tasks = append(s.Tasks, task)
	}
	s.Revision = s.Digest()
	f.frozen = study.Frozen{Study: s, Time: now(), Folder: filepath.Dir(file.Path)}
	return nil
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (f *freezer) freezeTask(ctx context.Context, t *studyfile.Task) (task study.Task, err error) {
	task, packed := f.workspaces[t.Workspace]
	if !packed {
		if task.Workspace, task.Repository, err = f.packWorkspace(ctx, t.Workspace); err != nil {
			return task, fmt.Errorf("its workspace: %w", err)
		}
		f.workspaces[t.Workspace] = task
	}
	task.ID = t.ID
	task.Setup = t.Setup
	task.Env = t.Env
	task.Prompt, err = f.writeBlob(func(w io.Writer) error { _, err := io.WriteString(w, t.Text()); return err })
	if err != nil || t.Verifier == nil {
		return task, err
	}
	task.Verifier = &study.Verifier{Command: t.Verifier.Command, Seconds: studyfile.VerifierSeconds}
	if t.Verifier.Seconds != nil {
		task.Verifier.Seconds = *t.Verifier.Seconds
	}
	if t.Verifier.Command != "" {
		task.Verifier.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(t.Verifier.Command)))
		return task, nil
	}
	root := realPath(f.file.Resolve(t.Verifier.File))
	task.Verifier.File = filepath.Base(root)
	if t.Verifier.Folder != "" {
		folder := f.file.Resolve(t.Verifier.Folder)
		relative, _ := filepath.Rel(folder, f.file.Resolve(t.Verifier.File)) // Load has checked it
		root = realPath(folder)
		task.Verifier.File = filepath.ToSlash(relative)
	}
	data := realPath(f.Data)
	if task.Verifier.Digest, err = f.pack(ctx, root, func(path string) bool { return tree.SkipGit(path) || path == data }); err != nil {
		return task, fmt.Errorf("its verifier: %w", err)
	}
	return task, nil
}

func (f *freezer) packWorkspace(ctx context.Context, w studyfile.Workspace) (digest string, isRepository bool, err error) {
	// root is the folder that is packed. origin is the workspace's path as the study names it, against which the private
	// paths are matched.
	origin := realPath(f.file.Resolve(cmp.Or(w.Git, w.Folder)))
	root := origin
	if w.Folder == "" {
		if root, err = os.MkdirTemp(f.scratch.dir, ""); err != nil {
			return "", false, err
		}
		defer func() { _ = tree.Remove(root) }()
	}
	if w.Git != "" {
		address := origin
		if _, err := os.Stat(origin); err != nil {
			address = w.Git
		}
		if err := repository.Fetch(ctx, address, w.Rev, root); err != nil {
			return "", false, err
		}
	}
	digest, err = f.pack(ctx, root, func(path string) bool {
		return tree.SkipGit(path) || f.private[filepath.Join(origin, path[len(root):])]
	})
	_, gitErr := os.Lstat(filepath.Join(root, ".git"))
	return digest, gitErr == nil, err
}

func (f *freezer) pack(ctx context.Context, root string, skip tree.Skip) (digest string, err error) {
	if err := tree.CheckSize(ctx, root, skip); err != nil {
		return "", err
	}
	return f.writeBlob(func(w io.Writer) error { return tree.Pack(ctx, w, root, skip) })
}

// writeBlob saves the written bytes in the scratch folder, under their digest.
func (f *freezer) writeBlob(write func(io.Writer) error) (digest string, err error) {
	file, err := os.CreateTemp(f.scratch.dir, "")
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	if err := errors.Join(write(io.MultiWriter(file, sum)), file.Close()); err != nil {
		return "", err
	}
	digest = hex.EncodeToString(sum.Sum(nil))
	return digest, os.Rename(file.Name(), f.blobPath(digest))
}

// Freeze puts the study into the log, unless it is there, and makes it the current revision.
func (r *Runner) Freeze(ctx context.Context) error {
	if !r.fromFile {
		return nil
	}
	// Store the blobs first, so that any runner that sees the study can run it.
	for _, task := range r.frozen.Tasks {
		digests := []string{task.Prompt, task.Workspace}
		if task.Verifier != nil && task.Verifier.Command == "" {
			digests = append(digests, task.Verifier.Digest)
		}
		for _, digest := range digests {
			if err := r.storeBlob(ctx, digest); err != nil {
				return fmt.Errorf("store the prompt, workspace or verifier of the task %s: %w", task.ID, err)
			}
		}
	}
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return streams.Decide(ctx, log, study.FactStudy, r.frozen.ID, func(last *streams.Message) (*study.Frozen, error) {
			if stored, _ := streams.Fact(last, study.FactStudy); stored.Name() == r.frozen.Name() && stored.Folder == r.frozen.Folder {
				return nil, nil
			}
			return &r.frozen, nil
		})
	})
}
