package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// A session in a database is a source of its own, so that erasing one leaves the others. The source has a line for each
// version of a row that an import has seen. Its stat is a hash of the session's version, and then a hash of all its rows.

func versionStat(session contracts.DatabaseSession) string {
	return fmt.Sprintf("%x-", xxhash.Sum64String(session.Version))
}

// rowsStat sums up the hashes of a session's rows.
type rowsStat uint64

func (s rowsStat) of(session contracts.DatabaseSession) string {
	return fmt.Sprintf("%s%x", versionStat(session), uint64(s))
}

// sendSession sends the rows of one session that its source lacks.
func (d *databaseTransfer) sendSession(ctx context.Context, session contracts.DatabaseSession) error {
	path := d.path + "#" + session.ID
	subject := contracts.NativeSubject(d.harness, d.Origin, contracts.DeriveID(d.Origin, d.identity, session.ID))
	sent := d.bytes
	defer func() {
		if d.bytes > sent {
			d.sessionsSent = append(d.sessionsSent, path)
		}
	}()
	for raced := false; ; raced = true {
		err := d.refuseErasedSession(ctx, session, subject)
		if reason, erased := errors.AsType[skipError](err); erased {
			d.sessionsSkipped = append(d.sessionsSkipped, Skip{path, string(reason)})
			return nil
		} else if err != nil {
			return err
		}
		tail := contracts.Tail{Subject: subject, Path: path}
		for _, known := range d.cachedTails(path) {
			if known.Subject == subject {
				tail = known
			}
		}
		if !raced && d.sessionUpToDate(ctx, session, tail) {
			return nil
		}
		err = d.sendRows(ctx, session, tail, raced)
		if _, conflict := errors.AsType[conflictError](err); !conflict {
			return err
		}
		d.erased.expire() // the conflict may come from an erasure
	}
}

func (d *databaseTransfer) refuseErasedSession(ctx context.Context, session contracts.DatabaseSession, subject string) error {
	erased, err := d.erased.get(ctx, d.Log)
	switch {
	case err != nil:
		return logError{err}
	case len(erased) == 0:
		return nil
	case erased[contracts.SessionID(d.harness, session.ID)], erased[contracts.SessionID(d.binding.Harness, d.binding.Session)]:
		return errErased
	case session.Parent != "" && erased[contracts.SessionID(d.harness, session.Parent)]:
		return errErased
	case erased[contracts.SourceID(subject)]:
		return errErasedText
	}
	return nil
}

// sessionUpToDate reports whether the log is known to have the session's rows, labels and binding.
func (d *databaseTransfer) sessionUpToDate(ctx context.Context, session contracts.DatabaseSession, tail contracts.Tail) bool {
	d.toRecheck -= tail.Size
	sameSettings := maps.Equal(tail.Labels, d.mergedLabels(tail)) && cmp.Or(d.binding, tail.Binding) == tail.Binding
	if !sameSettings || !strings.HasPrefix(tail.Stat, versionStat(session)) {
		return false
	}
	if d.toRecheck < 0 {
		return true
	}
	var stat rowsStat
	err := d.withSnapshot(ctx, func() error {
		stat = 0
		for record, err := range d.reader.Records(d.snapshot, session.ID) {
			if err != nil {
				return err
			}
			stat += rowsStat(xxhash.Sum64(record))
		}
		return nil
	})
	return err == nil && stat.of(session) == tail.Stat
}

// sendRows compares the session's rows with those that the log has, and sends the others. If raced is set, tail is outdated.
func (d *databaseTransfer) sendRows(ctx context.Context, session contracts.DatabaseSession, tail contracts.Tail, raced bool) (err error) {
	stored := d.sessions[session.ID]
	delete(d.sessions, session.ID)
	switch {
	case !raced && stored != nil && stored.writer.Tail.Position == tail.Position:
	case !raced && tail.Position == 0:
		stored = newStoredRows(d.Log, tail)
	default:
		if stored, err = readStoredRows(ctx, d.Log, tail); err != nil {
			return logError{err}
		}
	}
	last := stored.writer.Tail
	if binding := cmp.Or(d.binding, last.Binding); binding != last.Binding && last.Position != 0 {
		stored = newStoredRows(d.Log, last)
	}
	// The connection may have been replaced since the writer was made.
	w := stored.writer.On(d.Log)
	stored.writer = w
	w.Tail.Labels, w.Tail.Binding = d.mergedLabels(last), cmp.Or(d.binding, last.Binding)
	err = d.withSnapshot(ctx, func() error {
		return d.appendRows(ctx, session, stored, !maps.Equal(w.Tail.Labels, last.Labels))
	})
	if err == nil && d.following {
		if len(d.sessions) == maxCachedSessions {
			clear(d.sessions)
		}
		d.sessions[session.ID] = stored
	}
	return err
}

// appendRows appends the rows that are not stored. The last message carries the stat, and is sent even without rows if that has changed.
func (d *databaseTransfer) appendRows(ctx context.Context, session contracts.DatabaseSession, stored *storedRows, sendEmpty bool) error {
	if err := d.completeTornRow(ctx, session, stored); err != nil {
		return err
	}
	var (
		lines []byte
		stat  rowsStat
	)
	for record, err := range d.reader.Records(d.snapshot, session.ID) {
		if err != nil {
			return err
		}
		hash := xxhash.Sum64(record)
		stat += rowsStat(hash)
		if stored.hashes[hash] {
			continue
		}
		if len(lines) > 0 && len(lines)+len(record) >= streams.ChunkSize {
			if err := d.appendLines(ctx, stored, lines, ""); err != nil {
				return err
			}
			lines = lines[:0]
		}
		lines = append(append(lines, record...), '\n')
	}
	tail := stored.writer.Tail
	deleted := len(lines) == 0 && tail.Size == 0
	if deleted || len(lines) == 0 && !sendEmpty && tail.Stat == stat.of(session) {
		d.Remember(tail)
		return nil
	}
	return d.appendLines(ctx, stored, lines, stat.of(session))
}

// completeTornRow sends the rest of a row that is larger than a message, of which another importer has stored only the
// start. If the row has changed since, that start stays as a malformed record.
func (d *databaseTransfer) completeTornRow(ctx context.Context, session contracts.DatabaseSession, stored *storedRows) error {
	if len(stored.torn) == 0 {
		return nil
	}
	var rest []byte
	for record, err := range d.reader.Records(d.snapshot, session.ID) {
		if err != nil {
			return err
		}
		if after, found := bytes.CutPrefix(record, stored.torn); found {
			rest = bytes.Clone(after)
			break
		}
	}
	return d.appendLines(ctx, stored, append(rest, '\n'), "")
}

// appendLines appends lines that were read from the snapshot, unless that has been overwritten.
func (d *databaseTransfer) appendLines(ctx context.Context, stored *storedRows, lines []byte, stat string) error {
	if err := d.snapshot.Check(); err != nil {
		return err
	}
	if err := d.send(ctx, stored.writer, bytes.NewReader(lines), int64(len(lines)), stat, stat != ""); err != nil {
		return err
	}
	_, err := stored.Write(lines)
	return err
}
