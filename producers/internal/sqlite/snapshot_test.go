package sqlite

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

type writer struct {
	t     *testing.T
	path  string
	conn  *sqlite3.Conn
	index WALIndex
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t *testing.T) *writer {
	t.Parallel()
	w := &writer{t: t, path: filepath.Join(t.TempDir(), "a.db")}
	var err error
	w.conn, err = sqlite3.Open(w.path)
	check(t, err)
	t.Cleanup(func() { _ = w.conn.Close() })
	w.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE notes (v); CREATE TABLE keys (v); INSERT INTO notes VALUES (1)")
	return w
}

func (w *writer) exec(sql string) { w.t.Helper(); check(w.t, w.conn.Exec(sql)) }

func (w *writer) snapshot() *Snapshot {
	w.t.Helper()
	s, err := Open(w.t.Context(), w.path, &w.index)
	check(w.t, err)
	w.t.Cleanup(s.Close)
	s.Tables = []string{"notes"}
	return s
}

func (w *writer) files() map[string]string {
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(w.path), "*"))
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(w.t, err)
		files[path] = string(content)
	}
	return files
}

func expectRows(t *testing.T, s *Snapshot, want string) {
	t.Helper()
	var rows []string
	for row, err := range s.Query("SELECT * FROM notes") {
		check(t, err)
		rows = append(rows, string(row))
	}
	check(t, s.Check())
	if got := strings.Join(rows, " "); got != want {
		t.Errorf("got %.200s, want %s", got, want)
	}
}

func TestASnapshotHasWhatWasCommittedAndLeavesNoTrace(t *testing.T) {
	w := newWriter(t)
	const one, two = `{"v":1}`, `{"v":1} {"v":2}`
	for _, step := range []struct{ name, sql, want string }{
		{"only in the log", "", one},
		{"added to the log", "INSERT INTO notes VALUES (2)", two},
		{"spilled to the log, and not committed", "PRAGMA cache_size = 1; BEGIN; INSERT INTO notes VALUES (zeroblob(1000000))", two},
		{"rolled back, and written over", "ROLLBACK; DELETE FROM notes WHERE v = 2", one},
		{"in a log that has restarted", "PRAGMA wal_checkpoint(RESTART); INSERT INTO notes VALUES (2)", two},
		{"with an empty log", "PRAGMA wal_checkpoint(TRUNCATE)", two},
		{"after the writer has left", "close", two},
	} {
		if step.sql == "close" {
			check(t, w.conn.Close())
		} else {
			w.exec(step.sql)
		}
		before := w.files()
		t.Log(step.name)
		expectRows(t, w.snapshot(), step.want)
		if !maps.Equal(before, w.files()) {
			t.Errorf("%s: the files have changed", step.name)
		}
	}
}

func TestTheWriterIsNeverHeldUpAndTheReaderFindsOut(t *testing.T) {
	w := newWriter(t)
	s := w.snapshot()
	w.exec("INSERT INTO notes VALUES (2)")
	expectRows(t, s, `{"v":1}`)
	// An ordinary reader would make this fail as busy.
	_, _, err := w.conn.WALCheckpoint("", sqlite3.CHECKPOINT_TRUNCATE)
	check(t, err)
	if err := s.Check(); !errors.Is(err, ErrOverwritten) {
		t.Errorf("got %v", err)
	}
}

func TestATornFrameEndsTheLog(t *testing.T) {
	w := newWriter(t)
	w.exec("INSERT INTO notes VALUES (2)")
	files := w.files()
	wal := []byte(files[w.path+walSuffix])
	wal[len(wal)-1]++
	copied := filepath.Join(t.TempDir(), "copy.db")
	check(t, errors.Join(os.WriteFile(copied, []byte(files[w.path]), 0o400), os.WriteFile(copied+walSuffix, wal, 0o400)))
	w.path = copied
	expectRows(t, w.snapshot(), `{"v":1}`)
}

func TestValuesAreKeptAsTheyAre(t *testing.T) {
	w := newWriter(t)
	w.exec(`INSERT INTO notes VALUES (0.1), (NULL), ('a "b"'), ('{"b": 1.0,"a":"\u00e9"}'), ('{"a":' || char(10) || '1}'), ('{"cut'), (x'00ff'), (1e999)`)
	expectRows(t, w.snapshot(), `{"v":1} {"v":0.1} {"v":null} {"v":"a \"b\""} {"v":{"b": 1.0,"a":"\u00e9"}} {"v":"{\"a\":\n1}"} {"v":"{\"cut"} {"v":"AP8="} {"v":"Infinity"}`)
}

func TestOnlyTheListedTablesCanBeRead(t *testing.T) {
	w := newWriter(t)
	w.exec("INSERT INTO keys VALUES ('secret'); CREATE VIEW disguised AS SELECT * FROM keys")
	s := w.snapshot()
	s.Tables = append(s.Tables, "disguised")
	for _, query := range []string{"SELECT * FROM keys", "SELECT * FROM disguised", "DELETE FROM notes"} {
		for row, err := range s.Query(query) {
			if !errors.Is(err, sqlite3.AUTH) {
				t.Errorf("%s gives %s, %v", query, row, err)
			}
		}
	}
	if !s.Has("notes", "v") || s.Has("notes", "w") || s.Has("disguised") {
		t.Error("Has is wrong")
	}
}
