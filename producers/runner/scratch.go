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

// scratch is a runner's temporary folder. It lies outside the data folder and the user's
// home, as harnesses look for instructions and repositories in every folder above their own.
//
// Two files in the data folder make it known: a lock that the runner holds for as long as
// it lives, and one with the folder's path, which is written once the lock is held.
type scratch struct {
	id, dir string
	// entry is the path of both files, without their extensions.
	entry string
	lock  *flock.Flock
}

const (
	runnersDir    = "runners"
	scratchPrefix = "ebo-run-"
	placeExt      = ".path"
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
	if err = s.lock.Lock(); err == nil {
		s.dir, err = os.MkdirTemp(realPath(temp), scratchPrefix)
	}
	if err == nil {
		err = os.WriteFile(s.entry+placeExt, []byte(s.dir), 0o600)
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
	_ = os.Remove(s.entry + placeExt)
	_ = s.lock.Close()
	_ = os.Remove(s.lock.Path())
	return nil
}

// sweep cleans up after the runners of this data folder that were killed. Their locks show
// that they are dead, so no heartbeat has to be missed first. What fails is tried next time.
func (r *Runner) sweep(ctx context.Context) {
	entries, _ := os.ReadDir(filepath.Join(r.Data, runnersDir))
	for _, entry := range entries {
		id, isPlace := strings.CutSuffix(entry.Name(), placeExt)
		if !isPlace || id == r.id {
			continue
		}
		dead := scratchEntry(r.Data, id)
		if held, _ := dead.lock.TryLock(); held {
			// Without this file, it has left in good order meanwhile.
			place, _ := os.ReadFile(dead.entry + placeExt)
			if dead.dir = string(place); dead.dir == "" || r.salvage(ctx, dead) == nil {
				_ = dead.remove()
			}
		}
		_ = dead.lock.Close()
	}
}

// salvage brings into the log all that a dead runner's harnesses wrote, and ends their attempts.
func (r *Runner) salvage(ctx context.Context, dead *scratch) error {
	attempts, _ := os.ReadDir(dead.dir)
	for _, entry := range attempts {
		var s sessions
		dir := filepath.Join(dead.dir, entry.Name())
		if saved, err := os.ReadFile(filepath.Join(dir, sessionsFile)); err == nil && jsonl.Decode(saved, &s) == nil {
			if err := r.collect(ctx, &s, dir); err != nil {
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
				return bury(ctx, log, p, "its runner was killed")
			}
		}
		return err
	})
}
