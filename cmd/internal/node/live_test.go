package node

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// A live reader continues from its earlier state, while a new one reads each attempt from its start.
func TestALiveReaderYieldsWhatANewOneWould(t *testing.T) {
	t.Parallel()
	reference := startNode(t, Folder(t.TempDir()))
	files := t.TempDir()
	check(t, os.CopyFS(files, samples))
	reference.importFrom(files, filepath.Join("..", "demo", "samples"))
	rewriteSome(t, rand.New(rand.NewPCG(2, 2)), files)
	reference.importFrom(files)
	sources := reference.sources()
	reference.stop()
	slices.SortFunc(sources, func(x, y pendingSource) int { return bytes.Compare(x.rest(), y.rest()) })

	n := startNode(t, Folder(t.TempDir()))
	defer n.stop()
	tail := func(from *query.Bookmark) (next func() (query.TailRow[*contracts.Event], error, bool), stop func()) {
		return iter.Pull2(streams.AskOnce(t.Context(), n.log.Conn(), query.TailEvents, query.TailRequest{Resume: from}))
	}
	// readUpTo returns the events that a feed delivers until it has reached a position, and its bookmark there.
	readUpTo := func(position uint64, next func() (query.TailRow[*contracts.Event], error, bool)) (events []*contracts.Event, at *query.Bookmark) {
		for {
			row, err, _ := next()
			check(t, err)
			switch {
			case row.Bookmark == nil:
				events = append(events, row.Item)
			case row.Bookmark.Position >= position:
				return events, row.Bookmark
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	bookmark := &query.Bookmark{}
	compared := 0
	old, stop := tail(bookmark)
	defer stop()
	for len(sources) > 0 {
		i := random.IntN(len(sources))
		s := &sources[i]
		next := s.rest()
		path := s.generations[0].tail.Path
		if s.generations[0].tail.Framing == contracts.FramingLines {
			lines := bytes.SplitAfterN(next, []byte("\n"), 2+random.IntN(sized(30, 1)))
			next = bytes.Join(lines[:max(len(lines)-1, 1)], nil)
		}
		if s.send(t, n.log, len(next)) {
			sources = slices.Delete(sources, i, i+1)
		}
		state, err := n.log.State(t.Context())
		check(t, err)
		fromOld, _ := readUpTo(state.Position, old)
		resumed, stop := tail(bookmark)
		var fromNew []*contracts.Event
		fromNew, bookmark = readUpTo(state.Position, resumed)
		stop()
		if diff := cmp.Diff(fromNew, fromOld); diff != "" {
			t.Fatalf("after a line of %s (-new +old):\n%s", path, diff)
		}
		compared += len(fromNew)
	}
	if compared < 1000 {
		t.Errorf("only %d events were compared", compared)
	}
}
