package node

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams/server"
)

// The sources' messages are interleaved, and end inside records. The test is not parallel, because it sets GOMAXPROCS.
func TestViewsDoNotDependOnTheNumberOfCores(t *testing.T) {
	srv, err := server.Start(t.Context(), server.Config{Dir: t.TempDir()})
	check(t, err)
	defer srv.Close()
	sets := sampleSets(t)
	delete(sets, "demo") // the rewritten sources have its subjects
	var sources []pendingSource
	for _, set := range sets {
		sources = append(sources, set...)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for len(sources) > 0 {
		i := random.IntN(min(len(sources), 6))
		s := &sources[i]
		if s.send(t, srv.Log, min(len(s.rest()), 1+random.IntN(2*len(s.rest())+1))) {
			sources = slices.Delete(sources, i, i+1)
		}
	}
	digestsWith := func(cores int) map[string]uint64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		running, err := projectors.Start(t.Context(), projectors.Config{Log: srv.Log, Dir: t.TempDir(), Adapters: harness.All()})
		check(t, err)
		defer running.Close()
		digests, err := running.Digests(t.Context())
		check(t, err)
		return digests
	}
	want := digestsWith(1)
	for _, cores := range []int{3, 16} {
		if diff := cmp.Diff(want, digestsWith(cores)); diff != "" {
			t.Errorf("with %d cores: %s", cores, diff)
		}
	}
}
