package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// lab is a machine for studies, whose stand-ins are shell scripts.
type lab struct{ *machine }

// The records of a stand-in for Claude Code: its first, a reply that costs 30 cents, and its last.
const (
	opening = `{"type":"system","subtype":"init","session_id":"s","model":"claude-sonnet-4-5"}` + "\n"
	costly  = `{"type":"assistant","session_id":"s","message":{"id":"msg_1","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"Working."}],` +
		`"usage":{"input_tokens":100000,"cache_read_input_tokens":0,"cache_creation_input_tokens":0,"output_tokens":0}}}` + "\n"
	closing = `{"type":"result","subtype":"success","is_error":false,"session_id":"s","result":"Done."}` + "\n"
)

func newLab(t testing.TB) lab {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	l := lab{newMachine(t)}
	check(t, os.Mkdir(filepath.Join(l.dir, "tmp"), 0o700))
	l.env = append(l.env, "TMPDIR="+filepath.Join(l.dir, "tmp"))
	l.write("task/notes.txt", []byte("as it was\n"))
	l.script("verify.sh", `test -f "$1/done" && s=passed || s=failed; printf '{"assertions":[{"id":"done","status":"%s"}]}' $s`)
	return l
}

// script writes a program. In it, $LAB is the machine's folder; opening, costly and closing print
// those records; and hang leaves a process of its own behind, notes both in $LAB/pids, and waits.
func (l lab) script(name, body string) {
	l.t.Helper()
	head := "#!/bin/sh\nLAB='" + l.dir + "'\n" + `hang() { sleep 600 & echo $$ $! >>"$LAB/pids"; wait; }` + "\n"
	for name, record := range map[string]string{"opening": opening, "costly": costly, "closing": closing} {
		head += name + "() { printf %s '" + record + "'; }\n"
	}
	path := l.write("script", []byte(head+body+"\n"))
	// A child process of another test may still have the new file open for writing, and then it could not be executed.
	check(l.t, l.program("install", "-m", "700", path, name).Run())
}

// study writes study.yaml, with a stand-in under each of the conditions. The rest is added to its top level.
func (l lab) study(standIn, rest string, conditions ...string) {
	l.t.Helper()
	l.script("agent.sh", standIn)
	text := "schema: ebo.study/v1\nid: s\n" + rest + "\nconditions:\n"
	if !strings.Contains(rest, "tasks:") {
		text = "tasks: [{id: t, prompt: Do it., workspace: task, verifier: verify.sh}]\n" + text
	}
	for _, id := range conditions {
		text += "  - {id: " + id + ", harness: claude, model: claude-sonnet-4-5, executable: ./agent.sh}\n"
	}
	l.write("study.yaml", []byte(text))
}

func (l lab) runStudy(flags ...string) study.Status {
	l.t.Helper()
	return jsonRows[study.Status](l.machine, append([]string{"run", "study.yaml"}, flags...)...)[0]
}

func (l lab) startRunner(flags ...string) *process {
	l.t.Helper()
	return l.start(l.command(append([]string{"run", "study.yaml"}, flags...)...), "revision")
}

func (l lab) rows(filters ...string) []contracts.Attempt {
	l.t.Helper()
	return jsonRows[contracts.Attempt](l.machine, append([]string{"attempts"}, filters...)...)
}

func (l lab) results() []study.Result {
	l.t.Helper()
	return jsonRows[study.Result](l.machine, "studies", "s", "--runs")
}

// sourceText returns the bytes of an attempt's source whose path ends in the name, or "".
func (l lab) sourceText(attempt, name string) string {
	l.t.Helper()
	for _, s := range jsonRows[contracts.Source](l.machine, "sources") {
		if len(s.Attempts) == 1 && s.Attempts[0] == attempt && strings.HasSuffix(s.Path, "/"+name) {
			return l.run("native", s.ID)
		}
	}
	return ""
}

// hanging returns the processes that have noted themselves in hang.
func (l lab) hanging() (pids []int) {
	text, _ := os.ReadFile(filepath.Join(l.dir, "pids"))
	for field := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

func (l lab) awaitHanging(times int) {
	l.t.Helper()
	l.eventually("the stand-in hangs", func() bool { return len(l.hanging()) >= 2*times })
}

func (l lab) awaitNoProcess() {
	l.t.Helper()
	for _, pid := range l.hanging() {
		l.eventually("a stand-in's process is gone", func() bool {
			process, err := os.FindProcess(pid)
			return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
		})
	}
}

func (l lab) expectNothingLeft() {
	l.t.Helper()
	l.awaitNoProcess()
	for _, dir := range []string{"tmp", "data/runners", "data/pending"} {
		if left, _ := os.ReadDir(filepath.Join(l.dir, dir)); len(left) > 0 {
			l.t.Errorf("%s still holds %v", dir, left)
		}
	}
}

// attemptOutcome formats an attempt's state, cause, qualification and verdict.
func attemptOutcome(row contracts.Attempt) string {
	verified := "null"
	if row.Verified != nil {
		verified = strconv.FormatBool(*row.Verified)
	}
	return strings.Join(strings.Fields(strings.Join([]string{string(row.State), string(row.Cause), string(row.Qualification), verified}, " ")), " ")
}

// digestOfText is a source's SHA-256, or "" for the source that no text makes.
func digestOfText(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}
