// Package sqlite reads a database that another program may be writing, and leaves no trace.
//
// An ordinary read-only connection creates the -wal and -shm files, writes to the latter, and holds locks that keep the writer
// from checkpointing. This package opens the database and its write-ahead log as plain files, takes no lock, and gives
// SQLite their pages as one immutable file. The writer may then overwrite a page at any time, so the caller must
// ask [Snapshot.Check] before it uses what it has read.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// maxMemory limits what SQLite may use, and so the size of a row.
const maxMemory = 1 << 30

// ErrOverwritten says that what was read from a snapshot may be wrong. Read it again from a new one.
var ErrOverwritten = errors.New("its writer kept overwriting it while it was read; import it again")

var snapshotCount atomic.Uint64

// Snapshot is a database as of its last commit. It implements [contracts.Database], and is not safe for concurrent use.
type Snapshot struct {
	// Tables lists the tables that queries may read.
	Tables []string

	files files
	name  string
	conn  *sqlite3.Conn
	// idle holds the prepared statements that are not running.
	idle map[string]*sqlite3.Stmt
}

// Open opens a snapshot, and brings the index up to date with the database's write-ahead log.
func Open(ctx context.Context, path string, index *WALIndex) (_ *Snapshot, err error) {
	s := &Snapshot{files: files{index: index}, name: fmt.Sprint("snapshot", snapshotCount.Add(1)), idle: map[string]*sqlite3.Stmt{}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.files.open(path); err != nil {
		return nil, err
	}
	readervfs.Create(s.name, &s.files)
	s.conn, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, maxMemory), "file:"+s.name+"?vfs=reader&mode=ro")
	if err == nil {
		s.conn.SetInterrupt(ctx)
		// Sorting must not leave rows in a temporary file. The query reads the schema, so that damage to it is an error here.
		err = s.conn.Exec("PRAGMA temp_store = memory; SELECT count(*) FROM sqlite_schema")
	}
	if err == nil {
		err = s.conn.SetAuthorizer(s.authorize)
	}
	if err != nil {
		return nil, errors.Join(s.Check(), err)
	}
	return s, nil
}

func (s *Snapshot) authorize(action sqlite3.AuthorizerActionCode, table, _, _, _ string) sqlite3.AuthorizerReturnCode {
	switch {
	case action == sqlite3.AUTH_SELECT || action == sqlite3.AUTH_FUNCTION:
		return sqlite3.AUTH_OK
	case action == sqlite3.AUTH_READ && slices.Contains(s.Tables, table):
		return sqlite3.AUTH_OK
	}
	return sqlite3.AUTH_DENY
}

// Close releases the snapshot's files and memory.
func (s *Snapshot) Close() {
	for _, statement := range s.idle {
		_ = statement.Close()
	}
	_ = s.conn.Close()
	readervfs.Delete(s.name)
	s.files.close()
}

// Check returns [ErrOverwritten] unless all that has been read so far is as it was committed.
func (s *Snapshot) Check() error {
	if s.files.overwritten() {
		return ErrOverwritten
	}
	return nil
}

// Has reports whether there is a table with these columns. A view does not count, as it could run any query.
func (s *Snapshot) Has(table string, columns ...string) bool {
	lacks := func(column string) bool {
		_, _, _, _, _, err := s.conn.TableColumnMetadata("", table, column)
		return err != nil
	}
	return !lacks("") && !slices.ContainsFunc(columns, lacks)
}

// Query yields each row as a JSON object. Queries may be nested.
func (s *Snapshot) Query(sql string, args ...string) iter.Seq2[jsonl.Raw, error] {
	return func(yield func(jsonl.Raw, error) bool) {
		statement, err := s.prepare(sql, args)
		if err != nil {
			yield(nil, err)
			return
		}
		defer s.release(sql, statement)
		var row []byte
		for statement.Step() {
			row = appendRow(row[:0], statement)
			if !yield(row, nil) {
				return
			}
		}
		if err := statement.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func (s *Snapshot) prepare(sql string, args []string) (statement *sqlite3.Stmt, err error) {
	statement = s.idle[sql]
	delete(s.idle, sql)
	if statement == nil {
		if statement, _, err = s.conn.Prepare(sql); err != nil {
			return nil, err
		}
	}
	for i, arg := range args {
		if err := statement.BindText(i+1, arg); err != nil {
			return nil, errors.Join(err, statement.Close())
		}
	}
	return statement, nil
}

func (s *Snapshot) release(sql string, statement *sqlite3.Stmt) {
	_ = statement.Reset() // it repeats the error of the last step
	_ = s.idle[sql].Close()
	s.idle[sql] = statement
}
