// Package backup copies a whole log: into a file, back out of that file, or into another log.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/cmd/internal/atomicfile"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// Result is what a restore or a push has added to a log.
type Result struct {
	streams.CopyResult `json:",inline"`
}

// Write writes the target's log to a file. A data folder's log is read from its files, without a node.
func Write(ctx context.Context, target node.Target, path string) (written streams.BackupResult, err error) {
	if target.Server == "" {
		log, err := target.Folder.ReadLog(ctx, server.Thorough)
		if err != nil {
			return written, err
		}
		return writeFile(ctx, log, path, target.Folder.StoredOrigin(), "")
	}
	conn, release, err := target.Acquire(ctx, streams.Publisher)
	if err != nil {
		return written, err
	}
	defer release()
	defer conn.Close()
	damage, err := knownDamage(ctx, conn, target)
	if err != nil {
		return written, err
	}
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return written, err
	}
	return writeFile(ctx, log, path, "", damage)
}

// writeFile refuses to replace an earlier backup with an incomplete one.
func writeFile(ctx context.Context, log *streams.Log, path, origin, damage string) (written streams.BackupResult, err error) {
	err = atomicfile.Write(path, atomicfile.Private, func(w io.Writer) (err error) {
		written, err = log.WriteBackup(ctx, w, origin, damage)
		if err != nil || !written.Incomplete {
			return err
		}
		if earlier, err := os.Stat(path); err == nil && earlier.Size() > 0 {
			return fmt.Errorf("%w, and %s may have what it has lost, so that was not replaced; name a new file", streams.ErrDamaged, path)
		}
		return nil
	})
	return written, err
}

// knownDamage asks the node about damage to its log. Only the node can tell that the end of the log has been lost.
func knownDamage(ctx context.Context, conn *nats.Conn, target node.Target) (string, error) {
	status, err := streams.One(ctx, conn, query.Status, struct{}{})
	if target.HasNoWorker(err) {
		return "", nil
	}
	return status.Damage, err
}

// Restore fills the target's empty log from a backup. It checks the whole file before it writes anything.
func Restore(ctx context.Context, target node.Target, path string) (*Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	header, err := streams.CheckBackup(file)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if target.Server == "" {
		copied, err := target.Restore(ctx, file, header)
		return &Result{copied}, err
	}
	conn, release, err := target.Acquire(ctx, streams.Operator)
	if err != nil {
		return nil, err
	}
	defer release()
	defer conn.Close()
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	copied, err := log.Restore(ctx, file, header)
	return &Result{copied}, err
}

// Push copies into another log what that log lacks. The connection is a publisher's, to the log that is pushed.
// The result is nil if the copy failed. After a copy, the error says whether the other log still holds what was erased here.
func Push(ctx context.Context, conn *nats.Conn, from, to node.Target) (*Result, error) {
	damage, err := knownDamage(ctx, conn, from)
	if err != nil {
		return nil, err
	}
	if damage != "" {
		return nil, errors.New(damage)
	}
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	otherConn, err := to.Connect(ctx, streams.Publisher)
	if err != nil {
		return nil, err
	}
	defer otherConn.Close()
	other, err := streams.Open(ctx, otherConn)
	if err != nil {
		return nil, err
	}
	erased, err := forget.GenerationsErasedIn(ctx, log, other)
	if err != nil && !from.HasNoWorker(err) {
		return nil, err
	}
	copied, err := log.Push(ctx, other, erased...)
	if err != nil {
		return nil, err
	}
	return &Result{copied}, forget.CheckErasedIn(ctx, log, other)
}
