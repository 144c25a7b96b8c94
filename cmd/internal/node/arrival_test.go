package node

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// The samples have subagents, forks, two channels of one session, documents and torn lines.
// Here each is there twice, so that copies compete too, and half of them are rewritten twice.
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
	want, sources := reference.answers(), reference.sources()
	reference.stop()
	if rewritten := slices.DeleteFunc(slices.Clone(sources), func(s pending) bool { return len(s.generations) == 1 }); len(sources) < 150 || len(rewritten) < 40 || len(want) < 1000 {
		t.Fatalf("only %d sources, %d of them rewritten, and %d rows are compared", len(sources), len(rewritten), len(want))
	}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			n := deliver(t, rand.New(rand.NewPCG(seed, 0)), slices.Clone(sources))
			defer n.stop()
			if diff := cmp.Diff(want, n.answers()); diff != "" {
				t.Error(diff)
			}
			for replayed, err := range streams.Ask(t.Context(), n.log.Conn(), query.Replay, query.ReplayRequest{Check: true}) {
				if check(t, err); replayed.Differences > 0 {
					t.Errorf("the view is not as a replay builds it: %+v", replayed)
				}
			}
		})
	}
}

// deliver appends the sources to a new log in pieces, in any order. Now and then it
// restarts the node, at times without one of its views.
func deliver(t *testing.T, random *rand.Rand, sources []pending) *testNode {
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
			n.ask("attempts") // which has every view catch up
		}
	}
	return n
}

// pending is a source on its way into a log.
type pending struct {
	// generations holds those that are not yet whole, and sent is how much of the first is.
	generations []generation
	sent        int
	writer      *streams.Writer
}

type generation struct {
	tail contracts.Tail
	data []byte
}

func (s *pending) rest() []byte { return s.generations[0].data[s.sent:] }

// send appends so many bytes, and reports whether they were the source's last.
func (s *pending) send(t *testing.T, log *streams.Log, size int) bool {
	g := s.generations[0]
	if s.writer != nil {
		g.tail.Position, g.tail.Generation = s.writer.Tail.Position, s.writer.Tail.Generation
	}
	w := log.Begin(g.tail)
	if s.sent > 0 {
		var err error
		w, err = log.Resume(s.writer.Tail, bytes.NewReader(g.data))
		check(t, err)
	}
	check(t, w.Append(t.Context(), s.rest()[:size]))
	s.writer, s.sent = w, s.sent+size
	if s.sent == len(g.data) {
		s.generations, s.sent = s.generations[1:], 0
	}
	return len(s.generations) == 0
}

type testNode struct {
	t      *testing.T
	folder Folder
	log    *streams.Log
	stop   func()
}

func startNode(t *testing.T, folder Folder) *testNode {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	ended := make(chan error, 1)
	go func() { ended <- folder.Serve(ctx, Options{}) }()
	check(t, poll(ctx, pollEvery, func() bool { return len(ended) > 0 || folder.read(runFile, new(running)) == nil }))
	conn, err := Target{Folder: folder}.dial(streams.Operator)
	check(t, err)
	log, err := streams.Open(ctx, conn)
	check(t, err)
	return &testNode{t: t, folder: folder, log: log, stop: func() {
		conn.Close()
		cancel()
		check(t, <-ended)
	}}
}

var samples = os.DirFS(filepath.Join("..", "..", "..", "testdata", "native"))

func (n *testNode) importFrom(paths ...string) {
	im := importer.Importer{Log: n.log, Adapters: harness.All(), Origin: "test"}
	_, err := im.Import(n.t.Context(), paths...)
	check(n.t, err)
}

// sources reads all generations back from the log, by subject.
func (n *testNode) sources() (all []pending) {
	tails, err := streams.All(n.t.Context(), n.log.Conn(), query.Tails, "test")
	check(n.t, err)
	for _, tail := range tails {
		var (
			s     pending
			chain streams.Chain
		)
		for m, err := range n.log.On(n.t.Context(), tail.Subject) {
			check(n.t, err)
			data, fresh := chain.Next(m, nil)
			if fresh {
				s.generations = append(s.generations, generation{})
			}
			g := &s.generations[len(s.generations)-1]
			g.tail, g.data = chain.Tail, append(g.data, data...)
			g.tail.Position, g.tail.Generation = 0, 0
		}
		all = append(all, s)
	}
	return all
}

func (n *testNode) answers() []string {
	return slices.Concat(n.ask("sources"), n.ask("events"), n.ask("assertions"), n.ask("attempts"), n.ask("report"))
}

func (n *testNode) ask(q string) (rows []string) {
	for row, err := range streams.Ask(n.t.Context(), n.log.Conn(), query.Query[struct{}, jsontext.Value](contracts.QuerySubjects+q), struct{}{}) {
		check(n.t, err)
		rows = append(rows, string(row))
	}
	return rows
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
