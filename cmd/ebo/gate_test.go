package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/streams"
)

// commitGreeter is a script that makes a repository of a greeter and a contract, in the folder $1.
const commitGreeter = `mkdir -p "$1/.codex" && cd "$1" && cp "$2" .codex/ && echo 'echo hello' >greet.sh &&
git init -q && git add .codex greet.sh && git -c user.name=t -c user.email=t@localhost commit -q -m first`

func greeterArgs(dir string) []string {
	return []string{"-c", commitGreeter, "sh", dir, native("../gate/verification.json")}
}

// greeter FOLDER makes a repository with a program and its contract.
func greeter(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", greeterArgs(args[0])...))
}

// replace FILE OLD NEW changes the first such text in a file, which must have it.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
}

// gateMachine is a machine whose commands run in the greeter's repository.
type gateMachine struct{ *machine }

// newGateMachine makes the contract's first check start by running the given command.
func newGateMachine(t testing.TB, first string) gateMachine {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and a POSIX shell")
	}
	m := newMachine(t)
	out, err := m.program("sh", greeterArgs("repo")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	m.dir = filepath.Join(m.dir, "repo")
	contract := string(m.read(filepath.Join(m.dir, gate.ContractFile)))
	m.write(gate.ContractFile, []byte(strings.NewReplacer("sh -n", first+"; sh -n", `"timeoutMs": 10000`, `"timeoutMs": 60000`).Replace(contract)))
	return gateMachine{m}
}

func (g gateMachine) begin() {
	g.run("gate", "plan", "approved", "--by", "human")
	g.run("gate", "start")
}

func (g gateMachine) latest() verification.Run {
	g.t.Helper()
	return jsonRows[verification.Run](g.machine, "gate", "status")[0]
}

func (g gateMachine) expect(state verification.State, reason string) verification.Run {
	g.t.Helper()
	run := g.latest()
	if run.State != state || !strings.Contains(run.Last().Reason, reason) {
		g.t.Fatalf("the run is %s (%s), want %s (%s)", run.State, run.Last().Reason, state, reason)
	}
	return run
}

// lines returns the lines of a file beside the repository.
func (g gateMachine) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(g.dir, "..", name))
	return strings.Fields(string(text))
}

// race runs four of some commands at once, and returns the one that succeeded.
func (g gateMachine) race(commands ...string) string {
	g.t.Helper()
	var (
		all     sync.WaitGroup
		mu      sync.Mutex
		winners []string
	)
	for _, command := range slices.Repeat(commands, 4/len(commands)) {
		all.Go(func() {
			_, stderr, code := g.try(strings.Fields("gate " + command)...)
			mu.Lock()
			defer mu.Unlock()
			if code == 0 {
				winners = append(winners, command)
			} else if !strings.Contains(stderr, "ebo: cannot ") {
				g.t.Errorf("%s lost for another reason: %s", command, stderr)
			}
		})
	}
	all.Wait()
	if len(winners) != 1 {
		g.t.Fatalf("of %q, these won: %q", commands, winners)
	}
	return winners[0]
}

func TestOnlyOneCommandWinsATransition(t *testing.T) {
	t.Parallel()
	g := newGateMachine(t, "echo ran >>../checks")
	g.race("plan approved --by human", "plan prepared --by ci")
	g.race("start")
	g.race("cancel --by human --reason none")
	g.race("retry")
	g.race("run")
	id := g.expect(verification.AwaitingApproval, "").ID
	if ran := g.lines("checks"); len(ran) != 1 {
		t.Errorf("the check ran %d times", len(ran))
	}
	want := verification.Complete
	if strings.Contains(g.race("approve "+id+" --by human", "approve "+id+" rejected --by human"), "rejected") {
		want = verification.Blocked
	}
	g.expect(want, "a person")
	if audit := jsonRows[gate.Audit](g.machine, "gate", "audit")[0]; audit.Checked != 7 {
		t.Errorf("seven transitions made %d facts", audit.Checked)
	}
}

func TestChecksThatDoNotEnd(t *testing.T) {
	t.Parallel()
	g := newGateMachine(t, "echo began >>../checks; while [ ! -e ../go-on ]; do sleep 0.05; done")
	g.begin()
	checking := func() *process {
		before := len(g.lines("checks"))
		r := g.start(g.command("gate", "run"), "")
		g.eventually("the check begins", func() bool { return len(g.lines("checks")) > before })
		g.expect(verification.Verifying, "")
		return r
	}
	fails := func(r *process, says string) {
		t.Helper()
		if err := r.Wait(); err == nil || !strings.Contains(r.stderr.String(), says) {
			t.Errorf("want a failure with %q, got %v: %s", says, err, &r.stderr)
		}
		g.run("gate", "retry")
	}

	r := checking()
	g.expectFailure("is VERIFYING", "gate", "run")
	g.expectFailure("is VERIFYING", "gate", "approve", g.latest().ID, "--by", "human")
	g.run("gate", "cancel", "--by", "human", "--reason", "enough")
	fails(r, "is CANCELLED (enough)")

	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		checking().end(signal)
		g.expect(verification.Blocked, "the checks were interrupted")
		g.run("gate", "retry")
	}

	r = checking()
	g.write("greet.sh", []byte("echo hello again\n"))
	g.write("../go-on", nil)
	fails(r, "is STALE (the source changed (greet.sh) during the checks")
}

// Any publisher can append to a gate's subject.
func TestFactsThatTheGateDidNotMake(t *testing.T) {
	t.Parallel()
	g := newGateMachine(t, "true")
	conn := g.connect(streams.Publisher)
	log, err := streams.Open(t.Context(), conn)
	check(t, err)

	g.begin()
	g.run("gate", "run")
	run := g.latest()
	step := verification.Step{Run: run.ID, Decision: new(run.DecisionOf(true))}
	step.From, step.To, step.By = run.State, verification.Complete, verification.CI
	check(t, streams.Append(t.Context(), log, verification.Fact, run.Gate, step))
	g.expectFailure("is no legal step: only a person", "gate", "status")
	g.expectFailure("cannot be trusted", "gate", "approve", run.ID, "--by", "human")

	g.run("gate", "cancel", "--by", "human", "--reason", "tampered")
	g.run("gate", "retry")
	g.run("gate", "run")
	run = g.expect(verification.AwaitingApproval, "")
	step.Run, step.By = run.ID, verification.Human
	unchained, err := streams.Encode(map[string]any{"data": step})
	check(t, err)
	_, err = conn.RequestWithContext(t.Context(), contracts.FactSubject(verification.Fact, run.Gate), unchained)
	check(t, err)
	g.expectFailure("does not continue the hash chain", "gate", "status")
	g.expectFailure("does not continue the hash chain", "gate", "audit")
	if listed := g.run("gate", "runs"); strings.Contains(listed, string(verification.Complete)) {
		t.Errorf("a run counts as complete:\n%s", listed)
	}
}

// Anyone with a key can sign anything, so a bundle's contents are checked too.
func TestABundleThatWasSealedAgain(t *testing.T) {
	t.Parallel()
	g := newGateMachine(t, "true")
	g.begin()
	g.run("gate", "run")
	g.run("gate", "approve", g.latest().ID, "--by", "human")
	g.run("keys", "generate", "k")
	g.run("gate", "export", "--out", "../made", "--key-id", "k", "--class", "internal")
	made, err := seal.Open(filepath.Join(g.dir, "..", "made"))
	check(t, err)
	defer made.Close()
	for _, c := range []struct{ file, pattern, text, says string }{
		{"facts.jsonl", `.*"to":"COMPLETE".*\n`, "", "do not end in a complete run"},
		{"facts.jsonl", `.*"to":"VERIFYING".*\n`, "", "fact 3: a run that is IMPLEMENTING cannot become"},
		{"facts.jsonl", "grep -q hello", "grep -q olleh", "fact 1: it does not have its hash"},
		{"run.json", "greeter", "other", "not the run that the facts give"},
		{"checks/2/stdout.txt", "passed", "failed", "not what the check gave"},
		{"", "", "", "a public bundle has no checks/"},
	} {
		policy := seal.DefaultPolicy()
		policy.Class = contracts.ShareInternal
		if c.file == "" {
			policy.Class = contracts.SharePublic
		}
		w, err := seal.Create(seal.Options{Out: t.TempDir(), Kind: gate.BundleKind, Policy: policy})
		check(t, err)
		for _, f := range made.Files {
			data, err := fs.ReadFile(made, f.Path)
			check(t, err)
			if f.Path == c.file {
				data = regexp.MustCompile(c.pattern).ReplaceAll(data, []byte(c.text))
			}
			check(t, w.WriteText(f.Path, string(data)))
		}
		sealed, err := w.Finish()
		check(t, err)
		g.expectFailure(c.says, "verify", sealed.Out)
	}
}
