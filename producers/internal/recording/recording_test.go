package recording

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/streams"
)

const (
	first  = `{"type":"thread.started","thread_id":"t-1"}` + "\n" + `{"type":"item.completed","item":{"id":"item_0","type":"agent_message","text":"Hello."}}` + "\n"
	second = `{"type":"turn.completed","usage":{"input_tokens":3,"cached_input_tokens":0,"output_tokens":2}}` + "\n"
)

var (
	session = contracts.Binding{Harness: "codex", Session: "t-1"}
	crashed = contracts.Ending{State: contracts.StateFailed, Exit: contracts.Known(3), Text: "exited with 3"}
)

type fixture struct {
	*Spool
	t      *testing.T
	server *logtest.Server
}

func newFixture(t *testing.T) fixture {
	server := logtest.Start(t)
	dial := func(context.Context) (*nats.Conn, error) { return server.Dial() }
	dialer := streams.Dialer{Dial: dial, Await: dial}
	return fixture{&Spool{Dir: t.TempDir(), Origin: "here", Adapters: []contracts.Adapter{harness.Named("codex")}, Dialer: dialer}, t, server}
}

func (r fixture) begin(spec Spec, stdout, stderr string) *Recording {
	rec, err := r.Begin(r.t.Context(), spec)
	logtest.Check(r.t, err)
	_, _ = io.WriteString(rec.Stdout, stdout)
	_, _ = io.WriteString(rec.Stderr, stderr)
	return rec
}

func (r fixture) stored() map[string]logtest.Source {
	byName := map[string]logtest.Source{}
	for name, source := range r.server.Sources() {
		byName[path.Base(name)] = source
	}
	return byName
}

func (r fixture) await(stdout string) {
	logtest.Eventually(r.t, "the output is stored", func() bool {
		stored := r.stored()
		return stored[stdoutFile].Text == stdout && stored[processFile].Text != ""
	})
}

// expect checks that the log has all of one recording, once, and that the spool is empty.
func (r fixture) expect(stdout, stderr, ending string, attempt contracts.Binding) map[string]logtest.Source {
	r.t.Helper()
	stored := r.stored()
	if stored[stdoutFile].Text != stdout || stored[stderrFile].Text != stderr || !strings.Contains(stored[processFile].Text, ending) {
		r.t.Errorf("stored %+v", stored)
	}
	for name, source := range stored {
		if source.Generation != 1 || name != stdoutFile && source.Binding != attempt {
			r.t.Errorf("%s: %+v", name, source.Tail)
		}
	}
	if left, _ := os.ReadDir(r.Dir); len(left) > 0 {
		r.t.Errorf("left in the spool: %v", left)
	}
	return stored
}

func (r fixture) deliver() int64 {
	result, err := r.Deliver(r.t.Context(), r.server.Log())
	if err != nil || len(result.Failed) > 0 {
		r.t.Fatal(err, result.Failed)
	}
	return result.Bytes
}

func TestOutputIsStoredWhileTheProgramRuns(t *testing.T) {
	r := newFixture(t)
	rec := r.begin(Spec{Labels: map[string]string{"k": "v"}}, "a banner\n"+first, "warning\n")
	r.await("a banner\n" + first)
	r.deliver()
	if strings.Contains(r.stored()[processFile].Text, `"end"`) {
		t.Error("a recording was taken from its maker")
	}
	_, _ = io.WriteString(rec.Stdout, second)
	logtest.Check(t, rec.End(t.Context(), crashed))
	stdout := r.expect("a banner\n"+first+second, "warning\n", `"exit":3`, session)[stdoutFile]
	if stdout.Binding != (contracts.Binding{}) || stdout.Labels["k"] != "v" {
		t.Errorf("stdout must be free to join its transcript, with its labels: %+v", stdout.Tail)
	}
}

func TestBoundOutputIsReadByItsHarness(t *testing.T) {
	r, attempt := newFixture(t), contracts.Binding{Harness: "codex", Session: "minted"}
	logtest.Check(t, r.begin(Spec{Binding: attempt}, "no record\n", "").End(t.Context(), crashed))
	if stdout := r.expect("no record\n", "", `"exit":3`, attempt)[stdoutFile]; stdout.Binding != attempt || stdout.Framing != contracts.FramingLines {
		t.Errorf("%+v", stdout.Tail)
	}
}

func TestForeignOutputIsAnAttemptOfItsOwn(t *testing.T) {
	r := newFixture(t)
	rec := r.begin(Spec{}, "plain text\n", "more\n")
	logtest.Check(t, rec.End(t.Context(), crashed))
	r.expect("plain text\n", "more\n", `"exit":3`, contracts.Binding{Harness: contracts.ProcessHarness, Session: rec.id})
}

func TestOutputWaitsWhileTheLogIsUnavailable(t *testing.T) {
	r := newFixture(t)
	rec := r.begin(Spec{}, first, "")
	r.await(first)
	r.server.Stop()
	_, _ = io.WriteString(rec.Stdout, second)
	if err := rec.End(t.Context(), crashed); !errors.Is(err, ErrWaiting) {
		t.Fatal(err)
	}
	r.server.Restart()
	if r.deliver() == 0 || r.deliver() != 0 {
		t.Error("the first delivery must add the rest, and the second nothing")
	}
	r.expect(first+second, "", `"exit":3`, session)
}

func TestStreamingResumesAfterARestart(t *testing.T) {
	r := newFixture(t)
	rec := r.begin(Spec{}, first, "")
	r.await(first)
	r.server.Restart()
	_, _ = io.WriteString(rec.Stdout, second)
	r.await(first + second)
	logtest.Check(t, rec.End(t.Context(), crashed))
	r.expect(first+second, "", `"exit":3`, session)
}

func TestARecordingThatWasNeverEndedIsCutOff(t *testing.T) {
	r := newFixture(t)
	rec := r.begin(Spec{}, first, "")
	rec.stop()
	<-rec.stopped
	logtest.Check(t, rec.closeFiles())
	rec.release()
	r.deliver()
	r.expect(first, "", `"cutOff"`, session)
}

func TestEndingOf(t *testing.T) {
	for _, c := range []struct {
		result process.Result
		state  contracts.State
		cause  contracts.Cause
	}{
		{process.Result{End: process.Exited}, contracts.StateUnknown, ""},
		{process.Result{End: process.Exited, Code: 2}, contracts.StateFailed, contracts.CauseInfrastructure},
		{process.Result{End: process.Signalled, Code: -1, Signal: syscall.SIGSEGV}, contracts.StateFailed, contracts.CauseInfrastructure},
		{process.Result{End: process.Signalled, Code: -1, Signal: syscall.SIGINT}, contracts.StateInterrupted, ""},
		{process.Result{End: process.TimedOut, Code: -1, Signal: syscall.SIGTERM}, contracts.StateStopped, contracts.CauseBudget},
	} {
		if e := EndingOf(c.result); e.State != c.state || e.Cause != c.cause || e.Exit.Known != (c.result.Code >= 0) {
			t.Errorf("%v: %+v", c.result, e)
		}
	}
}
