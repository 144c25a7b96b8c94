package importer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/internal/sqlite"
)

const (
	// maxSnapshots is how many snapshots in a row the writer may overwrite, with nothing stored, before the importer gives up.
	maxSnapshots = 50
	// recheckBytes is how much of the most recently active sessions is read even if their versions are the same, because
	// a version need not show that an old row was changed in place. A follower reads less after each write.
	recheckBytes, followedRecheckBytes = 8 << 20, 1 << 20
	// timestampTick is more than the resolution of a file's time. A write within the same tick as the last does not change the
	// stat, so a follower waits this long before it reads.
	timestampTick = 20 * time.Millisecond
	// maxCachedSessions is how many sessions of a followed database need not be read from the log again.
	maxCachedSessions = 32
)

// databaseCursor is what a followed database's next transfer need not read again.
type databaseCursor struct {
	wal      sqlite.WALIndex
	sessions map[string]*storedRows
}

// databaseTransfer brings the sources of a database's sessions up to date.
type databaseTransfer struct {
	*transfer
	*databaseCursor
	snapshot *sqlite.Snapshot
	reader   contracts.DatabaseReader
	harness  string
	// toRecheck is how many more bytes of sessions may be read although their versions are the same.
	toRecheck int64
}

// sendDatabase sends the new and changed rows of a database. If done is false, no adapter reads it.
func (t *transfer) sendDatabase(ctx context.Context) (done bool, err error) {
	d := &databaseTransfer{transfer: t, databaseCursor: &databaseCursor{sessions: map[string]*storedRows{}}, toRecheck: recheckBytes}
	if t.cursor != nil && t.cursor.database != nil {
		d.databaseCursor = t.cursor.database
		d.toRecheck = followedRecheckBytes
	}
	if t.following {
		clock.Pause(ctx, timestampTick)
	}
	defer d.closeSnapshot()
	var sessions []contracts.DatabaseSession
	err = d.withSnapshot(ctx, func() (err error) {
		sessions, err = d.listSessions()
		return err
	})
	if err != nil {
		// Even in an attempt's folder it is not stored as a file, since it may have tables of credentials.
		return true, err
	}
	if d.reader == nil {
		return false, nil
	}
	t.isDatabase = true
	var failed error
	for _, session := range sessions {
		err := d.sendSession(ctx, session)
		if _, fatal := errors.AsType[logError](err); fatal {
			return true, err
		}
		if failed == nil {
			failed = err
		}
	}
	if t.bytes > 0 || t.cursor != nil {
		t.cursor = &cursor{database: d.databaseCursor}
	}
	return true, failed
}

// listSessions finds the adapter that reads the database, and returns the sessions that it lists.
func (d *databaseTransfer) listSessions() ([]contracts.DatabaseSession, error) {
	for _, adapter := range d.Adapters {
		reader, ok := adapter.(contracts.DatabaseReader)
		if !ok {
			continue
		}
		d.snapshot.Tables = reader.Tables()
		sessions, err := reader.Sessions(d.snapshot)
		if errors.Is(err, contracts.ErrOtherDatabase) && adapter.Harness().Name == d.binding.Harness {
			err = nil // the harness has only just started, and has yet to make its tables
		}
		if !errors.Is(err, contracts.ErrOtherDatabase) {
			d.reader, d.harness = reader, adapter.Harness().Name
			return slices.DeleteFunc(sessions, func(s contracts.DatabaseSession) bool { return s.ID == "" }), err
		}
	}
	return nil, nil
}

// withSnapshot calls read, and does so again with a new snapshot as long as the writer overwrites the one that was read.
func (d *databaseTransfer) withSnapshot(ctx context.Context, read func() error) (err error) {
	for tries := 0; tries < maxSnapshots; tries++ {
		if ctx.Err() != nil {
			return logError{ctx.Err()}
		}
		sent := d.bytes
		err = d.openSnapshot(ctx)
		if err == nil {
			err = read()
			err = errors.Join(err, d.snapshot.Check())
		}
		if !errors.Is(err, sqlite.ErrOverwritten) {
			return err
		}
		d.closeSnapshot()
		if d.bytes > sent {
			tries = 0
		}
	}
	return sqlite.ErrOverwritten
}

func (d *databaseTransfer) openSnapshot(ctx context.Context) (err error) {
	if d.snapshot != nil {
		return nil
	}
	d.snapshot, err = sqlite.Open(ctx, d.location, &d.wal)
	if err == nil && d.reader != nil {
		d.snapshot.Tables = d.reader.Tables()
	}
	return err
}

func (d *databaseTransfer) closeSnapshot() {
	if d.snapshot != nil {
		d.snapshot.Close()
		d.snapshot = nil
	}
}
