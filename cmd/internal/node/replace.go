package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// damagedLogPrefix starts the name that a repair gives to the log that it replaces.
const damagedLogPrefix = "log.damaged-"

// RepairResult describes what a repair did.
type RepairResult struct {
	streams.CopyResult `json:",inline"`
	// Lost lists the damage, and Recovered is set if all of it was recovered.
	Lost      []string `json:"lost"`
	Recovered bool     `json:"recovered,omitzero"`
	// Aside is the path to which the damaged log was moved.
	Aside string `json:"aside"`
}

// ReadLog opens the folder's log from its files, for reading only. It needs no node, and changes nothing.
func (f Folder) ReadLog(ctx context.Context, effort server.Effort) (*streams.Log, error) {
	return server.ReadFiles(ctx, f.logPath(), effort)
}

// logPath returns the log's folder. That is nextLogDir if a replacement was interrupted between its two renames.
func (f Folder) logPath() string {
	_, logErr := os.Stat(f.Path(logDir))
	_, nextErr := os.Stat(f.Path(nextLogDir))
	if errors.Is(logErr, fs.ErrNotExist) && nextErr == nil {
		return f.Path(nextLogDir)
	}
	return f.Path(logDir)
}

// finishReplacement moves the log to logDir, if it is not there. The caller holds the node's lock.
func (f Folder) finishReplacement() error {
	if path := f.logPath(); path != f.Path(logDir) {
		return os.Rename(path, f.Path(logDir))
	}
	return nil
}

// Verify checks the log without a node.
func (f Folder) Verify(ctx context.Context) (query.LogVerification, error) {
	_, verification, err := f.verifyFiles(ctx, server.Thorough)
	return verification, err
}

func (f Folder) verifyFiles(ctx context.Context, effort server.Effort) (*streams.Log, query.LogVerification, error) {
	log, err := f.ReadLog(ctx, effort)
	if err != nil {
		return nil, query.LogVerification{}, err
	}
	verification, err := log.Verify(ctx, nil)
	return log, verification, err
}

// Repair replaces the folder's log, if it is damaged, with a log of all the messages that are intact or can be recovered.
func (t Target) Repair(ctx context.Context) (r RepairResult, err error) {
	f := t.Folder
	_, verification, err := f.verifyFiles(ctx, server.Quick)
	if err != nil || len(verification.Damage) == 0 {
		return r, err
	}
	r.Aside = f.Path(damagedLogPrefix + time.Now().UTC().Format("20060102-150405"))
	for n, first := 2, r.Aside; slices.Contains(f.ReplacedLogs(), r.Aside); n++ {
		r.Aside = fmt.Sprintf("%s-%d", first, n)
	}
	err = t.replaceLog(ctx, r.Aside, func(newLog *streams.Log) error {
		old, verification, err := f.verifyFiles(ctx, server.Thorough)
		if err != nil {
			return err
		}
		r.Lost, r.Recovered = verification.Damage, verification.Recoverable
		repair := contracts.Repair{Time: contracts.TimeOf(time.Now()), Lost: r.Lost, Recovered: r.Recovered}
		r.CopyResult, err = old.Salvage(ctx, newLog, repair, importable)
		return err
	})
	return r, err
}

// importable reports whether a source's file still starts with the bytes up to a tail.
func importable(tail contracts.Tail) bool {
	if info, err := os.Stat(tail.Path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(tail.Path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	_, err = io.CopyN(digest, file, tail.Size)
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == tail.SHA256
}

// Restore replaces the folder's log, which must be empty, with that of a backup. It does so completely or not at all.
func (t Target) Restore(ctx context.Context, backup io.Reader, header streams.BackupHeader) (copied streams.CopyResult, err error) {
	f := t.Folder
	checkEmpty := func() error {
		old, err := f.ReadLog(ctx, server.Quick)
		if err != nil {
			return err
		}
		return cmp.Or(old.Damage(), old.CheckEmpty(ctx))
	}
	// Checking first avoids stopping the node for a restore that would be refused.
	if err := checkEmpty(); err != nil {
		return copied, err
	}
	empty := f.Path(emptyLogDir)
	if err := t.replaceLog(ctx, empty, func(newLog *streams.Log) (err error) {
		if err = checkEmpty(); err == nil {
			copied, err = newLog.Restore(ctx, backup, header)
		}
		return err
	}); err != nil {
		return copied, err
	}
	config, err := f.settings()
	if err == nil && header.Origin != "" {
		// With another origin, the next import would store every file again.
		config.Origin = header.Origin
		err = f.write(settingsFile, config)
	}
	return copied, errors.Join(err, os.RemoveAll(empty))
}

// replaceLog stops the node, has fill write a new log, and then moves the old one aside.
func (t Target) replaceLog(ctx context.Context, aside string, fill func(newLog *streams.Log) error) error {
	f := t.Folder
	if _, err := t.stop(ctx, query.StopRequest{}); err != nil {
		return err
	}
	release, err := f.own(ctx, "a node has started on %s again; stop whatever starts it, and try once more")
	if err != nil {
		return err
	}
	defer release()
	next := f.Path(nextLogDir)
	if err := f.finishReplacement(); err != nil {
		return err
	}
	// nextLogDir counts as a complete log only while logDir does not exist, so logDir is created before nextLogDir is filled.
	err = errors.Join(os.MkdirAll(f.Path(logDir), 0o700), os.RemoveAll(next))
	if err == nil {
		err = withLog(ctx, next, fill)
	}
	if err == nil {
		err = os.RemoveAll(f.Path(viewsDir))
	}
	if err == nil {
		err = os.Rename(f.Path(logDir), aside)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(next))
	}
	return f.finishReplacement()
}

// withLog opens a log on a server that only this process can reach.
func withLog(ctx context.Context, dir string, use func(*streams.Log) error) error {
	srv, err := server.Start(ctx, server.Config{Dir: dir})
	if err != nil {
		return fmt.Errorf("open %s: %w", dir, err)
	}
	defer srv.Close()
	return use(srv.Log)
}

// ReplacedLogs lists the logs that repairs have moved aside, and those that an interrupted repair or restore has left behind.
func (f Folder) ReplacedLogs() (paths []string) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, damagedLogPrefix) || name == nextLogDir || name == emptyLogDir {
			paths = append(paths, f.Path(name))
		}
	}
	return paths
}
