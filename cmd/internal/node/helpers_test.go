package node

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// pendingSource is a source that is being appended to a log.
type pendingSource struct {
	// generations holds the generations that are not yet complete. Sent counts the bytes of the first that have been appended.
	generations []generation
	sent        int
	writer      *streams.Writer
}

type generation struct {
	tail contracts.Tail
	data []byte
}

func (s *pendingSource) rest() []byte { return s.generations[0].data[s.sent:] }

// send appends the next size bytes, and reports whether they were the source's last.
func (s *pendingSource) send(t *testing.T, log *streams.Log, size int) bool {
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
	s.writer = w
	s.sent += size
	if s.sent == len(g.data) {
		s.generations = s.generations[1:]
		s.sent = 0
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
	check(t, poll(ctx, pollInterval, func() bool { return len(ended) > 0 || folder.read(runFile, new(nodeInfo)) == nil }))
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
func (n *testNode) sources() (all []pendingSource) {
	tails, err := streams.All(n.t.Context(), n.log.Conn(), query.Tails, "test")
	check(n.t, err)
	for _, tail := range tails {
		var (
			s     pendingSource
			chain streams.Chain
		)
		for m, err := range n.log.On(n.t.Context(), tail.Subject) {
			check(n.t, err)
			data, fresh := chain.Next(m, nil)
			if fresh {
				s.generations = append(s.generations, generation{})
			}
			g := &s.generations[len(s.generations)-1]
			g.tail = chain.Tail
			g.data = append(g.data, data...)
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

// sized returns the full size of a test where the shared data is given, as in CI, and otherwise the small one.
func sized(small, full int) int {
	if os.Getenv("EBO_TEST_SHARED") != "" {
		return full
	}
	return small
}
