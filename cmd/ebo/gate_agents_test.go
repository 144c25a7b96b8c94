package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/guard"
	"github.com/ebo/ebo/streams"
)

func init() { programs["guarded-agent"] = guardedAgent }

// guardedAgent URL SESSION RUN makes two calls, each of which leaves a line in ../effects.
// The second then hangs, unless there is a file ../go-on.
func guardedAgent() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	policy, err := guard.NewRules(".", guard.Rule{ID: "all", Effect: guard.Allow, Tools: []string{"*"}, Reason: "It is a test."})
	must(err)
	recorder, err := guard.Connect(ctx, os.Args[1])
	must(err)
	session, err := recorder.Open(ctx, guard.Options{
		Agent: guard.Agent{ID: "test"}, Name: os.Args[2], Run: os.Args[3], Policy: policy,
		Runtime: guard.Processes{Timeout: time.Minute, Tools: map[string]guard.Program{
			"quick": {Path: "sh", Args: []string{"-c", "echo quick >>../effects"}},
			"slow":  {Path: "sh", Args: []string{"-c", "echo slow >>../effects; [ -e ../go-on ] || sleep 60"}},
		}},
		Waiting: func(call guard.Call, a guard.Action) { log.Println(call.Tool, "is", a.State) },
	})
	must(err)
	must(session.Turn(ctx, []byte("prompt")))
	for _, tool := range []string{"quick", "slow"} {
		_, err := session.Do(ctx, guard.Call{ID: tool, Tool: tool})
		log.Println(tool, "gave", err)
	}
	must(session.End(ctx, "completed"))
}

func TestAKillBetweenAToolsStartAndItsResult(t *testing.T) {
	t.Parallel()
	for answer, c := range map[string]struct {
		effects string
		state   guarded.State
	}{"abandon": {"quick slow", guarded.Abandoned}, "retry": {"quick slow slow", guarded.Completed}} {
		t.Run(answer, func(t *testing.T) {
			g := newGateMachine(t, "true")
			g.run("gate", "plan", "approved", "--by", "human")
			url, run := strings.TrimSpace(g.run("url", "--role", "publisher")), g.latest().ID
			agent := func() *exec.Cmd { return g.program("guarded-agent", url, "job", run) }
			if out, err := agent().CombinedOutput(); err == nil || !bytes.Contains(out, []byte("is PLANNED")) {
				t.Errorf("a session opened on a run that has not started: %v: %s", err, out)
			}
			g.run("gate", "start")
			first := g.start(agent(), "quick gave <nil>")
			g.eventually("the slow tool has had its effect", func() bool { return len(g.lines("effects")) == 2 })
			first.end(os.Kill)
			g.write("../go-on", nil)

			// However often the agent is resumed, it only waits.
			g.start(agent(), "slow is ambiguous").end(os.Kill)
			resumed := g.start(agent(), "slow is ambiguous")
			resumed.awaitStderr("quick has completed before", 1)
			pending := jsonRows[guarded.Action](g.machine, "gate", "tools")
			if len(pending) != 1 || pending[0].State != guarded.Ambiguous || len(g.lines("effects")) != 2 {
				t.Fatalf("pending: %+v; effects: %q", pending, g.lines("effects"))
			}
			g.expectFailure("is ambiguous", "gate", "approve-tool", pending[0].ID, "--by", "human")
			g.expectFailure("only a person", "gate", "recover-tool", pending[0].ID, answer, "--by", "ci")

			// The wait survives a restart of the node, because a person may take hours.
			g.run("stop")
			g.run("gate", "recover-tool", pending[0].ID[:10], answer, "--by", "human")
			check(t, resumed.Wait())
			session := jsonRows[guarded.Session](g.machine, "gate", "sessions")[0]
			slow := jsonRows[guarded.Action](g.machine, "gate", "tools", session.ID)[1]
			if effects := g.lines("effects"); strings.Join(effects, " ") != c.effects || slow.State != c.state || slow.Executions != len(effects)-1 || session.Run != run || session.Ending != "completed" {
				t.Errorf("effects: %q; %+v; %+v", effects, slow, session)
			}
		})
	}
}

func (g gateMachine) hook(input string, flags ...string) *exec.Cmd {
	cmd := g.command(append([]string{"gate", "hook"}, flags...)...)
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

func bashCall(command string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":%q}}`, command)
}

func TestAHookHoldsACallForAPerson(t *testing.T) {
	t.Parallel()
	g := newGateMachine(t, "true")
	g.run("gate", "init")
	for answer, want := range map[string]string{"approved": `"allow"`, "rejected": `"deny","permissionDecisionReason":"This call has no approval: a person rejected`} {
		held := g.start(g.hook(bashCall("git push"), "--wait", "1m", "--grant"), "")
		g.eventually("the call waits", func() bool { return len(g.ids("gate", "tools")) == 1 })
		g.run("gate", "approve-tool", g.ids("gate", "tools")[0], answer, "--by", "human")
		if err := held.Wait(); err != nil || !strings.Contains(held.stdout.String(), want) {
			t.Errorf("a call that is %s: %v: %s", answer, err, &held.stdout)
		}
	}
}

// BenchmarkHook times whole processes against a running node, in a session that has made 2,000 calls.
// EBO_BENCH_BINARY names a built ebo to use in the place of the test binary.
func BenchmarkHook(b *testing.B) {
	g := newGateMachine(b, "true")
	if built := os.Getenv("EBO_BENCH_BINARY"); built != "" {
		g.ebo = built
	}
	g.begin()
	g.run("gate", "init")
	g.run("gate", "run")
	log, err := streams.Open(b.Context(), g.connect(streams.Publisher))
	check(b, err)
	session := guarded.Session{ID: guarded.SessionID("claude", "s"), Hooked: true, Opened: 1}
	for i := range 2000 {
		entry, err := session.Request(guarded.Action{Name: fmt.Sprint(i), Verdict: guarded.Verdict{Effect: guarded.Allow}})
		check(b, err)
		session = entry.Session
		check(b, streams.Append(b.Context(), log, guarded.Fact, session.ID, *entry))
	}
	for _, c := range []struct{ name, input, says string }{
		{"allowed", bashCall("go test ./... | tail -5 > out.txt"), ""},
		{"blocked", bashCall("ebo gate approve X --by human"), "blocks this call"},
		{"stop", `{"hook_event_name":"Stop","session_id":"s"}`, "is AWAITING_HUMAN_APPROVAL"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var took, bare []float64
			timed := func(into *[]float64, cmd *exec.Cmd) string {
				began := time.Now()
				out, err := cmd.Output()
				check(b, err)
				*into = append(*into, float64(time.Since(began))/float64(time.Millisecond))
				return string(out)
			}
			for b.Loop() {
				if out := timed(&took, g.hook(c.input)); !strings.Contains(out, c.says) || c.says == "" && out != "" {
					b.Fatal("the hook said ", out)
				}
				timed(&bare, g.command("--version"))
			}
			slices.Sort(took)
			slices.Sort(bare)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2], "median-ms")
			b.ReportMetric(took[len(took)*95/100], "p95-ms")
			b.ReportMetric(took[len(took)/2]/bare[len(bare)/2], "×start")
		})
	}
}
