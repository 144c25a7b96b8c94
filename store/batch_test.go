package store

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
)

func TestABatchShowsOnlyOnceCommitted(t *testing.T) {
	v := newView(t)
	b := v.Batch()
	names.Set(b, "a", "1")
	expect(t, v, 0, nil)

	before, at := snapshot(t, v), Checkpoint{Position: 7, Hash: 1 << 63, LastFact: 3}
	if err := b.Commit(at); err != nil {
		t.Fatal(err)
	}
	if got := snapshot(t, v).Checkpoint; got != at {
		t.Errorf("the checkpoint is %+v", got)
	}
	if _, found := names.Get(before, "a"); found {
		t.Error("an earlier snapshot sees the commit")
	}

	names.Set(b, "b", "2")
	if got := maps.Collect(names.Scan(b, "")); !maps.Equal(got, map[string]string{"a": "1", "b": "2"}) {
		t.Errorf("the batch, used again, reads %v", got)
	}
	b.Close()
	expect(t, v, 7, map[string]string{"a": "1"})
}

func TestSnapshotsNeverSeePartOfABatch(t *testing.T) {
	const commits = 2000
	v := newView(t)
	done := make(chan error, 1)
	go func() {
		b := v.Batch()
		var err error
		for n := 1; n <= commits && err == nil; n++ {
			names.Set(b, "a", strconv.Itoa(n))
			others.Set(b, "z", strconv.Itoa(n))
			err = b.Commit(Checkpoint{Position: uint64(n)})
		}
		b.Close()
		done <- err
	}()
	for len(done) == 0 && !t.Failed() {
		s := v.Snapshot()
		a, _ := names.Get(s, "a")
		z, _ := others.Get(s, "z")
		if n, _ := strconv.ParseUint(a, 10, 64); a != z || n != s.Checkpoint.Position {
			t.Errorf("rows %q and %q at position %d", a, z, s.Checkpoint.Position)
		}
		s.Close()
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
}

func TestAfterACrashRowsAndCheckpointAgree(t *testing.T) {
	v := newView(t)
	put(t, v, 1, map[string]string{"a": "saved"})
	if err := v.db.Flush(); err != nil {
		t.Fatal(err)
	}
	put(t, v, 2, map[string]string{"a": "only in memory", "b": "too"})

	crashed := t.TempDir()
	if err := os.CopyFS(crashed, os.DirFS(v.store.dir)); err != nil {
		t.Fatal(err)
	}
	after := live(t, openStore(t, crashed), "view", "1")
	defer after.Close()
	expect(t, after, 1, map[string]string{"a": "saved"})
}

func TestChangedYieldsEachIDOnceByItsLastChange(t *testing.T) {
	b := newView(t).Batch()
	defer b.Close()
	check := func(after uint64, want ...string) {
		t.Helper()
		if got := slices.Collect(Changed(b, after)); !slices.Equal(got, want) {
			t.Errorf("after %d: got %v, want %v", after, got, want)
		}
	}
	b.Touch("a", 1)
	b.Touch("c", 255)
	b.Touch("b", 256)
	if err := b.Commit(Checkpoint{Position: 256}); err != nil {
		t.Fatal(err)
	}
	b.Touch("a", 300)
	b.Touch("b", 2) // earlier than its last change
	check(0, "c", "b", "a")
	check(255, "b", "a")
	check(300)
	b.TouchAll(301)
	check(0, "a", "b", "c")
	check(300, "a", "b", "c")
	check(301)
}

func TestDifference(t *testing.T) {
	type rows = map[string]string
	for name, c := range map[string]struct {
		left, right rows
		count       int
		first       string
	}{
		"empty":            {},
		"equal":            {rows{"a": "1", "b": "2"}, rows{"a": "1", "b": "2"}, 0, ""},
		"a value":          {rows{"a": "1", "b": "2"}, rows{"a": "1", "b": "3"}, 1, `"nb"`},
		"one empty":        {rows{"a": "1", "b": "2"}, nil, 2, `"na"`},
		"each has its own": {rows{"a": "", "c": "", "d": ""}, rows{"a": "", "b": "", "d": "", "e": ""}, 3, `"nb"`},
	} {
		t.Run(name, func(t *testing.T) {
			left, right := newView(t), newView(t)
			put(t, left, 1, c.left)
			put(t, right, 1, c.right)
			// How a view was built is no difference.
			b := right.Batch()
			defer b.Close()
			b.Touch("a", 9)
			if b.Commit(Checkpoint{Position: 9}) != nil {
				t.Fatal(b.Err())
			}
			for _, pair := range [][2]*View{{left, right}, {right, left}} {
				count, first, err := Difference(snapshot(t, pair[0]), snapshot(t, pair[1]))
				if count != c.count || first != c.first || err != nil {
					t.Errorf("got %d, %s, %v; want %d, %s", count, first, err, c.count, c.first)
				}
			}
		})
	}
}
