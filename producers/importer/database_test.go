package importer

import (
	"fmt"
	"iter"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

// toyDatabase keeps its sessions in the table notes. A session's version shows new rows, and not changed ones.
type toyDatabase struct{ toy }

func (t toyDatabase) Harness() *contracts.Harness {
	return &contracts.Harness{Name: string(t.toy), Ignores: func(file string) bool { return path.Base(file) == "login" }}
}

func (toyDatabase) Tables() []string { return []string{"notes"} }

func (toyDatabase) Sessions(db contracts.Database) (sessions []contracts.DatabaseSession, err error) {
	if !db.Has("notes", "session") {
		return nil, contracts.ErrOtherDatabase
	}
	for row, err := range db.Query("SELECT session AS ID, '' || count(*) AS Version FROM notes GROUP BY session") {
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, jsonl.As[contracts.DatabaseSession](row))
	}
	return sessions, nil
}

func (toyDatabase) Records(db contracts.Database, id string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for row, err := range db.Query("SELECT v FROM notes WHERE session = ? ORDER BY rowid", id) {
			if !yield(row, err) {
				return
			}
		}
	}
}

// database makes a.db, and returns a function that writes to it on a connection that stays open.
func (f fixture) database() (exec func(sql string)) {
	conn, err := sqlite3.Open(f.path("a.db"))
	logtest.Check(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	exec = func(sql string) { logtest.Check(f.t, conn.Exec(sql)) }
	exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE notes (session, v); INSERT INTO notes VALUES ('s', 1), ('t', 1)")
	return exec
}

func rows(values ...int) (text string) {
	for _, v := range values {
		text += fmt.Sprintf(`{"v":%d}`+"\n", v)
	}
	return text
}

func TestOnlyNewAndChangedRowsAreAppended(t *testing.T) {
	f := newFixture(t)
	exec, im := f.database(), f.importer()
	f.write("login", lines(0, 1))
	if result := f.run(im); result.Sources != 2 || len(result.Skipped) > 0 {
		t.Errorf("%+v", result)
	}
	exec("INSERT INTO notes VALUES ('s', 2)")
	f.run(im)
	exec("UPDATE notes SET v = 3 WHERE session = 's' AND v = 1; DELETE FROM notes WHERE session = 't'")
	f.run(im)
	exec("INSERT INTO notes VALUES ('s', 4); VACUUM")
	f.run(f.importer())
	f.expect("a.db#s", rows(1, 2, 3, 4), 1)
	f.expect("a.db#t", rows(1), 1)
	labelling := f.importer()
	labelling.Labels = map[string]string{"team": "core"}
	if result := f.run(f.importer()); len(result.Positions) > 0 || result.Unchanged != 1 {
		t.Errorf("with nothing new: %+v", result)
	}
	if result := f.run(labelling); result.Bytes > 0 || f.stored("a.db#s").Labels["team"] != "core" {
		t.Errorf("with a label: %+v", result)
	}
}

func TestOtherAndDamagedDatabasesAreReported(t *testing.T) {
	f := newFixture(t)
	f.database()("ALTER TABLE notes RENAME TO others")
	f.write("cut.db", "SQLite format 3\x00 and no more")
	result := f.run(f.importer())
	if len(result.Skipped) != 1 || result.Skipped[0].Reason != string(errUnrecognised) || len(result.Failed) != 1 || result.Bytes > 0 {
		t.Errorf("%+v", result)
	}
}

func TestARowThatWasStoredInPartIsCompleted(t *testing.T) {
	f := newFixture(t)
	exec, im := f.database(), f.importer()
	f.run(im)
	large := `{"v":"` + strings.Repeat("0", 3*streams.ChunkSize) + `"}` + "\n"
	exec(fmt.Sprintf("INSERT INTO notes VALUES ('s', 2), ('s', hex(zeroblob(%d)))", 3*streams.ChunkSize/2))
	w, err := im.Log.Resume(f.stored("a.db#s").Tail, strings.NewReader(rows(1)))
	logtest.Check(t, err)
	logtest.Check(t, w.Append(t.Context(), []byte(large[:1000])))
	f.run(im)
	f.expect("a.db#s", rows(1)+large+rows(2), 1)
}

func TestRacingImportersStoreEachRowOnceWhileTheWriterCheckpoints(t *testing.T) {
	f := newFixture(t)
	exec, written := f.database(), make(chan struct{})
	var importers sync.WaitGroup
	for range 3 {
		im := f.importer()
		importers.Go(func() {
			for {
				select {
				case <-written:
					return
				default:
					_, _ = im.Import(t.Context(), f.dir) // it may give up on a writer that does nothing else
				}
			}
		})
	}
	want := []int{1}
	for v := 2; v < 300; v++ {
		exec(fmt.Sprintf("INSERT INTO notes VALUES ('s', %d); PRAGMA wal_checkpoint(%s)", v, []string{"PASSIVE", "RESTART", "TRUNCATE"}[v%3]))
		want = append(want, v)
		if v%50 == 0 {
			f.await("a.db#s", rows(want...))
		}
	}
	close(written)
	importers.Wait()
	f.run(f.importer())
	f.expect("a.db#s", rows(want...), 1)
}

func TestAnErasedSessionOfADatabaseStaysOut(t *testing.T) {
	f := newFixture(t)
	exec, im := f.database(), f.importer()
	logtest.Check(t, streams.Append(t.Context(), im.Log, contracts.FactDerivedErasure, contracts.GlobalKey, contracts.Erasure{
		Time: 1, Sessions: []string{contracts.SessionID("toy", "s")},
	}))
	exec("INSERT INTO notes VALUES ('s', 2), ('t', 2)")
	if result := f.run(im); len(result.Skipped) != 1 || result.Skipped[0].Reason != string(errErased) || result.Bytes != int64(len(rows(1, 2))) {
		t.Errorf("%+v", result)
	}
}

func TestADatabaseIsFollowedThroughItsLog(t *testing.T) {
	t.Parallel()
	for name, p := range map[string]tuning{"watches": watchesOnly, "polls": {poll: soon, rescan: never, verifyAfter: never}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			exec := f.database()
			f.follow(p, f.dir)
			f.await("a.db#s", rows(1))
			exec("INSERT INTO notes VALUES ('s', 2)")
			f.await("a.db#s", rows(1, 2))
			exec("PRAGMA wal_checkpoint(RESTART); UPDATE notes SET v = 3 WHERE v = 2")
			f.await("a.db#s", rows(1, 2, 3))
		})
	}
}
