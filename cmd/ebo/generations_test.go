package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

// reusePath imports one path with a session, the same shortened, and two others in turn. They have 4, 2 and 3 calls.
func (m *machine) reusePath() (path string) {
	first := transcript("first", 4, 10)
	for _, data := range [][]byte{first, bytes.Join(linesOf(first)[:3], nil), transcript("second", 2, 10), transcript("third", 3, 10)} {
		path = m.write("out.jsonl", data)
		m.run("import", path)
	}
	return path
}

// expectSameRecords compares two logs' attempts and events, and the bytes that those cite.
func (m *machine) expectSameRecords(want *machine) {
	m.t.Helper()
	for _, command := range []string{"attempts", "events"} {
		if got, want := m.run(command, "--json"), want.run(command, "--json"); got != want {
			m.t.Errorf("the %s are\n%s\nwant\n%s", command, got, want)
		}
	}
	for _, e := range jsonRows[contracts.Event](m, "events", "--kind", "call") {
		if cited := m.run("native", e.ID); !strings.Contains(cited, e.Call) {
			m.t.Errorf("the call %s cites %s", e.Call, cited)
		}
	}
	m.run("verify")
}

func (m *machine) exportInternal(name string, attempts ...string) string {
	out := filepath.Join(m.dir, name)
	m.run(append([]string{"export", "--class", "internal", "--out", out}, attempts...)...)
	m.run("verify", out)
	return out
}

func TestEveryGenerationThatCountsIsCopied(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	check(t, os.Remove(m.reusePath()))
	if calls := m.total(contracts.ToolCalls); calls != 9 {
		t.Fatalf("there are %d calls, want 9", calls)
	}
	t.Run("in an internal export", func(t *testing.T) {
		other, bundle := newMachine(t), m.exportInternal("all")
		other.run("import", bundle)
		other.expectSameRecords(m)
		before := other.run("verify", "--json")
		other.run("import", bundle)
		if other.run("verify", "--json") != before {
			t.Error("a second import added something")
		}
	})
	t.Run("in exports that arrive newest first", func(t *testing.T) {
		other := newMachine(t)
		for _, session := range []string{"third", "first", "second", "first"} {
			other.run("import", m.exportInternal(session+contracts.NewID(), session))
		}
		if got, want := other.run("attempts", "--json"), m.run("attempts", "--json"); got != want {
			t.Errorf("the attempts are\n%s\nwant\n%s", got, want)
		}
	})
	t.Run("in a backup", func(t *testing.T) {
		other, backup := newMachine(t), filepath.Join(m.dir, "backup")
		m.run("log", "backup", backup)
		other.run("log", "restore", backup)
		other.expectSameRecords(m)
	})
	t.Run("in a push", func(t *testing.T) {
		other := newMachine(t)
		m.run("log", "push", "--to", strings.TrimSpace(other.run("url", "--role", "publisher")))
		other.expectSameRecords(m)
	})
	t.Run("in a push to a log that has only the newest", func(t *testing.T) {
		other := newMachine(t)
		other.run("import", m.exportInternal("newest", "third"))
		m.run("log", "push", "--to", strings.TrimSpace(other.run("url", "--role", "publisher")))
		if got, want := other.run("attempts", "--json"), m.run("attempts", "--json"); got != want {
			t.Errorf("the attempts are\n%s\nwant\n%s", got, want)
		}
	})
	t.Run("through a repair", func(t *testing.T) {
		damaged := newMachine(t)
		m.run("stop")
		check(t, os.CopyFS(filepath.Join(damaged.data, "log"), os.DirFS(filepath.Join(m.data, "log"))))
		damaged.rewrite(firstBlock, func(data []byte) []byte {
			data[bytes.Index(data, []byte("Ebo-Generation"))] ^= 1
			return data
		})
		damaged.run("log", "repair")
		damaged.expectSameRecords(m)
	})
}

func TestEachSessionOfAPathIsForgottenAlone(t *testing.T) {
	t.Parallel()
	for _, forgotten := range []string{"first", "second", "third"} {
		t.Run(forgotten, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			path := m.reusePath()
			m.run("log", "forget", forgotten, "--yes")
			_, _, _ = m.try("import", path) // it fails if all that it finds is skipped
			m.run("import", m.write("out.jsonl", transcript("fourth", 1, 10)))
			var sessions []string
			for _, a := range jsonRows[contracts.Attempt](m, "attempts") {
				sessions = append(sessions, a.Session)
			}
			slices.Sort(sessions)
			want := slices.DeleteFunc([]string{"first", "fourth", "second", "third"}, func(s string) bool { return s == forgotten })
			if !slices.Equal(sessions, want) {
				t.Errorf("the sessions are %v, want %v", sessions, want)
			}
			other := newMachine(t)
			other.run("import", m.exportInternal("rest"))
			other.expectSameRecords(m)
			m.run("replay", "--check")
		})
	}
}
