package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func TestEightImportersAtOnceStoreEachByteOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.raceImporters(m.writeHistory(sized(16, 32)))
}

func TestEightImportersOfBatchesStoreEachByteOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.raceImporters(m.writeTinyHistory(480))
}

// raceImporters imports a history with eight importers, whose shares overlap.
func (m *machine) raceImporters(h history) {
	t, step := m.t, len(h.files)/16
	var importers sync.WaitGroup
	added := make([]int64, 8)
	// There is no node yet, so they race to start one too.
	for i := range added {
		importers.Go(func() {
			stdout, stderr, code := m.try(append([]string{"import", "--json"}, h.files[step*i:step*(9+i)]...)...)
			var imported importing.Result
			if code != 0 || json.Unmarshal([]byte(stdout), &imported) != nil {
				t.Errorf("importer %d: exit %d: %s", i, code, stderr)
			}
			added[i] = imported.Bytes
		})
	}
	importers.Wait()
	m.expectOnce(h)
	unclaimed := h.bytes
	for _, n := range added {
		unclaimed -= n
	}
	if unclaimed != 0 {
		t.Errorf("the importers say that they added %v of %d bytes", added, h.bytes)
	}
}

func TestKillsAtRandomPointsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.killImports(m.writeHistory(sized(48, 96)))
}

func TestKillsDuringBatchesLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.killImports(m.writeTinyHistory(sized(1000, 2000)))
	if !bytes.Contains(m.logBytes(), []byte("Nats-Batch-Commit")) {
		t.Error("no message came in a batch")
	}
}

func (m *machine) logBytes() (all []byte) {
	paths, _ := filepath.Glob(filepath.Join(m.data, "log/jetstream/*/streams/EBO_LOG/msgs/*.blk"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(m.t, err)
		all = append(all, data...)
	}
	return all
}

// killImports imports a history, and kills the node and the importer in turn.
func (m *machine) killImports(h history) {
	t, random, interrupted := m.t, rand.New(rand.NewPCG(1, 2)), 0
	for round := range 8 {
		node := m.node()
		log, err := streams.Open(t.Context(), m.connect(streams.Publisher))
		check(t, err)
		importer, ended := m.command("import", h.dir), make(chan error, 1)
		before, err := log.State(t.Context())
		check(t, err)
		check(t, importer.Start())
		go func() { ended <- importer.Wait() }()
		// The point is a position in the log, so that it falls inside the import on any machine.
		at, state := before.Position+1+random.Uint64N(uint64(min(len(h.files)/8, 100))), before
		for ; state.Position < at && len(ended) == 0; time.Sleep(200 * time.Microsecond) {
			state, err = log.State(t.Context())
			check(t, err)
		}
		_ = []*os.Process{node, importer.Process}[round%2].Kill()
		if <-ended != nil {
			interrupted++
		}
		if v := jsonRows[query.LogVerification](m, "verify")[0]; v.Messages < state.Messages {
			t.Fatalf("round %d: the log had %d messages, and has %d", round, state.Messages, v.Messages)
		}
	}
	if interrupted < 3 {
		t.Errorf("only %d imports were interrupted", interrupted)
	}
	m.run("import", h.dir)
	m.expectOnce(h)
	m.run("replay", "--check")
}

var logDamage = map[string]func([]byte) []byte{
	"a flipped bit": func(block []byte) []byte { block[len(block)/2] ^= 1; return block },
	"a lost end":    func(block []byte) []byte { return block[:len(block)/2] },
}

func TestADamagedLogIsAnErrorAndNeverANumber(t *testing.T) {
	t.Parallel()
	for name, damage := range logDamage {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.run("import", m.writeHistory(8).dir)
			m.run("stop")
			m.rewrite("log/jetstream/*/streams/EBO_LOG/msgs/1.blk", damage)
			check(t, os.RemoveAll(filepath.Join(m.data, "views")))
			for _, command := range []string{"report", "attempts", "verify", "replay", "status"} {
				stdout, stderr, code := m.try(command)
				if code != 1 || !strings.Contains(stderr, "the log is damaged") || stdout != "" && command != "verify" && command != "status" {
					t.Errorf("%s: exit %d: %s%s", command, code, stdout, stderr)
				}
			}
		})
	}
}

func TestADamagedViewIsRebuilt(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.writeHistory(8).dir)
	want := m.answers()
	for _, files := range []string{"views/*/*.sst", "views/*/MANIFEST-*"} {
		for _, damage := range logDamage {
			m.run("stop")
			m.rewrite(files, damage)
			// A read that meets the damage fails, and says to run it again.
			m.eventually("the views answer", func() bool {
				_, stderr, code := m.try("replay", "--check")
				if code != 0 && !strings.Contains(stderr, "a view is unusable") {
					t.Fatalf("%s: %s", files, stderr)
				}
				return code == 0
			})
			m.expectAnswers(want)
		}
	}
}

func TestAFullDiskIsNamedAndCostsNothingThatWasStored(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	check(t, os.Mkdir(m.data, 0o700))
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", m.data).CombinedOutput(); err != nil {
		t.Skipf("needs the right to mount a small file system: %v: %s", err, said)
	}
	t.Cleanup(func() {
		stopNodes(m.dir)
		check(t, exec.Command("umount", "--lazy", m.data).Run())
	})
	h := m.writeHistory(80)
	if stdout, stderr, code := m.try("import", h.dir); code != 1 || !strings.Contains(stderr, "disk is full") {
		t.Fatalf("exit %d: %s%s", code, stdout, stderr)
	}
	check(t, exec.Command("mount", "-o", "remount,size=200m", m.data).Run())
	m.run("import", h.dir)
	m.expectOnce(h)
	if requests := m.total(contracts.ModelRequests); requests != h.calls {
		t.Errorf("there are %d requests, want %d", requests, h.calls)
	}
}

// rewrite changes the data folder's files that match a pattern.
func (m *machine) rewrite(pattern string, change func([]byte) []byte) {
	m.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(m.data, pattern))
	if len(paths) == 0 {
		m.t.Fatalf("no file matches %s", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(m.t, err)
		check(m.t, os.WriteFile(path, change(data), 0o600))
	}
}
