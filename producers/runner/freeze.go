package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/credentials"
	"github.com/ebo/ebo/producers/runner/internal/repository"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/producers/runner/internal/tree"
)

// freezer packs a study's inputs into the scratch folder.
type freezer struct {
	*Runner
	file *studyfile.File
	// private holds the real paths that are left out of every workspace, such as the verifiers.
	private map[string]bool
	// conditionFiles holds the real paths of the files that conditions put into the workspace. No other condition may see them.
	conditionFiles map[string]bool
	// workspaces holds the workspaces that have been packed, by all that a task says of its own.
	workspaces map[string]study.Task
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
	s := study.Study{ID: file.ID, Trials: file.Trials, Order: file.Order, Seed: file.Seed, Caps: file.Caps}
	f.conditionFiles = map[string]bool{}
	for i := range file.Conditions {
		condition, err := f.freezeCondition(&file.Conditions[i])
		if err != nil {
			return fmt.Errorf("freeze the condition %s: %w", file.Conditions[i].ID, err)
		}
		s.Conditions = append(s.Conditions, condition)
	}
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

func (f *freezer) freezeCondition(c *studyfile.Condition) (condition study.Condition, err error) {
	condition = c.Condition
	if prompt := strings.TrimSpace(c.Prompt); prompt != "" {
		if condition.Prompt, err = f.writeText(prompt); err != nil {
			return condition, err
		}
	}
	for name, source := range c.Files {
		source = realPath(f.file.Resolve(source))
		f.conditionFiles[source] = true
		file := study.File{Path: path.Clean(name)}
		file.Digest, err = f.writeBlob(func(w io.Writer) (err error) {
			file.Executable, err = copyFile(w, source)
			return err
		})
		if err != nil {
			return condition, err
		}
		condition.Files = append(condition.Files, file)
	}
	slices.SortFunc(condition.Files, func(x, y study.File) int { return strings.Compare(x.Path, y.Path) })
	return condition, nil
}

func copyFile(w io.Writer, path string) (executable bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	_, err = io.Copy(w, file)
	return info.Mode()&0o100 != 0, err
}

func (f *freezer) freezeTask(ctx context.Context, t *studyfile.Task) (task study.Task, err error) {
	key := fmt.Sprintf("%q %q %q", t.Workspace, t.Include, t.Exclude)
	task, packed := f.workspaces[key]
	if !packed {
		if task.Workspace, task.Repository, err = f.packWorkspace(ctx, t); err != nil {
			return task, fmt.Errorf("its workspace: %w", err)
		}
		f.workspaces[key] = task
	}
	task.ID = t.ID
	task.Setup = t.Setup
	task.Env = t.Env
	task.Prompt, err = f.writeText(t.Text())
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
	skip := func(path string) bool { return tree.SkipGit(path) || path == data }
	if t.Verifier.Folder != "" {
		skip, err = f.withoutCredentials(ctx, t, "verifier's folder", root, skip)
	}
	if err == nil {
		task.Verifier.Digest, err = f.pack(ctx, root, skip)
	}
	if err != nil {
		return task, fmt.Errorf("its verifier: %w", err)
	}
	return task, nil
}

func (f *freezer) packWorkspace(ctx context.Context, t *studyfile.Task) (digest string, isRepository bool, err error) {
	w := t.Workspace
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
	hidden := map[string]bool{}
	skip := func(path string) bool {
		name := filepath.ToSlash(strings.TrimPrefix(path[len(root):], string(filepath.Separator)))
		original := filepath.Join(origin, name)
		if f.conditionFiles[original] && !covers(t.Include, name) {
			hidden[name] = true
		}
		return tree.SkipGit(path) || f.private[original] || hidden[name] || covers(t.Exclude, name)
	}
	if w.Folder != "" {
		if skip, err = f.withoutCredentials(ctx, t, "workspace", root, skip); err != nil {
			return "", false, err
		}
	}
	digest, err = f.pack(ctx, root, skip)
	if len(hidden) > 0 {
		f.Notice(fmt.Sprintf("Left out of the workspace of the task %s, so that only a condition that names it has it: %s. "+
			"For all conditions to have it, list it under the task's include.", t.ID, listSome(slices.Sorted(maps.Keys(hidden)))))
	}
	_, gitErr := os.Lstat(filepath.Join(root, ".git"))
	return digest, gitErr == nil, err
}

// withoutCredentials returns a rule that also leaves out the files that may hold credentials, unless the task includes them.
// It tells the user which those are.
func (f *freezer) withoutCredentials(ctx context.Context, t *studyfile.Task, part, root string, skip tree.Skip) (tree.Skip, error) {
	// A folder that is too large is refused before any file is read.
	if err := tree.CheckSize(ctx, root, skip); err != nil {
		return nil, err
	}
	names, err := credentials.Find(ctx, root, f.scratch.dir, skip)
	names = slices.DeleteFunc(names, func(name string) bool { return covers(t.Include, name) })
	if len(names) > 0 {
		f.Notice(fmt.Sprintf("Left out of the %s of the task %s, as it may hold credentials: %s. "+
			"If the task needs it, list it under the task's include, and it will be stored in the log.", part, t.ID, listSome(names)))
	}
	leftOut := map[string]bool{}
	for _, name := range names {
		leftOut[filepath.Join(root, name)] = true
	}
	return func(path string) bool { return leftOut[path] || skip(path) }, err
}

// covers reports whether a list has a slash-separated name, or a folder above it.
func covers(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		entry = path.Clean(entry)
		return entry == "." || strings.HasPrefix(name+"/", entry+"/")
	})
}

// listSome joins the first few of some names.
func listSome(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func (f *freezer) pack(ctx context.Context, root string, skip tree.Skip) (digest string, err error) {
	if err := tree.CheckSize(ctx, root, skip); err != nil {
		return "", err
	}
	return f.writeBlob(func(w io.Writer) error { return tree.Pack(ctx, w, root, skip) })
}

func (f *freezer) writeText(text string) (digest string, err error) {
	return f.writeBlob(func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
}

// writeBlob saves the written bytes in the scratch folder, under their digest.
func (f *freezer) writeBlob(write func(io.Writer) error) (digest string, err error) {
	path := filepath.Join(f.scratch.dir, "blob")
	if digest, err = writeHashed(path, write); err != nil {
		return "", err
	}
	return digest, os.Rename(path, f.blobPath(digest))
}
