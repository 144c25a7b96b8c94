package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

var someRows = map[string]string{"a": "1", "b": "2"}

// saved returns a store whose closed view holds someRows at position 5, and that view's folder.
func saved(t *testing.T) (*Store, string) {
	s := openStore(t, filepath.Join(t.TempDir(), "views"))
	v := live(t, s, "view", "1")
	put(t, v, 5, someRows)
	v.Close()
	return s, v.dir
}

func build(t *testing.T, s *Store, version string) *View {
	t.Helper()
	v, err := s.Build("view", version)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// expectLive opens the live view, and checks it.
func expectLive(t *testing.T, s *Store, version string, position uint64, rows map[string]string) {
	t.Helper()
	v := live(t, s, "view", version)
	defer v.Close()
	expect(t, v, position, rows)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func files(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		t.Fatalf("the view has no %s", pattern)
	}
	return paths
}

func TestAViewLastsAsLongAsItsVersion(t *testing.T) {
	s, dir := saved(t)
	expectLive(t, s, "1", 5, someRows)
	expectLive(t, s, "2", 0, nil)
	if exists(dir) {
		t.Error("the old version's folder is left")
	}
}

func TestOpeningAViewLeavesOthersAlone(t *testing.T) {
	s := openStore(t, t.TempDir())
	other := live(t, s, "view-index", "1")
	put(t, other, 5, someRows)
	other.Close()
	expectLive(t, s, "1", 0, nil)
	other = live(t, s, "view-index", "1")
	defer other.Close()
	expect(t, other, 5, someRows)
}

func TestBuildAndSwap(t *testing.T) {
	s, dir := saved(t)
	old, next := live(t, s, "view", "1"), build(t, s, "1")
	reading := old.Snapshot()
	expect(t, next, 0, nil)
	put(t, next, 6, map[string]string{"c": "3"})
	expect(t, old, 5, someRows)
	if err := next.Promote(); err != nil {
		t.Fatal(err)
	}
	old.Drop()
	if got := maps.Collect(names.Scan(reading, "")); !maps.Equal(got, someRows) || reading.Err() != nil {
		t.Errorf("a reader of the dropped view got %v, %v", got, reading.Err())
	}
	reading.Close()
	if exists(dir) {
		t.Error("the dropped view outlasts its last reader")
	}
	next.Close()
	expectLive(t, s, "1", 6, map[string]string{"c": "3"})
}

func TestAnUnfinishedBuildIsThrownAway(t *testing.T) {
	s, _ := saved(t)
	next := build(t, s, "1")
	put(t, next, 2, map[string]string{"c": "3"})
	next.Close()
	expectLive(t, s, "1", 5, someRows)
	if exists(next.dir) {
		t.Error("its folder is left")
	}
}

func TestAViewThatCannotBeOpenedIsReplaced(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, s *Store, dir string){
		"no folder": func(_ *testing.T, _ *Store, dir string) { _ = os.RemoveAll(dir) },
		"no table":  func(t *testing.T, _ *Store, dir string) { _ = os.Remove(files(t, dir, "*.sst")[0]) },
		"manifest": func(t *testing.T, _ *Store, dir string) {
			for _, path := range files(t, dir, "MANIFEST-*") {
				write(t, path, "not a manifest")
			}
		},
		"empty pointer":         func(t *testing.T, s *Store, _ string) { write(t, s.pointer("view"), "") },
		"pointer to no name":    func(t *testing.T, s *Store, _ string) { write(t, s.pointer("view"), "\n1") },
		"pointer to the parent": func(t *testing.T, s *Store, _ string) { write(t, s.pointer("view"), "..\n1") },
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := saved(t)
			neighbour := filepath.Join(s.dir, "neighbour")
			write(t, neighbour, "")
			damage(t, s, dir)
			expectLive(t, s, "1", 0, nil)
			if !exists(neighbour) {
				t.Error("more than the view was deleted")
			}
		})
	}
}

func TestADamagedTableBreaksTheViewUntilItIsRebuilt(t *testing.T) {
	s, dir := saved(t)
	table := files(t, dir, "*.sst")[0]
	data, err := os.ReadFile(table)
	if err != nil {
		t.Fatal(err)
	}
	data[10] ^= 1
	write(t, table, string(data))

	v := live(t, s, "view", "1")
	reading := v.Snapshot()
	if _, found := names.Get(reading, "a"); found || !errors.Is(reading.Err(), ErrBroken) || !errors.Is(v.Err(), ErrBroken) {
		t.Errorf("found: %v, with %v and %v", found, reading.Err(), v.Err())
	}
	if _, _, err := Difference(snapshot(t, newView(t)), reading); !errors.Is(err, ErrBroken) {
		t.Errorf("a comparison ends with %v", err)
	}
	reading.Close()
	v.Close()
	expectLive(t, s, "1", 0, nil)
}

func TestAViewWhoseFolderIsDeletedRefusesCommitsAndCloses(t *testing.T) {
	s, dir := saved(t)
	v := live(t, s, "view", "1")
	put(t, v, 6, someRows)
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	b := v.Batch()
	if err := b.Commit(Checkpoint{Position: 7}); !errors.Is(err, ErrBroken) {
		t.Errorf("got %v", err)
	}
	b.Close()
	v.Close()
	expectLive(t, s, "1", 0, nil)
}

func TestAnAscendingTableSharesNoFile(t *testing.T) {
	v := newView(t)
	b := v.Batch()
	defer b.Close()
	Table[int]('z').Set(b, "key", 1)
	Table[int](Ascending).Set(b, Number(1), 1)
	if err := errors.Join(b.Commit(Checkpoint{Position: 1}), v.db.Flush()); err != nil {
		t.Fatal(err)
	}
	levels, err := v.db.SSTables()
	if err != nil {
		t.Fatal(err)
	}
	ranges := map[byte]byte{}
	for _, file := range levels[0] {
		ranges[file.Smallest.UserKey[0]] = file.Largest.UserKey[0]
	}
	if !maps.Equal(ranges, map[byte]byte{byte(checkpoints): 'z', Ascending: Ascending}) {
		t.Errorf("the files' first and last tables are %q", ranges)
	}
}
