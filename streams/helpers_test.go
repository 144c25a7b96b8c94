package streams

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// testTimeout bounds how long a test waits for something that must happen.
const testTimeout = 20 * time.Second

// RunningServer is what these tests need of an embedded server.
type RunningServer struct {
	Log     *Log
	Answers *nats.Conn
	Port    int
	Close   func()
}

// StartServer is set by TestMain. The tests inside this package cannot import package server, which imports this one.
var StartServer func(t *testing.T, dir string, passwords map[Role]string) RunningServer

// testServer is a server on a free port, which stops with the test at the latest.
type testServer struct {
	RunningServer
	t    *testing.T
	stop func()
}

func password(role Role) string { return "of-the-" + string(role) }

func start(t *testing.T, dir string) testServer {
	t.Helper()
	passwords := map[Role]string{}
	for _, role := range Roles() {
		passwords[role] = password(role)
	}
	s := StartServer(t, dir, passwords)
	stop := sync.OnceFunc(s.Close)
	t.Cleanup(stop)
	return testServer{s, t, stop}
}

func (s testServer) url(role Role) string {
	return fmt.Sprintf("nats://%s:%s@127.0.0.1:%d", role, password(role), s.Port)
}

func (s testServer) connect(role Role) *nats.Conn {
	s.t.Helper()
	conn, err := Connect(s.url(role), nats.NoReconnect())
	check(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

func (s testServer) open(role Role) *Log {
	s.t.Helper()
	log, err := Open(s.t.Context(), s.connect(role))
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
