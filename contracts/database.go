package contracts

import (
	"errors"
	"iter"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// DatabaseReader is an adapter whose harness keeps its sessions in an SQLite database. It says which rows
// make up a session, and the importer appends those that are new or changed to a source for that session.
// The normalizer then reads them as lines, and so sees every stored version of a row.
type DatabaseReader interface {
	// Tables lists the tables that hold sessions. A query that reads any other table fails.
	Tables() []string
	// Sessions lists the database's sessions, the most recently active first. It runs on each change, and so must
	// read no more than a few rows of each session. It returns [ErrOtherDatabase] for another program's database.
	Sessions(db Database) ([]DatabaseSession, error)
	// Records yields a session's rows, each as one JSON object without a newline, which is valid until the next.
	// An unchanged row must give the same bytes.
	Records(db Database, sessionID string) iter.Seq2[[]byte, error]
}

// ErrOtherDatabase says that a database is not of an adapter's harness.
var ErrOtherDatabase = errors.New("another program's database")

// DatabaseSession is a session in a database.
type DatabaseSession struct {
	// ID and Parent are as in [Session].
	ID, Parent string
	// Version is any text that changes when the harness adds to the session.
	Version string
}

// Database is a database as it was at one moment.
type Database interface {
	// Has reports whether there is a table with these columns.
	Has(table string, columns ...string) bool
	// Query yields each row as a JSON object, which is valid until the next. A text that is one line
	// of JSON, an object or an array, is embedded as it is. A blob is in base64.
	Query(sql string, args ...string) iter.Seq2[jsonl.Raw, error]
}
