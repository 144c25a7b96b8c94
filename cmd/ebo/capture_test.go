package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/modeltest"
)

// relay CODE stands in for a harness: it prints its input, and exits with the code.
func init() {
	programs["relay"] = func() {
		fmt.Fprintln(os.Stderr, "relay has started")
		_, _ = io.Copy(os.Stdout, os.Stdin)
		code, _ := strconv.Atoi(os.Args[1])
		os.Exit(code)
	}
}

// capture starts to capture a relay, which prints what is written to the pipe.
func (m *machine) capture(code string, flags ...string) (*process, io.WriteCloser) {
	m.t.Helper()
	cmd := m.command(append(append([]string{"capture"}, flags...), "--", "relay", code)...)
	input, err := cmd.StdinPipe()
	check(m.t, err)
	return m.start(cmd, "relay has started"), input
}

func (m *machine) feed(input io.Writer, text []byte) {
	m.t.Helper()
	_, err := input.Write(text)
	check(m.t, err)
}

// expectCaptured checks that all of the output is stored, as one attempt, and that nothing waits.
func (m *machine) expectCaptured(stdout []byte, state contracts.State) contracts.Attempt {
	m.t.Helper()
	stored := map[string]string{}
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		stored[filepath.Base(source.Path)] += m.run("native", source.ID)
	}
	if stored["stdout"] != string(stdout) || stored["stderr"] != "relay has started\n" {
		m.t.Errorf("stored %.200q", stored)
	}
	if left, _ := os.ReadDir(filepath.Join(m.data, "pending")); len(left) > 0 {
		m.t.Errorf("%v still waits", left)
	}
	attempts := jsonRows[contracts.Attempt](m, "attempts")
	if len(attempts) != 1 || attempts[0].State != state {
		m.t.Fatalf("want one attempt that is %s, got %+v", state, attempts)
	}
	return attempts[0]
}

func TestCapturePassesAllThroughAndKeepsTheEnding(t *testing.T) {
	t.Parallel()
	session := native("codex/exec.jsonl")
	for _, c := range []struct {
		name, before, file, code, harness string
		state                             contracts.State
	}{
		{"a clean end", "a banner \xff\n", session, "0", "codex", contracts.StateCompleted},
		{"a failure", "", session, "3", "codex", contracts.StateFailed},
		{"no harness's output", "plain text without an end", "", "0", "process", contracts.StateUnknown},
		{"no output", "", "", "2", "process", contracts.StateFailed},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m, text := newMachine(t), []byte(c.before)
			if c.file != "" {
				text = append(text, m.read(c.file)...)
			}
			r, input := m.capture(c.code, "--label", "task=parser")
			m.feed(input, text)
			check(t, input.Close())
			_ = r.Wait()
			if strconv.Itoa(r.ProcessState.ExitCode()) != c.code || !bytes.Equal(r.stdout.text, text) || r.stderr.String() != "relay has started\n" {
				t.Errorf("%v, and printed %.100q", r.ProcessState, r.stdout.text)
			}
			if a := m.expectCaptured(text, c.state); a.Harness != c.harness || a.Labels["task"] != "parser" {
				t.Errorf("got %+v", a)
			}
			if ends := jsonRows[contracts.Event](m, "events", "--kind", "process"); len(ends) != 2 || strconv.FormatInt(ends[1].Exit.N, 10) != c.code {
				t.Errorf("got %+v", ends)
			}
		})
	}
}

func TestCapturedOutputIsLiveAndSurvivesANodeRestart(t *testing.T) {
	t.Parallel()
	m, text := newMachine(t), transcript("live", 4, 10)
	r, input := m.capture("0")
	for i, disrupt := range []func(){func() {}, func() { check(t, m.node().Kill()) }, func() { m.run("stop") }} {
		disrupt()
		m.feed(input, bytes.Join(linesOf(text)[2*i:2*i+2], nil))
		m.awaitCalls(i + 1)
	}
	m.run("stop")
	m.feed(input, bytes.Join(linesOf(text)[6:], nil))
	check(t, input.Close())
	check(t, r.Wait())
	m.expectCaptured(text, contracts.StateUnknown)
}

func TestOutputWaitsForTheNextImportWhileTheServerIsUnavailable(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	text, server := m.read(native("codex/exec.jsonl")), strings.TrimSpace(m.run("url", "--role", "publisher"))
	m.run("stop")
	r, input := m.capture("3", "--server", server, "--label", "task=parser")
	m.feed(input, text)
	check(t, input.Close())
	_ = r.Wait()
	if r.ProcessState.ExitCode() != 3 || r.stdout.String() != string(text) || !strings.Contains(r.stderr.String(), "waits for the next 'ebo import'") {
		t.Errorf("%v, and printed %.100q", r.ProcessState, &r.stdout)
	}
	if early := m.ids("attempts"); len(early) > 0 {
		t.Errorf("%v is stored already", early)
	}
	m.run("import")
	// Its one gap is the subagent, whose work Codex leaves out of this output.
	if a := m.expectCaptured(text, contracts.StateFailed); a.Labels["task"] != "parser" || len(a.Gaps) != 1 || !strings.Contains(a.Gaps[0], "subagents") {
		t.Errorf("got %+v", a)
	}
}

func TestASignalToCaptureEndsTheCommandAndLosesNothing(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]struct {
		code          int
		qualification contracts.Qualification
	}{syscall.SIGTERM: {143, contracts.Qualified}, syscall.SIGKILL: {-1, contracts.Incomplete}} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			m, text := newMachine(t), transcript("cut", 2, 10)
			r, input := m.capture("0")
			m.feed(input, text)
			m.awaitCalls(2)
			if code := r.end(signal); code != want.code {
				t.Errorf("exit %d", code)
			}
			m.try("import")
			if a := m.expectCaptured(text, contracts.StateInterrupted); a.Qualification != want.qualification {
				t.Errorf("got %+v", a)
			}
		})
	}
}

func TestACommandThatDoesNotExistMakesNoAttempt(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if _, stderr, code := m.try("capture", "--", "no-such-harness"); code != 127 || !strings.Contains(stderr, exec.ErrNotFound.Error()) || len(m.ids("attempts")) > 0 {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestARealHarnessThatIsCapturedAndFollowedIsOneAttempt(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]string{"claude": "claude-sonnet-4-5", "codex": "gpt-5.2", "pi": "scripted"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, m := modeltest.Program(t, name), newMachine(t)
			request := &contracts.LaunchRequest{
				LaunchSettings: contracts.LaunchSettings{Model: model}, Prompt: "Is the folder there?", Program: program,
				Workspace: t.TempDir(), Home: filepath.Join(m.dir, "home"), Env: modeltest.Serve(t, telemetrySteps...).Env(name, "scripted"),
			}
			launch, err := harness.Named(name).(contracts.Launcher).Launch(request)
			check(t, err)
			for _, file := range launch.Files {
				m.write("home/"+file.Path, file.Content)
			}
			m.start(m.command("import", "--follow"), "following")
			tail, run := m.tail(), m.command(append([]string{"capture", "--", program}, launch.Args...)...)
			run.Dir, run.Stdin, run.Env = request.Workspace, strings.NewReader(launch.Stdin), append(slices.Clone(m.env), "PATH="+modeltest.Path(t))
			maps.Copy(request.Env, launch.Env)
			for name, value := range request.Env {
				run.Env = append(run.Env, name+"="+value)
			}
			check(t, run.Run())
			m.eventually("the transcript is followed", func() bool { return strings.Contains(m.run("sources", "--json"), filepath.ToSlash(request.Home)) })
			m.run("import")
			if a := m.expectScripted("captured and followed"); a.State != contracts.StateCompleted || a.Qualification != contracts.Qualified {
				t.Errorf("got %+v", a)
			}
			// Each call is printed once, from the channel that showed it first. A later session's
			// prompt comes after all that the tail has to say of this one.
			calls := len(m.ids("events", "--kind", "call"))
			m.run("import", m.write("later.jsonl", transcript("later", 0, 0)))
			tail.expectAmong(m.ids("events", "later"))
			if printed := strings.Count(tail.stdout.String(), `"kind":"call"`); printed != calls {
				t.Errorf("the tail printed %d calls of %d:\n%s", printed, calls, &tail.stdout)
			}
		})
	}
}
