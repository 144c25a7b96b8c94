package forget

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// addFiles adds what lies beside the log: output that holds the text, and logs that were replaced.
// Those are compressed and may be damaged, so they go whenever something leaves the log.
func (r *eraser) addFiles(ctx context.Context, p *plan) error {
	var candidates []string
	recordings, _ := os.ReadDir(r.spool.Dir) // there is none before the first recording
	for _, entry := range recordings {
		candidates = append(candidates, filepath.Join(r.spool.Dir, entry.Name()))
	}
	if r.folder != "" {
		candidates = append(candidates, r.folder.OutputPath())
		if len(p.erasure.Positions)+len(p.edits) > 0 {
			p.files = r.folder.ReplacedLogs()
		} else {
			candidates = append(candidates, r.folder.ReplacedLogs()...)
		}
	}
	for _, path := range candidates {
		holders, err := r.holders(ctx, path)
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			continue
		}
		if r.spool.InUse(path) {
			return errors.New("a program whose output holds the text is still being recorded; end it first")
		}
		p.files = append(p.files, path)
	}
	p.Files = slices.Clone(p.files)
	return nil
}

func (r *eraser) deleteFiles(paths []string) error {
	for _, path := range paths {
		var err error
		if path == r.folder.OutputPath() {
			err = os.Truncate(path, 0) // the node has it open
		} else {
			err = os.RemoveAll(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// remainingFiles searches the whole data folder, in which people keep backups and bundles too.
func (r *eraser) remainingFiles(ctx context.Context) ([]string, error) {
	if r.folder == "" {
		return nil, nil
	}
	paths, err := r.holders(ctx, string(r.folder)+string(filepath.Separator))
	for i := range paths {
		paths[i] = r.Text.hide(paths[i])
	}
	return paths, err
}

// holders returns the files at or under a path that hold the text.
func (r *eraser) holders(ctx context.Context, root string) (paths []string, err error) {
	if r.Text == nil {
		return nil, nil
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		holds := false
		if err == nil && entry.Type().IsRegular() {
			holds, err = r.Text.inFile(path)
		}
		if holds {
			paths = append(paths, path)
		}
		// The node deletes files as it works.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return errors.Join(err, ctx.Err())
	})
	return paths, err
}

func (t *Text) inFile(path string) (bool, error) {
	// Locks are empty, and on Windows cannot be read.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	s := search{text: t}
	err = s.in(file, "", 0)
	return s.found, err
}
