package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// transcript makes up a Claude Code session of so many calls. Each has a request of
// 10 input tokens, and an output of so many bytes that do not compress well.
func transcript(session string, calls, output int) []byte {
	var text bytes.Buffer
	noise, clock := rand.NewChaCha8(sha256.Sum256([]byte(session))), time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	record := func(kind, id, message string) {
		clock = clock.Add(time.Second)
		fmt.Fprintf(&text, `{"type":%q,"sessionId":%q,"uuid":"%s-%s","parentUuid":null,"cwd":"/home/dev/shop","version":"2.1.0","timestamp":%q,"message":%s}`+"\n",
			kind, session, session, id, clock.Format(time.RFC3339), message)
	}
	record("user", "prompt", `{"role":"user","content":"Look around."}`)
	for i := range calls {
		id, random := fmt.Sprint(session, "-", i), make([]byte, output/2)
		_, _ = noise.Read(random)
		record("assistant", fmt.Sprint("call", i), fmt.Sprintf(`{"id":"msg-%s","role":"assistant","model":"claude-sonnet-4-5",`+
			`"content":[{"type":"tool_use","id":%q,"name":"Bash","input":{"command":"cat part%d"}}],`+
			`"usage":{"input_tokens":10,"cache_read_input_tokens":0,"cache_creation_input_tokens":0,"output_tokens":5}}`, id, id, i))
		record("user", fmt.Sprint("result", i), fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":"%x"}]}`, id, random))
	}
	return text.Bytes()
}

// history is a folder of made-up sessions, and what they amount to.
type history struct {
	dir   string
	files []string
	calls int
	bytes int64
}

// writeHistory writes sessions of which some fill several of the log's messages.
func (m *machine) writeHistory(sessions int) history {
	return m.writeSessions(sessions, 8000, func(i int) int {
		if i%8 == 0 {
			return 150
		}
		return 3 + i%5
	})
}

// writeTinyHistory writes sessions that an import appends in batches.
func (m *machine) writeTinyHistory(sessions int) history {
	return m.writeSessions(sessions, 100, func(int) int { return 1 })
}

func (m *machine) writeSessions(sessions, output int, callsOf func(session int) int) history {
	const name = "history"
	h := history{dir: filepath.Join(m.dir, name)}
	for i := range sessions {
		calls := callsOf(i)
		text := transcript(fmt.Sprint(name, "-", i), calls, output)
		h.files = append(h.files, m.write(filepath.Join(name, fmt.Sprint(i, ".jsonl")), text))
		h.calls, h.bytes = h.calls+calls, h.bytes+int64(len(text))
	}
	return h
}

// total adds up an observation over all attempts.
func (m *machine) total(observation string) (sum int) {
	m.t.Helper()
	for _, a := range jsonRows[contracts.Attempt](m, "attempts") {
		if value := a.Observations[observation].Value; value != nil {
			sum += int(*value)
		}
	}
	return sum
}

// expectOnce checks that the log holds each byte of the history once, and nothing else.
func (m *machine) expectOnce(h history) {
	m.t.Helper()
	if v := jsonRows[query.LogVerification](m, "verify")[0]; v.Bytes != h.bytes || v.Sources != len(h.files) {
		m.t.Errorf("the log has %d bytes of %d sources, want %d of %d", v.Bytes, v.Sources, h.bytes, len(h.files))
	}
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		data, err := os.ReadFile(source.Path)
		check(m.t, err)
		if source.SHA256 != digestOf(data) || source.Generation != 1 {
			m.t.Errorf("%s is stored as generation %d with other bytes", source.Path, source.Generation)
		}
	}
	if calls := m.total(contracts.ToolCalls); calls != h.calls {
		m.t.Errorf("there are %d calls, want %d", calls, h.calls)
	}
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
