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
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// damagedLogs starts the name that a repair gives to the log that it replaces.
const damagedLogs = "log.damaged-"

// RepairResult is what a repair did.
type RepairResult struct {
	streams.CopyResult `json:",inline"`
	// Lost lists the damage, and Recovered is set if all of it was recovered.
	Lost      []string `json:"lost"`
	Recovered bool     `json:"recovered,omitzero"`
	// Aside is where the damaged log now lies.
	Aside string `json:"aside"`
}

// ReadLog opens the folder's log from its files, for reading only. It needs no node, and changes nothing.
func (f Folder) ReadLog(ctx context.Context, effort server.Effort) (*streams.Log, error) {
	return server.ReadFiles(ctx, f.logPath(), effort)
}

// logPath is where the log lies. That is the next one, if a replacement was interrupted between its two renames.
func (f Folder) logPath() string {
	_, noLog := os.Stat(f.Path(logDir))
	_, noNext := os.Stat(f.Path(nextLogDir))
	if errors.Is(noLog, fs.ErrNotExist) && noNext == nil {
		return f.Path(nextLogDir)
	}
	return f.Path(logDir)
}

// finishReplacement moves the log to its place, if it is not there. The caller holds the node's lock.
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

// Repair replaces the folder's log, if it is damaged, by all of it that is intact or can be recovered.
func (t Target) Repair(ctx context.Context) (r RepairResult, err error) {
	f := t.Folder
	_, verification, err := f.verifyFiles(ctx, server.Quick)
	if err != nil || len(verification.Damage) == 0 {
		return r, err
	}
	r.Aside = f.Path(damagedLogs + time.Now().UTC().Format("20060102-150405"))
	for n, first := 2, r.Aside; slices.Contains(f.ReplacedLogs(), r.Aside); n++ {
		r.Aside = fmt.Sprintf("%s-%d", first, n)
	}
	err = t.replaceLog(ctx, r.Aside, func(fresh *streams.Log) error {
		old, verification, err := f.verifyFiles(ctx, server.Thorough)
		if err != nil {
			return err
		}
		r.Lost, r.Recovered = verification.Damage, verification.Recoverable
		r.CopyResult, err = old.Salvage(ctx, fresh, contracts.Repair{Time: contracts.TimeOf(time.Now()), Lost: r.Lost, Recovered: r.Recovered}, importable)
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

// Restore gives a folder with an empty log that of a backup, whole or not at all.
func (t Target) Restore(ctx context.Context, backup io.Reader, head streams.BackupHeader) (copied streams.CopyResult, err error) {
	f := t.Folder
	checkEmpty := func() error {
		old, err := f.ReadLog(ctx, server.Quick)
		if err != nil {
			return err
		}
		return cmp.Or(old.Damage(), old.CheckEmpty(ctx))
	}
	// The first check spares a node that would be stopped in vain.
	if err := checkEmpty(); err != nil {
		return copied, err
	}
	empty := f.Path(emptyLogDir)
	if err := t.replaceLog(ctx, empty, func(fresh *streams.Log) (err error) {
		if err = checkEmpty(); err == nil {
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
func (t Target) replaceLog(ctx context.Context, aside string, fill func(fresh *streams.Log) error) error {
	f := t.Folder
	if _, err := t.stop(ctx, query.StopRequest{}); err != nil {
		return err
	}
	release, err := f.occupy(ctx, "a node has started on %s again; stop whatever starts it, and try once more")
	if err != nil {
		return err
	}
	defer release()
	// The next log counts as whole only while there is no other.
	next := f.Path(nextLogDir)
	if err := f.finishReplacement(); err != nil {
		return err
	}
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
