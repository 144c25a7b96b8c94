package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// damagedLogs starts the name that a repair gives to the log that it replaces.
const damagedLogs = "log.damaged-"

// Repaired is what a repair did.
type Repaired struct {
	streams.Copied `json:",inline"`
	Lost           []string `json:"lost"`
	// Aside is where the damaged log now lies.
	Aside string `json:"aside"`
}

// Repair replaces the folder's log, of which a check has found something lost, by all that is intact.
func (f Folder) Repair(ctx context.Context, lost []string) (Repaired, error) {
	r := Repaired{Lost: lost, Aside: f.Path(damagedLogs + time.Now().UTC().Format("20060102-150405"))}
	err := f.replaceLog(ctx, r.Aside, func(old, fresh *streams.Log) (err error) {
		r.Copied, err = old.Salvage(ctx, fresh, streams.Repair{Time: contracts.TimeOf(time.Now()), Lost: lost})
		return err
	})
	return r, err
}

// DamagedLogs lists the logs that repairs have put aside.
func (f Folder) DamagedLogs() (paths []string) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		if matched, _ := filepath.Match(damagedLogs+"*", entry.Name()); matched {
			paths = append(paths, f.Path(entry.Name()))
		}
	}
	return paths
}

// Restore gives a folder with an empty log that of a backup, whole or not at all.
func (f Folder) Restore(ctx context.Context, backup io.Reader, head streams.Backup) (copied streams.Copied, err error) {
	empty := f.Path("log.empty")
	if err := f.replaceLog(ctx, empty, func(old, fresh *streams.Log) (err error) {
		if err = old.CheckEmpty(ctx); err == nil {
			copied, err = fresh.Restore(ctx, backup, head)
		}
		return err
	}); err != nil {
		return copied, err
	}
	config, err := f.settings()
	if err == nil && head.Origin != "" {
		// With another origin, the next import would store every file again.
		config.Origin = head.Origin
		err = f.write(settingsFile, config)
	}
	return copied, errors.Join(err, os.RemoveAll(empty))
}

// replaceLog stops the node, has fill write a new log, and then moves the old one aside.
func (f Folder) replaceLog(ctx context.Context, aside string, fill func(old, fresh *streams.Log) error) error {
	if _, err := (Target{Folder: f}).stop(ctx, stopRequest{}); err != nil {
		return err
	}
	release, err := f.hold(ctx, nodeLock, "a node has started on %s again; stop whatever starts it, and try once more")
	if err != nil {
		return err
	}
	defer release()
	next := f.Path(nextLogDir)
	defer func() { _ = os.RemoveAll(next) }()
	err = errors.Join(os.RemoveAll(next), withLog(ctx, f.Path(logDir), func(old *streams.Log) error {
		return withLog(ctx, next, func(fresh *streams.Log) error { return fill(old, fresh) })
	}))
	if err == nil {
		err = os.RemoveAll(f.Path(viewsDir))
	}
	if err == nil {
		err = os.Rename(f.Path(logDir), aside)
	}
	if err == nil {
		err = os.Rename(next, f.Path(logDir))
	}
	return err
}

// withLog opens a log on a server that only this process can reach.
func withLog(ctx context.Context, dir string, use func(*streams.Log) error) error {
	server, err := streams.StartServer(ctx, streams.ServerConfig{Dir: dir})
	if err != nil {
		return fmt.Errorf("open %s: %w", dir, err)
	}
	defer server.Close()
	return use(server.Log)
}
