package verifier

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
)

const (
	passed = `{"id":"a","status":"passed"}`
	failed = `{"id":"b","status":"failed","message":"more is allowed"}`
)

func list(assertions ...string) string {
	return `{"assertions":[` + strings.Join(assertions, ",") + "]}"
}

func TestOutputAndExitCodeMustAgree(t *testing.T) {
	for _, c := range []struct {
		stdout string
		code   int
		want   study.VerdictStatus
	}{
		{list(passed), 0, study.Passed},
		{"\ufeff{\r\n \"assertions\": [" + passed + "]\r\n}\r\n", 0, study.Passed},
		{list(passed, failed), 0, study.Failed},
		{list(passed, failed), 1, study.Failed},
		{list(passed), 1, study.VerifierError},
		{list(failed), 2, study.VerifierError},
		{"", 0, study.VerifierError},
		{"", 1, study.VerifierError},
		{list(), 0, study.VerifierError},
		{"{}", 0, study.VerifierError},
		{"null", 0, study.VerifierError},
		{"[" + passed + "]", 0, study.VerifierError},
		{list(failed) + list(passed), 0, study.VerifierError},
		{`{"assertions":[` + failed + `],"assertions":[` + passed + `]}`, 0, study.VerifierError},
		{list(passed, `{"id":"b","status":"skipped"}`), 0, study.VerifierError},
		{list(passed, `{"status":"passed"}`), 0, study.VerifierError},
		{list(passed, `{"id":"b"}`), 0, study.VerifierError},
		{list(passed, "null"), 0, study.VerifierError},
	} {
		got := fileVerdict(process.Result{End: process.Exited, Code: c.code, Stdout: []byte(c.stdout)})
		if got.Status != c.want || (got.Reason != "") != (c.want == study.VerifierError) {
			t.Errorf("%q with exit %d: got %+v, want %s", c.stdout, c.code, got, c.want)
		}
	}
}

func TestAFailureAmongManyAssertionsIsListed(t *testing.T) {
	got := fileVerdict(process.Result{End: process.Exited, Stdout: []byte(list(strings.Repeat(passed+",", 5000) + failed))})
	if got.Status != study.Failed || got.Checked != 5001 || len(got.Assertions) != maxListed || got.Assertions[0].ID != "b" {
		t.Errorf("got %s of %d, with %d listed", got.Status, got.Checked, len(got.Assertions))
	}
}

func TestACrashOfNodeIsNamedByItsError(t *testing.T) {
	stderr := "node:fs:441\n    return binding.read(\n\nError: ENOENT: no such file\n    at readFileSync (node:fs:441:20)\n\nNode.js v22.22.0\n"
	if got := fileVerdict(process.Result{End: process.Exited, Code: 1, Stderr: []byte(stderr)}).Reason; got != "the verifier exited with 1: Error: ENOENT: no such file" {
		t.Error(got)
	}
}

func TestScores(t *testing.T) {
	for stdout, want := range map[string]string{
		`{"assertions":[` + passed + `],"score":0.5}`: "passed 0.5",
		`{"assertions":[` + failed + `],"score":0}`:   "failed 0",
		`{"score":-3}`: "scored -3",
		`{"assertions":[` + passed + `],"score":"high"}`: "passed",
		`{"assertions":[` + passed + `],"score":null}`:   "passed",
		`{"assertions":[` + passed + `],"score":1e999}`:  "passed",
		`{"score":"0.5"}`: "error",
	} {
		if got := describe(fileVerdict(process.Result{End: process.Exited, Stdout: []byte(stdout)})); got != want {
			t.Errorf("%s: got %s, want %s", stdout, got, want)
		}
	}
}

func describe(v study.Verdict) string {
	if v.Score == nil {
		return string(v.Status)
	}
	return fmt.Sprint(v.Status, " ", *v.Score)
}

func TestACommandGoesByItsExitCode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	for script, want := range map[string]string{
		"true": "passed", "false; echo anything": "passed", "false": "failed", "exit 2": "failed", "exit 125": "failed", "exit 255": "failed",
		"/dev/null": "error", "no-such-program": "error", "kill -KILL $$": "error", "kill -TERM $$": "error", "sleep 600": "error",
		"head -c 40000000 /dev/zero":                  "passed",
		`echo testing; echo '{"score": 0.25}'; false`: "failed 0.25",
		`echo '{"score": 1}'; exit 127`:               "error",
	} {
		command := process.Command{Path: "sh", Args: []string{"-c", script}, Env: process.Inherit("PATH")}
		if script == "sleep 600" {
			command.Timeout = time.Millisecond
		}
		verdict, result := RunCommand(t.Context(), command)
		if got := describe(verdict); got != want || len(result.Stdout) > process.DefaultMaxOutput {
			t.Errorf("%s: got %s (%s), want %s", script, got, verdict.Reason, want)
		}
	}
}
