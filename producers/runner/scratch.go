package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ebo/ebo/producers/runner/internal/tree"
)

// scratch is a runner's temporary folder. It lies outside the data folder and the user's home, because harnesses look for
// instructions and repositories in every folder above their own.
//
// Two files in the data folder register it: a lock that the runner holds for as long as it lives, and a file with the
// folder's path, which is written once the lock is held.
type scratch struct {
	id, dir string
	// entry is the path of both files, without their extensions.
	entry string
	lock  *flock.Flock
}

const (
	runnersDir    = "runners"
	scratchPrefix = "ebo-run-"
	pathExt       = ".path"
)

func scratchEntry(data, id string) *scratch {
	entry := filepath.Join(data, runnersDir, id)
	return &scratch{id: id, entry: entry, lock: flock.New(entry + ".lock")}
}

func newScratch(data, id string) (s *scratch, err error) {
	s = scratchEntry(data, id)
	temp, err := filepath.Abs(os.TempDir())
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(s.entry), 0o700)); err != nil {
		return nil, err
	}
	err = s.lock.Lock()
	if err == nil {
		s.dir, err = os.MkdirTemp(realPath(temp), scratchPrefix)
	}
	if err == nil {
		err = os.WriteFile(s.entry+pathExt, []byte(s.dir), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *scratch) remove() error {
	if strings.HasPrefix(filepath.Base(s.dir), scratchPrefix) {
		if err := tree.Remove(s.dir); err != nil {
			return errors.Join(fmt.Errorf("remove the workspaces: %w", err), s.lock.Close())
		}
	}
	_ = os.Remove(s.entry + pathExt)
	_ = s.lock.Close()
	_ = os.Remove(s.lock.Path())
	return nil
}
