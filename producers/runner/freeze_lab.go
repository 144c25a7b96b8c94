package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/credentials"
	"github.com/ebo/ebo/producers/runner/internal/labfile"
	"github.com/ebo/ebo/producers/runner/internal/repository"
	"github.com/ebo/ebo/producers/runner/internal/tree"
)

// freezeLab packs a lab's prompts and its app. A dry run gets an empty workspace.
func (f *freezer) freezeLab(ctx context.Context, lab *labfile.Lab) error {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	s := &lab.Study
	task := &s.Tasks[0]
	for i, prompt := range lab.ConditionPrompts {
		if prompt != "" && err == nil {
			s.Conditions[i].Prompt, err = f.writeText(prompt)
		}
	}
	if err == nil {
		task.Prompt, err = f.writeText(lab.Prompt)
	}
	if err == nil {
		task.Workspace, err = f.packApp(ctx, lab, realPath(folder))
	}
	if err != nil {
		return fmt.Errorf("freeze the lab's app: %w", err)
	}
	s.Revision = s.Digest()
	f.frozen = study.Frozen{Study: *s, Time: now(), Folder: folder}
	return nil
}

func (f *freezer) packApp(ctx context.Context, lab *labfile.Lab, folder string) (digest string, err error) {
	root, err := os.MkdirTemp(f.scratch.dir, "")
	if err != nil {
		return "", err
	}
	defer func() { _ = tree.Remove(root) }()
	app, live := lab.Study.Lab.App, !lab.Study.Lab.DryRun
	switch {
	case lab.Tree != nil:
		folder = realPath(filepath.Join(folder, lab.Tree.Folder))
		skip, err := f.checkTree(ctx, lab.Tree, folder)
		if err != nil {
			return "", err
		}
		if live {
			app.Commit, app.Dirty = repository.Head(ctx, folder)
			return f.writeBlob(func(w io.Writer) error { return tree.Pack(ctx, w, folder, skip) })
		}
	case lab.CloneURL != "" && live:
		if err := repository.Fetch(ctx, lab.CloneURL, "", root); err != nil {
			return "", err
		}
		app.Commit, _ = repository.Head(ctx, root)
		lab.Study.Tasks[0].Repository = true
	}
	return f.pack(ctx, root, tree.SkipGit)
}

// checkTree returns the rule for what is left out of a local tree, and tells the user what is not.
func (f *freezer) checkTree(ctx context.Context, t *labfile.Tree, root string) (tree.Skip, error) {
	statuses, err := repository.Statuses(ctx, root, f.scratch.dir)
	if err != nil {
		return nil, err
	}
	private := []string{realPath(f.Data), realPath(f.scratch.dir)}
	skip := func(path string) bool {
		name := filepath.ToSlash(strings.TrimPrefix(path[len(root):], string(filepath.Separator)))
		return t.LeavesOut(name) || statuses[path] == repository.Ignored || slices.Contains(private, path)
	}
	files, size, err := tree.Size(ctx, root, skip)
	if err != nil {
		return nil, err
	}
	if size > t.MaxBytes {
		return nil, fmt.Errorf("its files have %s, and the limit is %s; use subject.localTree.exclude or maxArchiveBytes",
			humanize.IBytes(uint64(size)), humanize.IBytes(uint64(t.MaxBytes)))
	}
	f.Notice(fmt.Sprintf("The app is %s (%s) from %s, without what git ignores or is named like a credential.",
		english.Plural(int(files), "file", ""), humanize.IBytes(uint64(size)), root))
	names, err := credentials.Find(ctx, root, f.scratch.dir, skip)
	if len(names) > 0 {
		f.Notice(fmt.Sprintf("Also left out, as it may hold credentials: %s. If the app needs it, commit it.", listSome(names)))
	}
	for _, name := range names {
		private = append(private, filepath.Join(root, name))
	}
	return skip, err
}
