package main

import (
	"os"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
)

// expectGone runs each step, after which no file of the data folder may hold the secret.
func (m *machine) expectGone(secret string, steps ...[]string) {
	m.t.Helper()
	for _, step := range steps {
		if m.run(step...); m.holders(secret) != "" {
			m.t.Fatalf("after %s the secret is in %s", step[0], m.holders(secret))
		}
	}
}

func TestForgettingTakesAnAttemptOutOfLabelsThatItShares(t *testing.T) {
	t.Parallel()
	const secret = "two-kilo-mango"
	m := newMachine(t)
	for _, session := range []string{"leaky", "kept", "changed"} {
		m.run("import", m.write(session+".jsonl", transcript(session, 1, 10)))
	}
	m.run("label", "--from", m.write("before.csv", []byte("attempt,team\nkept,red\nchanged,red\n")))
	m.run("label", "--from", m.write("labels.csv", []byte("attempt,note,team\nleaky,"+secret+",blue\nkept,first,blue\nchanged,first,blue\n")))
	m.run("label", "--from", m.write("later.csv", []byte("attempt,note\nchanged,second\n")))
	m.run("label", "--from", m.write("after.csv", []byte("attempt,size\nkept,s\nchanged,m\n")))
	if m.run("stop"); m.holders(secret) == "" {
		t.Fatal("before the erasure, the secret is nowhere")
	}
	m.expectGone(secret, []string{"log", "forget", "leaky", "--yes"}, []string{"stop"}, []string{"verify"})
	got := map[string]map[string]string{}
	for _, row := range jsonRows[contracts.Attempt](m, "attempts") {
		got[row.Session] = row.Labels
	}
	want := map[string]map[string]string{"kept": {"note": "first", "team": "blue", "size": "s"}, "changed": {"note": "second", "team": "blue", "size": "m"}}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	m.run("log", "forget", "kept", "--yes")
	m.run("verify")
	m.run("log", "backup", "backup")
	m.run("log", "restore", "backup", "--data", "restored")
	m.run("verify", "--data", "restored")
}

func TestAForgottenRunLosesItsTextAndIsNotRunAgain(t *testing.T) {
	t.Parallel()
	const secret = "six-kilo-mango"
	l := newLab(t)
	l.write("secret", []byte(secret))
	l.script("verify.sh", `printf '{"assertions":[{"id":"saw %s","status":"failed"}]}' "$(cat "$1/copy")"`)
	l.study(`opening; test $EBO_TRIAL = 1 || { closing; exit; }; tee copy <"$LAB/secret" >&2; exit 3`, "trials: 2", "a")
	l.try("run", "study.yaml")
	leaky := l.ids("attempts", "--where", "trial=1")[0]
	if shown := l.run("show", leaky, "--json"); !strings.Contains(shown, "exited with 3: "+secret) {
		t.Fatalf("before the erasure, the run is %s", shown)
	}
	l.expectGone(secret, []string{"log", "forget", leaky, "--yes"}, []string{"verify"}, []string{"run", "study.yaml"}, []string{"replay", "--check"}, []string{"stop"})
	if left := l.ids("attempts"); len(left) != 1 || left[0] == leaky {
		t.Errorf("the attempts are %v", left)
	}
	l.run("export", "--out", "bundle")
	l.run("verify", "bundle")
}

func TestAnAttemptIsNotForgottenWhileItRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study(`opening; hang`, "trials: 1", "a")
	runner := l.startRunner()
	l.awaitHanging(1)
	l.eventually("the attempt shows", func() bool { return len(l.ids("attempts")) == 1 })
	attempt := l.ids("attempts")[0]
	l.expectFailure("still at work", "log", "forget", attempt, "--yes")
	runner.end(os.Interrupt)
	l.run("log", "forget", attempt, "--yes")
}

func TestAStudysPromptIsLeftBehindByAMoveToANewFolder(t *testing.T) {
	t.Parallel()
	const secret = "ten-kilo-mango"
	l := newLab(t)
	l.study("opening; closing", "tasks:\n  - {id: t, prompt: "+secret+", workspace: task}", "a")
	l.run("run", "study.yaml")
	launched := l.ids("attempts")[0]
	l.run("import", l.write("other.jsonl", transcript("other", 1, 10)))
	if said := l.run("log", "forget", launched, "--yes"); !strings.Contains(said, "a study's prompts") || l.holders(secret) == "" {
		t.Fatalf("it says %q, and the prompt is in %q", said, l.holders(secret))
	}
	l.run("export", "--class", "internal", "--out", "keep")
	moved := newMachine(t)
	moved.expectGone(secret, []string{"import", l.dir + "/keep"}, []string{"show", "other"}, []string{"stop"})
}
