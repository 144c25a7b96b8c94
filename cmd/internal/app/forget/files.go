package forget

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// addFiles adds to the plan the files beside the log: output that contains the text, and logs that a repair or a restore replaced.
// A replaced log is compressed and may be damaged, so it is deleted whenever anything is erased from the log.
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
		matching, err := r.filesWithText(ctx, path)
		if err != nil {
			return err
		}
		if len(matching) == 0 {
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
	paths, err := r.filesWithText(ctx, string(r.folder)+string(filepath.Separator))
	for i := range paths {
		paths[i] = r.Text.redact(paths[i])
	}
	return paths, err
}

// filesWithText returns the files at or under a path that hold the text.
func (r *eraser) filesWithText(ctx context.Context, root string) (paths []string, err error) {
	if r.Text == nil {
		return nil, nil
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		holds := false
		if err == nil && entry.Type().IsRegular() {
			holds, err = r.Text.foundInFile(path)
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

func (t *Text) foundInFile(path string) (bool, error) {
	// Lock files are empty, and cannot be read on Windows.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	s := archiveSearch{text: t}
	err = s.scan(file, "", 0)
	return s.found, err
}
