package node

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/streams"
)

// A follower goes on from what it read before. A new one reads each attempt whole.
func TestAFollowerYieldsWhatANewOneWould(t *testing.T) {
	t.Parallel()
	reference := startNode(t, Folder(t.TempDir()))
	files := t.TempDir()
	check(t, os.CopyFS(files, samples))
	reference.importFrom(files, filepath.Join("..", "demo", "samples"))
	rewriteSome(t, rand.New(rand.NewPCG(2, 2)), files)
	reference.importFrom(files)
	sources := reference.sources()
	reference.stop()
	slices.SortFunc(sources, func(x, y pending) int { return bytes.Compare(x.rest(), y.rest()) })

	server, err := streams.StartServer(t.Context(), streams.ServerConfig{Dir: t.TempDir()})
	check(t, err)
	defer server.Close()
	ev := events.New(harness.All(), server.Log)
	pipeline, err := projectors.Start(server.Log, t.TempDir(), []projectors.Projector{ev.Projector()})
	check(t, err)
	defer pipeline.Close()

	random, request, compared := rand.New(rand.NewPCG(1, 2)), projectors.TailRequest{Resume: &projectors.Bookmark{}}, 0
	old, other := ev.Feed().Follower(request), projectors.TailRequest{Resume: &projectors.Bookmark{}}
	for after := uint64(0); len(sources) > 0; after++ {
		i := random.IntN(len(sources))
		s := &sources[i]
		next, path := s.rest(), s.generations[0].tail.Path
		if end := bytes.IndexByte(next, '\n'); end >= 0 && s.generations[0].tail.Framing == contracts.FramingLines {
			next = next[:end+1]
		}
		if s.send(t, server.Log, len(next)) {
			sources = slices.Delete(sources, i, i+1)
		}
		check(t, pipeline.Read(t.Context(), events.Name, func(views projectors.Views) error {
			var yielded [2][]contracts.Event
			for i, follower := range []projectors.Follower[*contracts.Event]{ev.Feed().Follower(other), old} {
				for e := range follower(views, after) {
					yielded[i] = append(yielded[i], *e)
				}
			}
			if compared += len(yielded[0]); !cmp.Equal(yielded[0], yielded[1]) {
				t.Fatalf("after a line of %s (-new +old):\n%s", path, cmp.Diff(yielded[0], yielded[1]))
			}
			return nil
		}))
	}
	if compared < 1000 {
		t.Errorf("only %d events were compared", compared)
	}
}
