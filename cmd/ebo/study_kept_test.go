//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

func TestTheRunsOfAReleaseStayFinishedAndSayThatTheyCannotBeVerifiedAgain(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	check(t, os.Mkdir(l.data, 0o700))
	check(t, os.CopyFS(filepath.Join(l.data, "log"), os.DirFS(filepath.Join("..", "..", "testdata", "formats", "1", "log"))))
	l.run("init")
	before := jsonRows[study.Status](l.machine, "studies", "example")[0]
	edit := func(from, to string) {
		l.write("study.yaml", []byte(strings.Replace(string(l.read(l.dir+"/study.yaml")), from, to, 1)))
	}
	edit("trials: 3", "trials: 4")
	if got := l.runStudy(); before.Attempts == 0 || got.Kept != before.Runs || got.Attempts != before.Attempts+got.Runs-before.Runs {
		t.Fatalf("more trials made %+v of %+v", got.Tally, before.Tally)
	}
	edit("verify/off-by-one.sh", "{command: exit 1}")
	stdout, stderr, _ := l.try("run", "study.yaml", "--reverify")
	if !strings.Contains(stderr, "cannot be verified again") || !strings.Contains(stderr, "may be partial") || !strings.Contains(stdout, "Not checked by this revision's verifier") {
		t.Errorf("it printed:\n%s%s", stderr, stdout)
	}
	if got := jsonRows[study.Status](l.machine, "studies", "example")[0]; got.Outdated != before.Runs || got.Passed != before.Passed || got.Judged != got.Runs {
		t.Errorf("another verifier made %+v of %+v", got.Tally, before.Tally)
	}
	l.run("replay", "--check")
}

func TestAHigherCapGoesOnWhereTheLowerOneStopped(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const agent = `opening; costly; test $EBO_TRIAL = 2 && mkdir "$LAB/once" && hang; touch done; closing`
	l.study(agent, "trials: 3\ncaps: {totalUsd: 0.5}", "a")
	if got := l.runStudy(); got.Passed != 1 || got.Stopped != 1 || got.Skipped != 1 {
		t.Fatalf("the tally is %+v", got.Tally)
	}
	// What the kept attempts have spent counts against the new cap.
	l.study(agent, "trials: 3\ncaps: {totalUsd: 0.55}", "a")
	if got := l.runStudy(); got.Attempts != 2 || got.Skipped != 1 {
		t.Fatalf("under a cap that is still too low, the tally is %+v", got.Tally)
	}
	l.study(agent, "trials: 3\ncaps: {totalUsd: 5}", "a")
	if got := l.runStudy(); got.Passed != 3 || got.Attempts != 4 || !strings.Contains(got.Ledger.Statement, "$1.2000") {
		t.Errorf("the tally is %+v, and the ledger says %q", got.Tally, got.Ledger.Statement)
	}
}

func TestInterruptingAVerifierDoesNotRepeatTheAgent(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.script("verify.sh", `mkdir "$LAB/once" 2>/dev/null && hang; test -f done && echo '{"assertions":[{"id":"a","status":"passed"}]}'`)
	l.study("opening; touch done; closing", "", "a")
	r := l.startRunner()
	l.awaitHanging(1)
	r.end(os.Interrupt)
	if got := l.runStudy(); got.Passed != 1 || got.Attempts != 1 {
		t.Errorf("the tally is %+v", got.Tally)
	}
	l.expectNothingLeft()
}

func TestAHarnessThatAlwaysCrashesStopsTheStudy(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study("echo 'Error: the key is not valid' >&2; exit 1", "trials: 10", "a")
	_, stderr, code := l.try("run", "study.yaml")
	if code != 1 || !strings.Contains(stderr, "first 3 attempts all ended in an error: the harness exited with 1: Error: the key is not valid\n") || len(l.rows()) != 3 {
		t.Errorf("it exited with %d after %d attempts:\n%s", code, len(l.rows()), stderr)
	}
}
