package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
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

// recoverDeadRunners cleans up after the runners of this data folder that were killed. A free lock shows that a runner is
// dead, so there is no need to wait for missed heartbeats. If a recovery fails, the next call tries it again.
func (r *Runner) recoverDeadRunners(ctx context.Context) {
	entries, _ := os.ReadDir(filepath.Join(r.Data, runnersDir))
	for _, entry := range entries {
		id, isPathFile := strings.CutSuffix(entry.Name(), pathExt)
		if !isPathFile || id == r.id {
			continue
		}
		dead := scratchEntry(r.Data, id)
		if locked, _ := dead.lock.TryLock(); locked {
			// If this file is missing, the runner has exited cleanly in the meantime.
			dir, _ := os.ReadFile(dead.entry + pathExt)
			dead.dir = string(dir)
			if dead.dir == "" || r.recoverRunner(ctx, dead) == nil {
				_ = dead.remove()
			}
		}
		_ = dead.lock.Close()
	}
}

// recoverRunner imports all that a dead runner's harnesses wrote, and ends their attempts.
func (r *Runner) recoverRunner(ctx context.Context, dead *scratch) error {
	attempts, _ := os.ReadDir(dead.dir)
	for _, entry := range attempts {
		var s sessionFiles
		dir := filepath.Join(dead.dir, entry.Name())
		if saved, err := os.ReadFile(filepath.Join(dir, sessionsJSON)); err == nil && jsonl.Decode(saved, &s) == nil {
			if err := r.importSessionFiles(ctx, &s, dir); err != nil {
				return err
			}
		}
	}
	return r.node.Retry(ctx, func(log *streams.Log) error {
		if _, err := r.spool.Deliver(ctx, log); err != nil {
			return err
		}
		all, err := streams.All(ctx, log.Conn(), query.Runners, struct{}{})
		for _, p := range all {
			if p.ID == dead.id {
				return markDead(ctx, log, p, "its runner was killed")
			}
		}
		return err
	})
}
