package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/streams"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the server logs each refusal
	m.Run()
}

// testTimeout bounds how long a test waits for something that must happen.
const testTimeout = 20 * time.Second

// testServer is a server on a free port, which stops with the test at the latest.
type testServer struct {
	*Server
	t    *testing.T
	stop func()
}

func password(role streams.Role) string { return "of-the-" + string(role) }

func start(t *testing.T, dir string) testServer {
	t.Helper()
	config := Config{Dir: dir, Passwords: map[streams.Role]string{}}
	for _, role := range streams.Roles() {
		config.Passwords[role] = password(role)
	}
	s, err := Start(t.Context(), config)
	check(t, err)
	stop := sync.OnceFunc(s.Close)
	t.Cleanup(stop)
	return testServer{s, t, stop}
}

func (s testServer) url(userinfo string) string {
	return fmt.Sprintf("nats://%s127.0.0.1:%d", userinfo, s.Port())
}

func (s testServer) connect(role streams.Role) *nats.Conn {
	s.t.Helper()
	conn, err := streams.Connect(s.url(string(role)+":"+password(role)+"@"), nats.NoReconnect())
	check(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

func (s testServer) open(role streams.Role) *streams.Log {
	s.t.Helper()
	log, err := streams.Open(s.t.Context(), s.connect(role))
	check(s.t, err)
	return log
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

var (
	source  = contracts.NativeSubject("harness", "origin", "source")
	counter = fact.Declare("counter", fact.OwnedByKey[int](), fact.Pushed, fact.NotExported)
)

// jetStream gives direct access to the server of a log, for requests that ebo never makes.
func jetStream(t *testing.T, log *streams.Log) jetstream.JetStream {
	t.Helper()
	js, err := jetstream.New(log.Conn())
	check(t, err)
	return js
}

func rawStream(t *testing.T, log *streams.Log) jetstream.Stream {
	t.Helper()
	stream, err := jetStream(t, log).Stream(t.Context(), streams.StreamName)
	check(t, err)
	return stream
}

// randomBytes returns bytes that do not compress, so they take as much room in the log's files.
func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// store appends the part of content that source lacks, in messages of the given size.
func store(ctx context.Context, log *streams.Log, content []byte, size int) error {
	tail, err := log.Tail(ctx, source)
	if err != nil {
		return err
	}
	w, err := log.Resume(tail, bytes.NewReader(content))
	if err != nil {
		return err
	}
	if w == nil {
		w = log.Begin(tail)
	}
	for chunk := range slices.Chunk(content[w.Tail.Size:], size) {
		if err := w.Append(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

// generations returns the bytes of each generation of the log's sources.
func generations(t *testing.T, log *streams.Log) (all []string) {
	t.Helper()
	for g, err := range log.Generations(t.Context(), contracts.NativeSubjects+">") {
		check(t, err)
		data, err := io.ReadAll(g)
		check(t, err)
		all = append(all, string(data))
	}
	return all
}
