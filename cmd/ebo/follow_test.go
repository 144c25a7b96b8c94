package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func (m *machine) awaitCalls(want int) {
	m.t.Helper()
	m.eventually("the calls are counted", func() bool { return m.total(contracts.ToolCalls) == want })
}

func TestFollowingSurvivesANodeRestart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	lines := linesOf(transcript("live", 4, 10))
	m.appendFile("runs/a.jsonl", bytes.Join(lines[:3], nil))
	follower := m.start(m.command("import", "--follow", "--json", "--label", "team=core", "runs", "later"), "following")
	for i, disrupt := range []func(){func() {}, func() { m.run("stop") }, func() { check(t, m.node().Kill()) }} {
		m.awaitCalls(i + 1)
		disrupt()
		m.appendFile("runs/a.jsonl", bytes.Join(lines[3+2*i:5+2*i], nil))
	}
	m.awaitCalls(4)
	m.appendFile("later/b.jsonl", append(transcript("later", 1, 10), "no JSON\n"...))
	follower.awaitStderr("b.jsonl:4", 1)
	if code := follower.end(os.Interrupt); code != 0 {
		t.Errorf("Ctrl-C gave exit %d", code)
	}
	var last importing.Result
	for line := range strings.Lines(follower.stdout.String()) {
		check(t, json.Unmarshal([]byte(line), &last))
	}
	if last.Malformed.N != 1 || len(m.ids("attempts", "--where", "team=core")) != 2 {
		t.Errorf("it printed %s", &follower.stdout)
	}
	h := history{files: []string{"runs/a.jsonl", "later/b.jsonl"}, calls: 5}
	for _, name := range h.files {
		h.bytes += int64(len(m.read(filepath.Join(m.dir, name))))
	}
	m.expectOnce(h)
}

func TestAServingNodeKeepsWhatAHarnessDeletes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	serve := m.start(m.command("serve", "--follow"), "following")
	text := transcript("kept", 3, 10)
	m.appendFile("home/.claude/projects/-home-dev-shop/kept.jsonl", text)
	m.awaitCalls(3)
	check(t, os.RemoveAll(filepath.Join(m.dir, "home", ".claude")))
	m.appendFile("home/.claude/projects/-home-dev-shop/next.jsonl", transcript("next", 1, 10))
	m.awaitCalls(4)
	if code := serve.end(syscall.SIGTERM); code != 0 {
		t.Errorf("SIGTERM gave exit %d", code)
	}
	if source := jsonRows[contracts.Event](m, "events", "kept")[0].Cite.Source; m.run("native", source) != string(text) {
		t.Error("the deleted session comes back changed")
	}
}

// BenchmarkLatency measures from the write of a line to a followed file until a NATS
// subscriber has its event. The session has so many earlier calls, and lines come
// at a busy agent's pace.
func BenchmarkLatency(b *testing.B) {
	const pace, target = 50 * time.Millisecond, 100 * time.Millisecond
	for _, c := range []struct {
		name  string
		calls int
	}{{"new session", 0}, {"1000 calls", 1000}, {"10000 calls", 10_000}} {
		b.Run(c.name, func(b *testing.B) {
			m := newMachine(b)
			lines := linesOf(transcript("live", c.calls+5000, 2000))
			m.appendFile("runs/live.jsonl", bytes.Join(lines[:1+2*c.calls], nil))
			m.run("import", "runs")
			m.start(m.command("import", "--follow", "runs"), "following")
			conn := m.connect(streams.Analyst)
			sub, err := conn.SubscribeSync("ebo.event.*.*.tool")
			check(b, err)
			check(b, conn.Flush())
			var took []time.Duration
			for b.Loop() {
				time.Sleep(pace)
				began := time.Now()
				m.appendFile("runs/live.jsonl", lines[1+2*c.calls+len(took)])
				_, err := sub.NextMsg(time.Minute)
				check(b, err)
				took = append(took, time.Since(began))
			}
			slices.Sort(took)
			median := took[len(took)/2]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median.Seconds()*1000, "median-ms")
			b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
			if median > target {
				b.Errorf("the median is %v, and should be under %v", median, target)
			}
		})
	}
}
