package runner

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/internal/recording"
	"github.com/ebo/ebo/streams"
)

// Folder is a data folder's part in running studies: its runners register there, and their harnesses' output waits there.
type Folder struct {
	Data  string
	Spool *recording.Spool
	// WithLog calls a function with the log.
	WithLog func(context.Context, func(*streams.Log) error) error
	// own is the id of this process's runner, if it has one.
	own string
}

// recoverDeadRunners cleans up after the runners of this data folder that were killed. A free lock shows that a runner is
// dead, so there is no need to wait for missed heartbeats. If a recovery fails, the next call tries it again.
func (f *Folder) recoverDeadRunners(ctx context.Context) {
	entries, _ := os.ReadDir(filepath.Join(f.Data, runnersDir))
	for _, entry := range entries {
		id, isPathFile := strings.CutSuffix(entry.Name(), pathExt)
		if !isPathFile || id == f.own {
			continue
		}
		dead := scratchEntry(f.Data, id)
		if locked, _ := dead.lock.TryLock(); locked {
			// If this file is missing, the runner has exited cleanly in the meantime.
			dir, _ := os.ReadFile(dead.entry + pathExt)
			dead.dir = string(dir)
			if dead.dir == "" || f.recoverRunner(ctx, dead) == nil {
				_ = dead.remove()
			}
		}
		_ = dead.lock.Close()
	}
}

// recoverRunner imports all that a dead runner's harnesses wrote, and ends their attempts.
func (f *Folder) recoverRunner(ctx context.Context, dead *scratch) error {
	attempts, _ := os.ReadDir(dead.dir)
	for _, entry := range attempts {
		var s sessionFiles
		dir := filepath.Join(dead.dir, entry.Name())
		if saved, err := os.ReadFile(filepath.Join(dir, sessionsJSON)); err == nil && jsonl.Decode(saved, &s) == nil {
			if err := f.importSessionFiles(ctx, &s, dir); err != nil {
				return err
			}
		}
	}
	return f.WithLog(ctx, func(log *streams.Log) error {
		if _, err := f.Spool.Deliver(ctx, log); err != nil {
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
