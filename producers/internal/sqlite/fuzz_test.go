package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ncruces/go-sqlite3"
)

func FuzzDatabaseFiles(f *testing.F) {
	path := filepath.Join(f.TempDir(), "a.db")
	conn, err := sqlite3.Open(path)
	check(f, err)
	check(f, conn.Exec(`PRAGMA page_size = 512; CREATE TABLE notes (v); INSERT INTO notes VALUES (1), (2.5), (9e999), ('{"a": [1]}'), (x'00ff'), (NULL);
		PRAGMA journal_mode = WAL; INSERT INTO notes VALUES ('later')`))
	database, err := os.ReadFile(path)
	wal, walErr := os.ReadFile(path + walSuffix)
	check(f, errors.Join(err, walErr, conn.Close()))
	f.Add(database, wal)
	f.Add(database, []byte{})
	f.Fuzz(func(t *testing.T, database, wal []byte) {
		check(t, errors.Join(os.WriteFile(path, database, 0o600), os.WriteFile(path+walSuffix, wal, 0o600)))
		s, err := Open(t.Context(), path, &WALIndex{})
		if err != nil {
			return
		}
		defer s.Close()
		s.Tables = []string{"notes"}
		if !s.Has("notes", "v") {
			return
		}
		for row, err := range s.Query("SELECT * FROM notes") {
			if err == nil && (slices.Contains(row, '\n') || !jsontext.Value(row).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))) {
				t.Errorf("the row %q is not one line of JSON", row)
			}
		}
		check(t, s.Check())
	})
}
