//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// hangsOnce is a stand-in that hangs the first time, and completes its task after that.
const hangsOnce = `opening; costly; mkdir "$LAB/once" 2>/dev/null && hang; touch done; closing`

func (l lab) outcomes() (all []string) {
	l.t.Helper()
	for _, row := range l.rows() {
		all = append(all, attemptOutcome(row))
	}
	return all
}

func (l lab) expectRetried(first string) {
	l.t.Helper()
	rows := l.rows()
	if got := l.outcomes(); !slices.Equal(got, []string{first, "completed qualified true"}) || rows[1].Labels[study.LabelRetryOf] != rows[0].ID {
		l.t.Fatalf("the attempts are %q:\n%s", got, l.run("studies", "s", "--runs"))
	}
	if got := l.sourceText(rows[0].ID, "stdout"); got != opening+costly {
		l.t.Errorf("the first attempt's output is kept as %q", got)
	}
	l.expectNothingLeft()
}

func TestFourRunnersShareAStudyAndOneIsKilled(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	// Only the first runner has VICTIM set to yes. Midway, its attempts hang until it is killed.
	l.study(`echo "$EBO_TASK $EBO_CONDITION $EBO_TRIAL" >>"$LAB/started"; opening; test $VICTIM = yes -a $EBO_TRIAL -gt 20 &&
		echo "task=$EBO_TASK condition=$EBO_CONDITION trial=$EBO_TRIAL" >>"$LAB/hung" && hang; closing`,
		"trials: 50\ntasks: [{id: t, prompt: Do it., workspace: task}, {id: u, prompt: Do that., workspace: task}]", "a", "b")
	l.write("study.yaml", []byte(strings.ReplaceAll(string(l.read(l.dir+"/study.yaml")), "agent.sh}", "agent.sh, env: [VICTIM]}")))
	l.env = append(l.env, "VICTIM=yes")
	victim := l.startRunner("--parallel", "2")
	l.env = append(l.env, "VICTIM=no")
	others := []*process{l.startRunner(), l.startRunner("--parallel", "2"), l.startRunner()}
	l.awaitHanging(2)
	for run := range strings.Lines(string(l.read(filepath.Join(l.dir, "hung")))) {
		l.eventually("the output so far is in the log", func() bool {
			rows := l.rows(strings.Fields("--where " + strings.ReplaceAll(run, " ", " --where "))...)
			return len(rows) == 1 && l.sourceText(rows[0].ID, "stdout") == opening
		})
	}
	victim.end(os.Kill)
	for _, r := range others {
		if err := r.Wait(); err != nil || !strings.Contains(r.stderr.String(), "completed in") {
			t.Fatalf("a runner ended with %v, or did none of the work", err)
		}
	}
	if status := l.runStudy(); status.Completed != 200 || status.Attempts != 202 || len(status.Runners) != 0 {
		t.Errorf("the tally is %+v, with the runners %v", status.Tally, status.Runners)
	}
	finished, retried, interrupted := map[string]int{}, map[string]bool{}, []string{}
	for _, row := range l.rows() {
		retried[row.Labels[study.LabelRetryOf]] = true
		switch attemptOutcome(row) {
		case "completed qualified null":
			finished[fmt.Sprint(*row.Task, *row.Condition, row.Trial.N)]++
		case "interrupted infrastructure incomplete null":
			interrupted = append(interrupted, row.ID)
		}
	}
	if starts := len(linesOf(l.read(filepath.Join(l.dir, "started")))); len(finished) != 200 || len(interrupted) != 2 || starts != 202 {
		t.Fatalf("%d runs have a finished attempt, %d attempts are interrupted, and the stand-in was started %d times", len(finished), len(interrupted), starts)
	}
	for _, id := range interrupted {
		if !retried[id] || l.sourceText(id, "stdout") != opening {
			t.Errorf("%s was not tried again, or has lost its output", id)
		}
	}
	l.expectNothingLeft()
	l.run("replay", "--check")
	l.run("verify")
}

func TestTheNodeFindsARunnerThatMissesItsHeartbeats(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study(hangsOnce, "", "a")
	r := l.startRunner("--heartbeat", "500ms")
	l.awaitHanging(1)
	first := jsonRows[study.Status](l.machine, "studies", "s")[0].Runners[0]
	l.eventually("more than three heartbeats have come", func() bool {
		status := jsonRows[study.Status](l.machine, "studies", "s")[0]
		if status.Running != 1 || status.Runners[0].PID != r.Process.Pid {
			t.Fatalf("a runner that lives is shown as %+v", status)
		}
		return status.Runners[0].Beat.UTC().Sub(first.Beat.UTC()) > 2*time.Second
	})

	// A runner that is only frozen comes back, and must not end an attempt that is no longer its own.
	check(t, r.Process.Signal(syscall.SIGSTOP))
	l.eventually("the attempt is interrupted", func() bool { return l.rows()[0].State == contracts.StateInterrupted })
	check(t, r.Process.Signal(syscall.SIGCONT))
	check(t, r.Wait())
	l.expectRetried("interrupted infrastructure incomplete null")
}

func TestRunningAgainResumes(t *testing.T) {
	t.Parallel()
	for signal, want := range map[os.Signal]string{os.Interrupt: "interrupted incomplete null", os.Kill: "interrupted infrastructure incomplete null"} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.study(`mkdir -p ~/.claude/projects/p; echo "$EBO_TRIAL" >~/.claude/projects/p/note.txt; `+hangsOnce, "", "a")
			r := l.startRunner()
			l.awaitHanging(1)
			if signal == os.Kill {
				// A killed runner cannot store what it has yet to read.
				l.eventually("the output so far is in the log", func() bool {
					rows := l.rows()
					return len(rows) == 1 && l.sourceText(rows[0].ID, "stdout") == opening+costly
				})
			}
			code := r.end(signal)
			if signal == os.Interrupt {
				l.expectNothingLeft()
				if code != 1 || !strings.Contains(r.stdout.String(), "interrupted") {
					t.Errorf("it exited with %d, having printed:\n%s", code, &r.stdout)
				}
			}
			l.awaitNoProcess()
			l.runStudy()
			l.expectRetried(want)
			if l.sourceText(l.rows()[0].ID, "note.txt") != "1\n" {
				t.Error("the interrupted harness's own files are lost")
			}
		})
	}
}

func TestAnAttemptSurvivesANodeRestart(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study(`opening; touch "$LAB/started"; until test -f "$LAB/go"; do sleep 0.05; done; costly; touch done; closing`, "trials: 2", "a")
	r := l.startRunner()
	l.eventually("the output arrives as it is written", func() bool {
		rows := l.rows()
		return len(rows) == 1 && rows[0].State == contracts.StateRunning && l.sourceText(rows[0].ID, "stdout") == opening
	})
	check(t, l.node().Kill())
	l.write("go", nil)
	check(t, r.Wait())
	if got := l.outcomes(); !slices.Equal(got, slices.Repeat([]string{"completed qualified true"}, 2)) || l.sourceText(l.rows()[0].ID, "stdout") != opening+costly+closing {
		t.Errorf("the attempts are %q", got)
	}
	l.expectNothingLeft()
}

func TestARunnerOnAnotherMachineNeedsOnlyTheLog(t *testing.T) {
	t.Parallel()
	here, there := newLab(t), newLab(t)
	here.study(hangsOnce, "", "a")
	r := here.startRunner("--heartbeat", "200ms")
	here.awaitHanging(1)
	here.eventually("its output is in the log", func() bool {
		rows := here.rows()
		return len(rows) == 1 && here.sourceText(rows[0].ID, "stdout") == opening+costly
	})
	r.end(os.Kill)
	for _, name := range []string{here.dir + "/study.yaml", here.dir + "/task", here.dir + "/verify.sh", there.dir + "/task", there.dir + "/verify.sh"} {
		check(t, os.RemoveAll(name))
	}
	there.script("agent.sh", `opening; test "$(cat)" = "Do it." && grep -q "as it was" notes.txt && touch done; closing`)
	there.run("run", "s", "--server", strings.TrimSpace(here.run("url", "--role", "publisher")))
	there.expectNothingLeft()
	// The next runner of the first machine has only the folder to clear away.
	here.run("run", "s")
	here.expectRetried("interrupted infrastructure incomplete null")
}

// BenchmarkRunner runs a stand-in and its verifier directly, and then through one runner,
// whose time includes starting it and freezing the study. The target for overhead is under 150 ms.
func BenchmarkRunner(b *testing.B) {
	const attempts = 100
	l := newLab(b)
	l.run("status")
	var direct, through time.Duration
	for round := 0; b.Loop(); round++ {
		l.study("opening; costly; touch done; closing", fmt.Sprintf("trials: %d\norder: seeded-shuffle\nseed: %d", attempts, round), "a")
		began := time.Now()
		for range attempts {
			for _, cmd := range [][]string{{"./agent.sh"}, {"./verify.sh", l.dir}} {
				_, err := l.program(cmd[0], cmd[1:]...).Output()
				check(b, err)
			}
		}
		direct, began = direct+time.Since(began), time.Now()
		if status := l.runStudy(); status.Passed != attempts {
			b.Fatalf("the tally is %+v", status.Tally)
		}
		through += time.Since(began)
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N*attempts) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each(direct), "direct-ms/attempt")
	b.ReportMetric(each(through-direct), "overhead-ms/attempt")
}
