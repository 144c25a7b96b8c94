package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/client"
	"github.com/ebo/ebo/producers/harness"
)

// This registers a later version of ebo, whose changed adapter makes it rebuild every view.
func init() {
	programs["ebo-next"] = func() {
		harness.All()[0].Harness().Version++
		main()
	}
}

// intFromEnv reads a number that 'task faults' sets.
func intFromEnv(t testing.TB, name string, usual int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(usual)))
	check(t, err)
	return n
}

// ackTracker publishes one session a record at a time, and knows which were acknowledged.
type ackTracker struct {
	m            *machine
	acknowledged []byte
	stop         func()
}

func (m *machine) startAckTracker(url string) *ackTracker {
	c, err := client.Connect(url)
	check(m.t, err)
	source, err := c.Source("claude", "test", "witness")
	check(m.t, err)
	ctx, cancel := context.WithCancel(m.t.Context())
	w, done := &ackTracker{m: m}, make(chan struct{})
	w.stop = sync.OnceFunc(func() { cancel(); <-done; c.Close() })
	m.t.Cleanup(w.stop)
	go func() {
		defer close(done)
		for _, line := range linesOf(transcript("witness", 20_000, 10)) {
			time.Sleep(20 * time.Millisecond)
			if ctx.Err() != nil {
				return
			}
			if err := cmp.Or(source.Add(m.t.Context(), line), source.Flush(m.t.Context())); err != nil {
				m.t.Errorf("the witness: %v", err)
				return
			}
			w.acknowledged = append(w.acknowledged, line...)
		}
	}()
	return w
}

// expectStored stops publishing, and compares what was acknowledged with the log.
func (w *ackTracker) expectStored() {
	w.m.t.Helper()
	w.m.run("status") // its last record may wait for a node
	w.stop()
	stored := w.m.run("native", contracts.SourceID("ebo.native.claude.test.witness"))
	if stored != string(w.acknowledged) || stored == "" {
		w.m.t.Errorf("%d bytes were acknowledged, and the log has %d, or others", len(w.acknowledged), len(stored))
	}
}

// expectFiles compares each file of a history with the log.
func (m *machine) expectFiles(h history) {
	m.t.Helper()
	compared := 0
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		if strings.HasPrefix(source.Path, h.dir) {
			compared++
			if source.Generation != 1 || source.SHA256 != digestOf(m.read(source.Path)) {
				m.t.Errorf("%s is stored as generation %d with other bytes", source.Path, source.Generation)
			}
		}
	}
	if compared != len(h.files) {
		m.t.Errorf("the log has %d of %d files", compared, len(h.files))
	}
	m.run("verify")
	m.run("replay", "--check")
}

// The files grow in each round, so that there is always something to interrupt.
func TestKillsDuringImportsAndReplaysLoseNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	for _, clustered := range []bool{false, true} {
		t.Run(fmt.Sprint("cluster ", clustered), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			seed := intFromEnv(t, "EBO_TEST_SEED", 1)
			random, h, interrupted := rand.New(rand.NewPCG(uint64(seed), 0)), m.writeHistory(8), 0
			url, server := "", m.node
			if clustered {
				url = m.startSingleServer()
				var worker *process
				server = func() *os.Process {
					if worker == nil || errors.Is(worker.Process.Signal(syscall.Signal(0)), os.ErrProcessDone) {
						worker = m.startWorker("worker", "")
						m.eventually("the worker answers", func() bool { _, _, code := m.try("status"); return code == 0 })
					}
					return worker.Process
				}
			} else {
				url = strings.TrimSpace(m.run("url", "--role", "publisher"))
			}
			w, rounds := m.startAckTracker(url), intFromEnv(t, "EBO_TEST_KILLS", 12)/2
			for round := range rounds {
				for i, file := range h.files {
					m.appendFile(strings.TrimPrefix(file, m.dir), transcript(fmt.Sprint("round", round, "-", i), 1+random.IntN(8), 8000))
				}
				victims := []*os.Process{server()}
				work := m.start(m.command([][]string{{"import", h.dir}, {"import", h.dir}, {"replay"}}[random.IntN(3)]...), "")
				time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond))))
				victim := append(victims, work.Process)[random.IntN(3)/2]
				_ = victim.Kill()
				if clustered && victim != work.Process {
					// Its client would wait for another worker.
					_, _ = victim.Wait()
					_ = work.Process.Kill()
				}
				if work.Wait() != nil {
					interrupted++
				}
			}
			server()
			m.run("import", h.dir)
			w.expectStored()
			m.eventually("no replay is under way", func() bool { _, _, code := m.try("replay", "--check"); return code == 0 })
			m.expectFiles(h)
			t.Logf("seed %d: %d of %d commands were interrupted", seed, interrupted, rounds)
			if interrupted == 0 {
				t.Error("the kills met no work")
			}
		})
	}
}

// flakyProxy starts a proxy to the node, which closes each connection after cutEvery bytes and delays each packet.
func (m *machine) flakyProxy(role string, cutEvery int64, delay time.Duration) (through string, cuts *atomic.Int64) {
	address, err := url.Parse(strings.TrimSpace(m.run("url", "--role", role)))
	check(m.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(m.t, err)
	m.t.Cleanup(func() { _ = listener.Close() })
	target, cuts := address.Host, new(atomic.Int64)
	pass := func(to, from net.Conn) {
		defer func() { _, _ = to.Close(), from.Close() }()
		for sent, packet := int64(0), make([]byte, 32<<10); ; time.Sleep(delay) {
			n, err := from.Read(packet)
			sent += int64(n)
			if sent > cutEvery {
				cuts.Add(1)
				return
			}
			if _, unsent := to.Write(packet[:n]); err != nil || unsent != nil {
				return
			}
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", target); err == nil {
				go pass(far, near)
				go pass(near, far)
			}
		}
	}()
	address.Host = listener.Addr().String()
	return address.String(), cuts
}

func TestASlowConnectionThatIsCutStoresEachByteOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	h := m.writeHistory(24)
	through, cuts := m.flakyProxy("publisher", 1500<<10, 5*time.Millisecond)
	m.run("import", h.dir, "--server", through)
	m.expectOnce(h)
	if cuts.Load() == 0 {
		t.Error("the connection was never cut")
	}
}

func TestASubscriberThatNeverReadsHoldsUpNobody(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	address, err := url.Parse(strings.TrimSpace(m.run("url")))
	check(t, err)
	deaf, err := net.Dial("tcp", address.Host)
	check(t, err)
	defer func() { _ = deaf.Close() }()
	check(t, deaf.(*net.TCPConn).SetReadBuffer(4096))
	password, _ := address.User.Password()
	_, err = io.WriteString(deaf, `CONNECT {"user":"analyst","pass":"`+password+`","verbose":false}`+"\r\nSUB ebo.event.> 1\r\nSUB _INBOX.deaf 2\r\nPUB ebo.query.tail _INBOX.deaf 2\r\n{}\r\n")
	check(t, err)
	tail, h := m.tail(), m.writeHistory(4)
	m.run("import", h.dir, m.write("long.jsonl", transcript("long", 5000, 1000)))
	tail.expectIDs(m.ids("events"))
	m.expectFiles(h)
}

func TestAnUpgradeWhilePublishersGoOnKeepsEveryReview(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.fillLog()
	for _, id := range m.ids("assertions")[1:4] {
		m.run("review", "add", id, "--decision", "confirmed", "--reviewer", "first")
	}
	assertions, before := m.run("assertions", "--json"), jsonRows[query.NodeStatus](m, "status")[0]
	w := m.startAckTracker(strings.TrimSpace(m.run("url", "--role", "publisher")))
	m.eventually("the witness publishes", func() bool { _, _, code := m.try("show", "witness"); return code == 0 })
	m.ebo = "ebo-next"
	if after := jsonRows[query.NodeStatus](m, "status")[0]; after.PID == before.PID || after.Projectors[2].Version == before.Projectors[2].Version {
		t.Fatalf("nothing was upgraded: %+v", after)
	}
	if got := m.run("assertions", "--json"); got != assertions || strings.Count(got, `"review":"confirmed"`) != 3 {
		t.Errorf("the assertions were\n%s\nand are\n%s", assertions, got)
	}
	w.expectStored()
	m.run("replay", "--check")
}
