package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// answers returns all that the views say.
func (m *machine) answers() (all []string) {
	for _, command := range []string{"attempts", "events", "assertions", "sources", "report --by day,model", "report --by tool"} {
		all = append(all, strings.Split(m.run(append(strings.Fields(command), "--json")...), "\n")...)
	}
	return all
}

func (m *machine) expectAnswers(want []string) {
	m.t.Helper()
	if diff := gocmp.Diff(want, m.answers()); diff != "" {
		m.t.Fatal(diff)
	}
}

// fillLog gives the log generations, labels, a foreign source and a review.
func (m *machine) fillLog() {
	m.run("import", native("claude"), m.write("rewritten.jsonl", transcript("before", 2, 10)), "--label", "team=core")
	m.run("import", m.write("rewritten.jsonl", transcript("after", 100, 8000)))
	lines := linesOf(transcript("foreign", 1, 10))
	conn := m.connect(streams.Publisher)
	for _, line := range append(lines, lines[2]) {
		_, err := conn.Request("ebo.native.claude.ci.job", line, time.Minute)
		check(m.t, err)
	}
	m.run("import", filepath.Join(native(""), "..", "..", "cmd", "internal", "demo", "samples"))
	m.run("review", "add", m.ids("assertions")[0], "--decision", "rejected", "--reviewer", "first")
}

func TestABackupRestoresTheSameAnswersOrNothing(t *testing.T) {
	t.Parallel()
	m, restored := newMachine(t), newMachine(t)
	m.fillLog()
	backup := filepath.Join(m.dir, "backup")
	m.run("log", "backup", backup)
	whole := m.read(backup)
	for _, at := range []int{60, len(whole) / 2, len(whole) - 10} {
		changed := bytes.Clone(whole)
		changed[at] ^= 1
		restored.expectFailure("changed: ", "log", "restore", restored.write("changed", changed))
		restored.expectFailure("short: ", "log", "restore", restored.write("short", whole[:at]))
	}
	restored.run("status")
	restored.run("log", "restore", backup)
	restored.expectAnswers(m.answers())
	restored.run("verify")
	if imported := jsonRows[importing.Result](restored, "import", native("claude"))[0]; imported.Sources != 0 {
		t.Errorf("after a restore, an import stores %d sources again", imported.Sources)
	}
	restored.expectFailure("not empty", "log", "restore", backup)
	restored.expectAnswers(m.answers())
}

func TestAPushAddsOnlyWhatTheOtherLogLacks(t *testing.T) {
	t.Parallel()
	laptop, team := newMachine(t), newMachine(t)
	to := strings.TrimSpace(team.run("url", "--role", "publisher"))
	push := func() streams.CopyResult { return jsonRows[streams.CopyResult](laptop, "log", "push", "--to", to)[0] }
	// The team has had the start of this file directly, which ends inside one of the laptop's messages.
	text := transcript("both", 100, 8000)
	laptop.run("import", laptop.write("both.jsonl", text[:len(text)/3]), "--server", to)
	laptop.run("import", laptop.write("both.jsonl", text[:len(text)-100]))
	laptop.fillLog()
	push()
	laptop.run("import", laptop.write("both.jsonl", text))
	laptop.run("review", "add", laptop.ids("assertions")[0], "--decision", "confirmed", "--reviewer", "second")
	if copied := push(); copied.Bytes != 100 || copied.Facts != 1 {
		t.Errorf("the second push added %+v", copied)
	}
	// A restored log has no mark of how far it was pushed, and still adds nothing.
	laptop.run("log", "backup", "backup")
	laptop.run("log", "restore", "backup", "--data", "restored")
	if copied := jsonRows[streams.CopyResult](laptop, "log", "push", "--to", to, "--data", "restored")[0]; copied.Bytes != 0 || copied.Facts != 0 || push().Messages != 0 {
		t.Errorf("a repeat added %+v", copied)
	}
	team.expectAnswers(laptop.answers())
	if ours, theirs := jsonRows[query.LogVerification](laptop, "verify")[0], jsonRows[query.LogVerification](team, "verify")[0]; ours.Bytes != theirs.Bytes {
		t.Errorf("the team has %d bytes of %d", theirs.Bytes, ours.Bytes)
	}
	team.run("log", "forget", "both", "--yes")
	laptop.run("import", laptop.write("both.jsonl", transcript("both", 101, 8000)))
	if copied := push(); copied.Messages != 0 || len(copied.LeftOut) != 0 {
		t.Errorf("what the team erased was pushed again: %+v", copied)
	}
}

func TestARepairOrABackupRecoversADamagedLog(t *testing.T) {
	t.Parallel()
	for name, damage := range logDamage {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			h := m.writeHistory(16)
			m.run("import", h.dir)
			if repaired := jsonRows[node.RepairResult](m, "log", "repair")[0]; len(repaired.Lost) != 0 {
				t.Fatalf("an intact log was repaired: %+v", repaired)
			}
			m.run("stop")
			m.rewrite("log/jetstream/*/streams/EBO_LOG/msgs/1.blk", damage)
			if stdout, _, code := m.try("verify"); code != 1 || !strings.Contains(stdout, ".jsonl: ") {
				t.Fatalf("exit %d, and no file is named: %s", code, stdout)
			}
			if _, stderr, code := m.try("log", "backup", "backup"); code != 0 || !strings.Contains(stderr, "the log is damaged") {
				t.Errorf("the backup: exit %d: %s", code, stderr)
			}
			if restored := jsonRows[streams.CopyResult](m, "log", "restore", "backup", "--data", "restored")[0]; restored.Bytes != h.bytes {
				t.Errorf("the backup has %d of %d bytes", restored.Bytes, h.bytes)
			}
			if kept := jsonRows[node.RepairResult](m, "log", "repair")[0]; !kept.Recovered || kept.Bytes != h.bytes {
				t.Errorf("%d of %d bytes were kept", kept.Bytes, h.bytes)
			}
			m.expectOnce(h)
			if v := jsonRows[query.LogVerification](m, "verify")[0]; len(v.Repairs) != 1 || len(v.Repairs[0].Lost) == 0 {
				t.Errorf("the repair is not on record: %+v", v)
			}
		})
	}
}

func TestWhatCannotBeRecoveredIsNamedAndTheRestIsKept(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	// Each file is stored in three messages, and loses the second. One is deleted, so that no import has its end.
	for calls := 1; calls <= 3; calls++ {
		for _, session := range []string{"stays", "goes"} {
			m.run("import", m.write(session+".jsonl", bytes.Join(linesOf(transcript(session, 3, 10))[:2*calls+1], nil)))
		}
	}
	m.run("log", "backup", "earlier")
	m.run("stop")
	check(t, errors.Join(os.Remove(filepath.Join(m.dir, "goes.jsonl")), os.RemoveAll(filepath.Join(m.data, "log", "parity"))))
	m.rewrite(firstBlock, func(block []byte) []byte {
		starts := recordStarts(block)
		for _, start := range starts[len(starts)-4 : len(starts)-2] {
			copy(block[start+100:], "overwritten")
		}
		return block
	})
	m.expectFailure("was not replaced", "log", "backup", "earlier")
	m.expectFailure("has all that is intact", "log", "backup", "backup")
	m.run("log", "restore", "backup", "--data", "restored")
	if kept := jsonRows[node.RepairResult](m, "log", "repair")[0]; kept.Recovered || len(kept.Gaps) != 1 || len(kept.LeftOut) != 1 {
		t.Errorf("got %+v", kept)
	}
	m.run("import", "stays.jsonl")
	if calls := m.total(contracts.ToolCalls); calls != 5 {
		t.Errorf("there are %d calls, want all but the lost one of six", calls)
	}
	m.run("verify")
	m.run("verify", "--data", "restored")
}

func TestAForgottenAttemptLeavesNoByteAndDoesNotComeBack(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const secret = "the combination is seven-kilo-mango"
	leaky := func(calls int) []byte {
		return bytes.Replace(transcript("leaky", calls, 8000), []byte("Look around."), []byte(secret), 1)
	}
	h := m.writeHistory(3)
	m.run("import", h.dir, m.write("runs/leaky.jsonl", leaky(100)), m.write("runs/copy.jsonl", leaky(2)), m.write("runs/reused.jsonl", leaky(1)))
	m.run("import", m.write("runs/reused.jsonl", transcript("harmless", 1, 10)))
	m.run("replay")
	m.run("stop")
	if holders := m.filesContaining(secret); !strings.Contains(holders, "log/") || !strings.Contains(holders, "views/") {
		t.Fatalf("before the erasure, the search for the secret finds only %q", holders)
	}
	m.expectFailure("--yes", "log", "forget", "leaky")
	m.expectFailure("this role may not", "log", "forget", "leaky", "--yes", "--server", strings.TrimSpace(m.run("url", "--role", "publisher")))
	if gone := m.forget("leaky"); len(gone.Sources) != 3 || len(gone.Sharing) != 0 {
		t.Errorf("got %+v", gone)
	}
	m.expectGone(secret, []string{"status"}, []string{"import", "runs", m.write("runs/later.jsonl", leaky(3))}, []string{"replay", "--check"}, []string{"stop"})
	if calls := m.total(contracts.ToolCalls); calls != h.calls+1 {
		t.Errorf("there are %d calls, want the %d of the other sessions", calls, h.calls+1)
	}
	if v := jsonRows[query.LogVerification](m, "verify")[0]; len(v.Erasures) != 1 {
		t.Errorf("the erasure is not listed: %+v", v)
	}
	m.run("log", "backup", "backup")
	m.run("log", "restore", "backup", "--data", "restored")
	if imported := jsonRows[importing.Result](m, "import", "runs", "--data", "restored")[0]; imported.Sources != 0 || len(imported.Skipped) != 3 {
		t.Errorf("after a restore, the import gives %+v", imported)
	}
}

// filesContaining lists the data folder's files that hold a text. The compression
// of both log and views keeps the first occurrence of a text in a block nearly as it is.
func (m *machine) filesContaining(text string) (names string) {
	part := []byte(text[len(text)-len("kilo-mango"):])
	check(m.t, filepath.WalkDir(m.data, func(path string, entry fs.DirEntry, err error) error {
		data, unreadable := os.ReadFile(path)
		if err != nil || unreadable != nil || entry.IsDir() {
			return nil
		}
		if bytes.Contains(data, part) {
			names += filepath.ToSlash(path) + " "
		}
		return nil
	}))
	return names
}
