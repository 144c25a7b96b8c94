package node

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// The samples have subagents, forks, two channels of one session, documents and truncated lines. Each is imported twice,
// so that copies compete too, and half of them are rewritten twice.
func TestViewsDependOnContentAndNotOnArrival(t *testing.T) {
	t.Parallel()
	files := t.TempDir()
	check(t, os.CopyFS(filepath.Join(files, "a"), samples))
	check(t, os.CopyFS(filepath.Join(files, "copy"), samples))
	reference := startNode(t, Folder(t.TempDir()))
	reference.importFrom(files)
	random := rand.New(rand.NewPCG(1, 1))
	for range 2 {
		rewriteSome(t, random, filepath.Join(files, "a"))
		reference.importFrom(files)
	}
	want := reference.answers()
	sources := reference.sources()
	reference.stop()
	rewritten := slices.DeleteFunc(slices.Clone(sources), func(s pendingSource) bool { return len(s.generations) == 1 })
	if len(sources) < 150 || len(rewritten) < 40 || len(want) < 1000 {
		t.Fatalf("only %d sources, %d of them rewritten, and %d rows are compared", len(sources), len(rewritten), len(want))
	}
	for seed := range uint64(sized(1, 4)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			n := deliver(t, rand.New(rand.NewPCG(seed, 0)), slices.Clone(sources))
			defer n.stop()
			if diff := cmp.Diff(want, n.answers()); diff != "" {
				t.Error(diff)
			}
			for replayed, err := range streams.Ask(t.Context(), n.log.Conn(), query.Replay, query.ReplayRequest{Check: true}) {
				check(t, err)
				if replayed.Differences > 0 {
					t.Errorf("the view is not as a replay builds it: %+v", replayed)
				}
			}
		})
	}
}

// deliver appends the sources to a new log in chunks, in a random order. Now and then it restarts the node, sometimes
// without one of its views.
func deliver(t *testing.T, random *rand.Rand, sources []pendingSource) *testNode {
	n := startNode(t, Folder(t.TempDir()))
	for len(sources) > 0 {
		i := random.IntN(len(sources))
		s := &sources[i]
		rest := s.rest()
		size := min(len(rest), 1+random.IntN([]int{40, len(rest) + 1, 2*len(rest) + 1}[random.IntN(3)]))
		if s.send(t, n.log, size) {
			sources = slices.Delete(sources, i, i+1)
		}
		switch event := random.IntN(200); event {
		case 0:
			n.stop()
			if view := random.IntN(2 * len(projectors.Names())); view < len(projectors.Names()) {
				check(t, os.Remove(filepath.Join(n.folder.Path(viewsDir), projectors.Names()[view]+".live")))
			}
			n = startNode(t, n.folder)
		case 1, 2, 3:
			n.ask("attempts") // A query makes every view catch up.
		}
	}
	return n
}
