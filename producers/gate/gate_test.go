package gate

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

// testContract has one check, which runs check.sh and then prints its evidence.
const testContract = `{
	"schemaVersion": 1, "project": "sample", "root": "..",
	"contract": {"intent": "Greet.", "outcomes": [{"id": "greets", "statement": "It greets.", "checks": ["unit"]}]},
	"checks": [{
		"id": "unit", "category": "logic", "evidence": "structured",
		"command": "sh check.sh && echo '{\"status\":\"passed\",\"criteria\":[\"greets\"]}'"
	}],
	"tracking": {"required": false, "target": "tracker", "reason": "None."}
}`

// TestRuns plays the cases of testdata/runs.txtar, which describes their notation.
func TestRuns(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and a POSIX shell")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	cases, err := txtar.ParseFile("testdata/runs.txtar")
	logtest.Check(t, err)
	for _, c := range cases.Files {
		t.Run(c.Name, func(t *testing.T) {
			f := newFixture(t)
			for line := range strings.Lines(string(c.Data)) {
				f.play(strings.TrimSpace(line))
			}
		})
	}
}

// fixture is a gate in a repository of its own, with a real log. It answers the gate's queries in place of the view.
type fixture struct {
	t    *testing.T
	dir  string
	gate *Gate
	// meanwhile is a line to play between the next query's reading of the log and its answer.
	meanwhile atomic.Pointer[string]
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	logtest.Check(t, os.Mkdir(filepath.Join(f.dir, gateFolder), 0o700))
	logtest.Check(t, os.WriteFile(filepath.Join(f.dir, ContractFile), []byte(testContract), 0o600))
	f.shell("git init -q; echo true >check.sh; echo hello >greeting; git add --all; git -c user.name=t -c user.email=t@localhost commit -qm first")
	site, err := Find(t.Context(), f.dir, "")
	logtest.Check(t, err)
	server := logtest.Start(t)
	f.gate, err = Open(site, server.Log())
	logtest.Check(t, err)

	service := streams.NewService(server.Answers())
	logtest.Check(t, streams.Handle(service, query.GateRun, f.answerQuery))
	logtest.Check(t, streams.Handle(service, query.LatestGateRun, f.answerQuery))
	logtest.Check(t, service.Open())
	t.Cleanup(service.Close)
	return f
}

// answerQuery gives the run with an id, or for the gate's key its latest run.
func (f *fixture) answerQuery(ctx context.Context, id string, rows streams.Rows[*verification.Run]) error {
	runs, err := f.replay(ctx)
	if err != nil {
		return err
	}
	if line := f.meanwhile.Swap(nil); line != nil {
		f.play(*line)
	}
	for _, run := range slices.Backward(runs) {
		if run.ID == id || run.Gate == id {
			return rows.Add(run)
		}
	}
	return nil
}

// replay returns the runs that the gate's facts lead to, oldest first. It fails if a fact is not a legal step.
func (f *fixture) replay(ctx context.Context) (runs []*verification.Run, _ error) {
	var previous uint64
	for m, err := range f.gate.log.Facts(ctx, verification.Fact, f.gate.Key, 0) {
		if err != nil {
			return nil, err
		}
		step, _ := streams.Fact(m, verification.Fact)
		if i := slices.IndexFunc(runs, func(run *verification.Run) bool { return run.Concerns(&step) }); i >= 0 {
			if err := runs[i].Apply(&step); err != nil {
				return nil, err
			}
		}
		if step.Plan != nil {
			run, err := verification.Open(&step, f.gate.Key, previous)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
		previous = m.Position
	}
	return runs, nil
}

func (f *fixture) shell(script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Errorf("%s: %v: %s", script, err, out)
	}
}

// play runs one line of a case. It may be called from a query's goroutine, so it must not call Fatal.
func (f *fixture) play(line string) {
	verb, rest, _ := strings.Cut(line, " ")
	switch verb {
	case "", "#":
	case "$":
		f.shell(rest)
	case "meanwhile":
		f.meanwhile.Store(&rest)
	case "log":
		if got := f.history(); got != rest {
			f.t.Errorf("the log has %s\nwant %s", got, rest)
		}
	default:
		command, want, _ := strings.Cut(line, " => ")
		run, err := f.command(command)
		got := describeResult(run, err)
		wantState, wantText, _ := strings.Cut(want, ": ")
		if !strings.HasPrefix(got, wantState+": ") || !strings.Contains(got, wantText) {
			f.t.Errorf("%s\ngot %s", line, got)
		}
	}
}

func (f *fixture) command(command string) (*verification.Run, error) {
	ctx, g, words := f.t.Context(), f.gate, strings.Fields(command)
	by := verification.Human
	if _, actor, ok := strings.Cut(command, " by "); ok {
		by = verification.Actor(actor)
	}
	answer := Answer{Yes: !slices.Contains(words, "no"), By: by}
	switch words[0] {
	case "plan", "prepare":
		return g.Plan(ctx, PlanOptions{Approved: words[0] == "plan", By: by, AllowDirty: slices.Contains(words, "dirty")})
	case "start":
		return g.Start(ctx)
	case "verify":
		return g.Verify(ctx, func(verification.CheckResult) {})
	case "status":
		return g.Status(ctx, "")
	case "approve":
		return g.Approve(ctx, answer)
	case "authorize":
		return g.Authorize(ctx, answer)
	case "cancel":
		return g.Cancel(ctx, answer)
	case "retry":
		return g.Retry(ctx)
	}
	return nil, fmt.Errorf("the case has the unknown command %q", command)
}

// describeResult returns "STATE: reason" for a command that succeeded, and "STATE error: message" for one that failed.
func describeResult(run *verification.Run, err error) string {
	state, reason := verification.Clarifying, ""
	if run != nil {
		state, reason = run.State, run.Last().Reason
	}
	if err != nil {
		return fmt.Sprintf("%s error: %v", state, err)
	}
	return fmt.Sprintf("%s: %s", state, reason)
}

// history returns the states that each run has been in, according to the log.
func (f *fixture) history() string {
	runs, err := f.replay(f.t.Context())
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, run := range runs {
		var states []string
		for _, transition := range run.History {
			states = append(states, string(transition.To))
		}
		if !run.ContractApproved {
			states = append(states, "(unapproved)")
		}
		all = append(all, strings.Join(states, " "))
	}
	return strings.Join(all, " | ")
}
