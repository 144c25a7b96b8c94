// Package logtest gives the tests of producers a real log, and reads it back.
package logtest

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// Server is an embedded server, which stops with its test at the latest.
type Server struct {
	t      testing.TB
	config server.Config
	server *server.Server
}

// Start starts a server with an empty log.
func Start(t testing.TB) *Server {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	s := &Server{t: t, config: server.Config{Dir: t.TempDir(), Passwords: map[streams.Role]string{}}}
	for _, role := range streams.Roles() {
		s.config.Passwords[role] = "of-the-" + string(role)
	}
	s.Restart()
	t.Cleanup(s.Stop)
	return s
}

// Stop stops the server, if it runs.
func (s *Server) Stop() {
	if s.server != nil {
		s.server.Close()
		s.server = nil
	}
}

// Restart starts the server again, with the same log and port.
func (s *Server) Restart() {
	s.Stop()
	srv, err := server.Start(s.t.Context(), s.config)
	Check(s.t, err)
	s.server = srv
	if s.config.Port == 0 {
		s.config.Port = srv.Port()
	}
}

// URL returns the address and credentials with which a role reaches the server.
func (s *Server) URL(role streams.Role) string {
	return fmt.Sprintf("nats://%s:%s@127.0.0.1:%d", role, s.config.Passwords[role], s.config.Port)
}

// Answers returns the connection on which a test can answer queries in place of the views.
func (s *Server) Answers() *nats.Conn { return s.server.Answers }

// Dial connects as a publisher. The connection ends with the server.
func (s *Server) Dial() (*nats.Conn, error) {
	conn, err := streams.Connect(s.URL(streams.Publisher), nats.NoReconnect())
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(conn.Close)
	return conn, nil
}

// Log opens the log on a new connection. The server must be running.
func (s *Server) Log() *streams.Log {
	conn, err := s.Dial()
	Check(s.t, err)
	log, err := streams.Open(s.t.Context(), conn)
	Check(s.t, err)
	return log
}

// Source is the newest generation on one subject.
type Source struct {
	contracts.Tail
	Text     string
	Messages int
}

// Sources reads the whole log and checks its chains. It returns the sources by path, or by subject if they have none. Of
// two with the same path, it returns the one that was appended to last.
func (s *Server) Sources() map[string]Source {
	s.t.Helper()
	log := s.Log()
	defer log.Conn().Close()
	state, err := log.State(s.t.Context())
	Check(s.t, err)
	chains := map[string]*streams.Chain{}
	texts := map[string][]byte{}
	counts := map[string]int{}
	sources := map[string]Source{}
	for position := uint64(1); position <= state.Position; position++ {
		m, err := log.Get(s.t.Context(), position)
		Check(s.t, err)
		if chains[m.Subject] == nil {
			chains[m.Subject] = &streams.Chain{}
		}
		chain := chains[m.Subject]
		data, newGeneration := chain.Next(m, nil)
		if chain.Broken != "" {
			s.t.Fatalf("%s: %s", m.Subject, chain.Broken)
		}
		if newGeneration {
			texts[m.Subject], counts[m.Subject] = nil, 0
		}
		texts[m.Subject] = append(texts[m.Subject], data...)
		counts[m.Subject]++
	}
	for subject, chain := range chains {
		name := chain.Tail.Path
		if name == "" {
			name = subject
		}
		if chain.Tail.Position > sources[name].Position {
			sources[name] = Source{chain.Tail, string(texts[subject]), counts[subject]}
		}
	}
	return sources
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for something that must happen.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}
