package streams_test

import (
	"log/slog"
	"testing"

	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // The server logs each refusal.
	streams.StartServer = func(t *testing.T, dir string, passwords map[streams.Role]string) streams.RunningServer {
		t.Helper()
		s, err := server.Start(t.Context(), server.Config{Dir: dir, Passwords: passwords})
		if err != nil {
			t.Fatal(err)
		}
		return streams.RunningServer{Log: s.Log, Answers: s.Answers, Port: s.Port(), Close: s.Close}
	}
	m.Run()
}
