package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	names  Table[string] = 'n'
	others Table[string] = 'o'
)

func openStore(t *testing.T, dir string) *Store {
	s := Open(dir)
	t.Cleanup(s.Close)
	return s
}

func live(t *testing.T, s *Store, name, version string) *View {
	t.Helper()
	v, err := s.Live(name, version)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func newView(t *testing.T) *View {
	v := live(t, openStore(t, t.TempDir()), "view", "1")
	t.Cleanup(v.Close)
	return v
}

func snapshot(t *testing.T, v *View) *Snapshot {
	s := v.Snapshot()
	t.Cleanup(s.Close)
	return s
}

// put commits rows of names at a position.
func put(t *testing.T, v *View, position uint64, rows map[string]string) {
	t.Helper()
	b := v.Batch()
	defer b.Close()
	for key, value := range rows {
		names.Set(b, key, value)
	}
	if err := b.Commit(Checkpoint{Position: position}); err != nil {
		t.Fatal(err)
	}
}

// expect checks a view's position and its rows of names.
func expect(t *testing.T, v *View, position uint64, rows map[string]string) {
	t.Helper()
	s := v.Snapshot()
	defer s.Close()
	if got := maps.Collect(names.Scan(s, "")); s.Err() != nil || s.Checkpoint.Position != position || !maps.Equal(got, rows) {
		t.Errorf("got %v at %d (%v), want %v at %d", got, s.Checkpoint.Position, s.Err(), rows, position)
	}
}

func TestScansYieldTheirKeysInOrder(t *testing.T) {
	v := newView(t)
	key := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 'b', 0xff}), 0, 3), func(b []byte) string { return string(b) })
	rapid.Check(t, func(t *rapid.T) {
		b := v.Batch()
		defer b.Close()
		model := map[string]bool{}
		for _, k := range rapid.SliceOf(key).Draw(t, "set") {
			names.Set(b, k, "of "+k)
			others.Set(b, k, "in the next table")
			model[k] = true
		}
		for _, k := range rapid.SliceOfN(key, 0, 3).Draw(t, "deleted") {
			names.Delete(b, k)
			delete(model, k)
		}
		prefix, start := key.Draw(t, "prefix"), key.Draw(t, "start")
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(k string) bool { return !strings.HasPrefix(k, prefix) })
		if got := slices.Collect(names.Keys(b, prefix)); !slices.Equal(got, want) {
			t.Fatalf("Keys: got %q, want %q", got, want)
		}
		var got []string
		for k, value := range names.ScanFrom(b, prefix, start) {
			got = append(got, k)
			if value != "of "+k {
				t.Fatalf("%q has %q", k, value)
			}
		}
		want = slices.DeleteFunc(want, func(k string) bool { return k < start })
		if !slices.Equal(got, want) || b.Err() != nil {
			t.Fatalf("ScanFrom: got %q (%v), want %q", got, b.Err(), want)
		}
		if _, found := names.Get(b, start); found != model[start] {
			t.Fatalf("Get(%q) found: %v", start, found)
		}
	})
}

func TestNumbersSortAsKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Uint64().Draw(t, "a"), rapid.Uint64().Draw(t, "b")
		if (Number(a) < Number(b)) != (a < b) || NumberIn("id"+Number(a)) != a {
			t.Fatalf("%d is %q, and %d is %q", a, Number(a), b, Number(b))
		}
	})
}

func TestAnUndecodableValueBreaksTheView(t *testing.T) {
	const misread Table[part] = Table[part](names)
	for name, finds := range map[string]func(Reader) bool{
		"get":  func(r Reader) bool { _, found := misread.Get(r, "a"); return found },
		"scan": func(r Reader) bool { return len(maps.Collect(misread.Scan(r, ""))) > 0 },
	} {
		t.Run(name, func(t *testing.T) {
			v := newView(t)
			put(t, v, 1, map[string]string{"a": "not a struct"})
			b := v.Batch()
			defer b.Close()
			if finds(b) {
				t.Error("the read found a value")
			}
			for _, err := range []error{b.Err(), b.Commit(Checkpoint{Position: 2}), v.Err()} {
				if !errors.Is(err, ErrBroken) {
					t.Errorf("got %v", err)
				}
			}
			expect(t, v, 1, map[string]string{"a": "not a struct"})
		})
	}
}

// A view that began empty answers from what it remembers writing, and one that was opened again from its files.
func TestKeysAreFoundByTheirIDInANewViewAndAnOpenedOne(t *testing.T) {
	const table Table[int] = 'n'
	id := func(n int) string { return fmt.Sprintf("%026d", n) }
	s := openStore(t, t.TempDir())
	for round := range 2 {
		v := live(t, s, "view", "1")
		b := v.Batch()
		table.Set(b, id(round)+"part", round)
		if err := b.Commit(Checkpoint{}); err != nil {
			t.Fatal(err)
		}
		for n := range 3 {
			_, found := table.Get(b, id(n)+"part")
			if listed := len(slices.Collect(table.Keys(b, id(n)))) == 1; found != (n <= round) || listed != found {
				t.Errorf("round %d, id %d: found is %v, and listed %v", round, n, found, listed)
			}
		}
		b.Close()
		v.Close()
	}
}
